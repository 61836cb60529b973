"""A hold-out keeps the formulas of a test file, and every renaming of them, out of training."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode, encode_nodes
from data_gen.datasets.folder import Sample
from data_gen.symbols import MAX_SYMBOLS, place
from solvers.compiled.rows import Rows
from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import describe, read_lines


class HoldOut:
    def __init__(self, path: Path) -> None:
        rows = []
        for problem in read_formulas(read_lines(path), describe(path)).problems:
            if isinstance(formula := problem.formula, InputError):
                raise formula
            if len(formula.names) <= MAX_SYMBOLS:  # no sample has more
                rows.append(encode_nodes(formula.renamed(place(formula.names, 0)).nodes))
        self._shapes = fingerprints(Rows.of(rows)).shapes

    def others(self, samples: Sequence[Sample]) -> list[Sample]:
        """Return the samples that are no renaming of a held-out formula."""
        shapes = fingerprints(Rows.of([encode(sample.problem) for sample in samples])).shapes
        return list(compress(samples, ~np.isin(shapes, self._shapes)))
