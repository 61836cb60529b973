"""Which split a problem belongs to, and how many samples of each size every split should get."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b

from solvers import polish

# Sample number i of a dataset goes to _PATTERN[i % 10], so even ten samples fill all three splits.
_PATTERN = ("train", "val", "test", *["train"] * 7)

Cell = tuple[int, str]  # a size and a split


def split_of(tokens: Sequence[str]) -> str:
    """The split, by a hash of the problem with its names numbered in order of appearance.

    It depends on no seed or setting. So a problem and all its renamings have the same split in
    every dataset, and no test set overlaps any training set.
    """
    numbers: dict[str, int] = {}
    shape = " ".join(
        f"${numbers.setdefault(token, len(numbers))}" if polish.is_name(token) else token
        for token in tokens
    )
    digest = blake2b(shape.encode(), digest_size=8).digest()
    return _PATTERN[int.from_bytes(digest) % len(_PATTERN)]


class Quotas:
    """Spreads a count evenly over sizes, and gives the share of one that runs out to the rest."""

    def __init__(self, count: int, sizes: Iterable[int]) -> None:
        self._wanted = Counter(_PATTERN * (count // 10) + _PATTERN[: count % 10])
        # The last sizes take any remainder; golden-ratio order spreads those over the whole range.
        self._sizes = sorted(sizes, key=lambda size: size * 0.618034 % 1)
        self._filled: Counter[Cell] = Counter()
        self._exhausted: set[int] = set()

    def add(self, cell: Cell) -> None:
        self._filled[cell] += 1

    def exhaust(self, size: int) -> None:
        self._exhausted.add(size)

    def missing(self) -> Counter[Cell]:
        """How many more each cell needs. Empty when done, or when all sizes have run out."""
        missing: Counter[Cell] = Counter()
        sizes = [size for size in self._sizes if size not in self._exhausted]
        for split, wanted in self._wanted.items():
            rest = wanted - sum(self._filled[size, split] for size in self._exhausted)
            # In a fixed order, a cell's target never falls as other sizes run out.
            for index, size in enumerate(sizes):
                target = (rest + index) // len(sizes)
                missing[size, split] = target - self._filled[size, split]
        return +missing
