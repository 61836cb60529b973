"""Datasets and models use the standard symbols `a`..`z`, `p26`, `p27` and so on.

A symbol is an interchangeable token, such as a proposition. Users' own names are mapped onto these.
"""

from collections.abc import Sequence
from string import ascii_lowercase

MAX_SYMBOLS = 1000
SYMBOLS = (*ascii_lowercase, *(f"p{index}" for index in range(26, MAX_SYMBOLS)))
SYMBOL_INDEX = {name: index for index, name in enumerate(SYMBOLS)}


def place(names: Sequence[str], available: int) -> dict[str, str]:
    """Map `names` onto the first `available` symbols, or as many more as it takes.

    A name that is one of those symbols keeps it, so renaming a formula really changes what a model
    reads. The other names take the free symbols, in the order given.

    >>> place(["req", "a", "j"], available=5)
    {'req': 'b', 'a': 'a', 'j': 'c'}
    """
    symbols = SYMBOLS[: max(available, len(names))]
    kept = set(symbols).intersection(names)
    free = (symbol for symbol in symbols if symbol not in kept)
    return {name: name if name in kept else next(free) for name in names}
