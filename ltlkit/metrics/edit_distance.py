"""The edit distance between an answer and its reference, for tasks with one right answer."""

from collections.abc import Sequence

import numpy as np


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the Levenshtein distance, computed a row at a time.

    >>> edit_distance("kitten", "sitting")
    3
    """
    tokens, columns = np.array(list(second), object), np.arange(len(second) + 1)
    row = columns
    for done, token in enumerate(first, start=1):
        row = np.concatenate([[done], np.minimum(row[1:] + 1, row[:-1] + (tokens != token))])
        row = np.minimum.accumulate(row - columns) + columns  # insertions, all at once
    return int(row[-1])
