"""`ltlkit.load` opens one split of a dataset as a sequence of samples."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Protocol, SupportsIndex, overload

import numpy as np

from data_gen.datasets import folder
from data_gen.datasets.indexed import IndexedSamples
from data_gen.datasets.origins import Origin, read_origins
from data_gen.datasets.reader import read_blocks
from data_gen.pipeline.stream import stored_settings, symbols_of
from data_gen.settings import DataSettings
from data_gen.splits import SPLITS
from data_gen.task import Task
from data_gen.tasks import find_task
from ltlkit.data.samples import Sample
from ltlkit.data.tokens import Batch, Tokenizer
from ltlkit.evaluation.samples import GRID, draw_grid, is_grid
from solvers.logic.formula import Logic
from solvers.specs.deepltl import TIMED_OUT
from solvers.support.errors import InputError, require_type
from solvers.support.files import unpacked_name

_READ_AT_ONCE = 4096  # samples, while iterating
_SPLIT_ALIASES = {"validation": "val", "valid": "val", "dev": "val"}


class HasPath(Protocol):
    """What `ltlkit.generate` returns."""

    @property
    def path(self) -> Path: ...


class Split(Sequence[Sample]):
    """A split is a sequence of samples, which a `DataLoader` takes as it is. `load` makes one.

    It leaves out samples whose labelling timed out. `unsatisfiable` counts those that are marked
    unsatisfiable, and `symbols` tells how many of the first symbols its samples use.
    """

    def __init__(self, path: Path, task: Task, samples: IndexedSamples, declared: int) -> None:
        self.path, self.task, self._samples = path, task.name, samples
        self.symbols, self.unsatisfiable = samples.symbols, samples.unsatisfiable
        self.kind, self._declared = task, declared
        # For each sample that is left out, the number of samples that are kept before it.
        self._gaps = samples.timed_out - np.arange(len(samples.timed_out))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer that all splits of the dataset share."""
        if not self.kind.tokenizer.takes_any_name:
            return Tokenizer(self.task, max(self.symbols, self._declared))
        files = (folder.split_file(self.path.parent, split) for split in SPLITS)
        parts = (folder.read_answered(file, self.kind) for file in files)
        samples = folder.Samples.of(list(chain(*parts)), self.kind.tokenizer)
        task = self.kind.fitted(samples.tokenized.census, samples.answers, None)
        return Tokenizer(task, len(task.tokenizer.symbols))

    @property
    def collate(self) -> Callable[[Iterable[Sample]], Batch]:
        return self.tokenizer.collate

    def __len__(self) -> int:
        return len(self._samples) - len(self._gaps)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sample]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Sample | list[Sample]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        number = self.number(index)
        return Sample(*map(self.kind.text_of, self._samples.lines(number - 1, number)))

    def __iter__(self) -> Iterator[Sample]:
        for start in range(0, total := len(self._samples), _READ_AT_ONCE):
            lines = self._samples.lines(start, min(total, start + _READ_AT_ONCE))
            samples = map(Sample, lines[::2], lines[1::2])
            if self.kind.tokenizer.takes_any_name:  # A line of the user's text may be in quotes.
                yield from (Sample(*map(self.kind.text_of, sample)) for sample in samples)
            else:
                yield from (sample for sample in samples if sample.answer != TIMED_OUT)

    def __repr__(self) -> str:
        return f"<Split of {len(self):,} {self.task} samples from {self.path}>"

    def number(self, index: SupportsIndex) -> int:
        """Give a sample's place in its file, from 1, which `export` writes as its `id`."""
        if not hasattr(index, "__index__"):
            require_type(int, "a whole number or a slice", index=index)
        if not -len(self) <= (place := operator.index(index)) < len(self):
            raise IndexError(f"index {place} is out of range for {len(self):,} samples")
        place %= len(self)
        return 1 + place + (int(self._gaps.searchsorted(place, "right")) if len(self._gaps) else 0)

    def names(self, index: SupportsIndex) -> dict[str, str]:
        """Map each symbol of a sample's problem to its name in the file of `generate --from`.

        In any other dataset, a symbol is its own name.
        """
        return self.names_in(self[index].problem)

    def names_in(self, problem: str) -> dict[str, str]:
        own = found[0].names if (found := self.origins.get(problem)) else {}
        symbols = self.kind.tokenizer.names_in(self.kind.line_of(problem))
        return {symbol: own.get(symbol, symbol) for symbol in symbols}

    @cached_property
    def origins(self) -> dict[str, list[Origin]]:
        """For each problem that `generate --from` made, the formulas of the file that became it."""
        return read_origins(self.path.parent) if unpacked_name(self.path).stem in SPLITS else {}


def load(
    data: str | os.PathLike[str] | HasPath, split: str | None = None, *, logic: str | None = None
) -> Split:
    """Open a split of a dataset folder, which is `train` unless said, a data file, or `"grid"`.

    `logic` chooses the grid, and is `ltl` unless said.

    >>> import ltlkit, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     test = load(ltlkit.generate("prop", folder, count=100, size="5..12"), "test")
    >>> len(test), ltlkit.solve(str(test[0].formula)).status
    (10, 'sat')
    """
    require_type(str | None, "a string", split=split, logic=logic)
    return open_split(path_of(data), split, logic, "train")


def path_of(data: str | os.PathLike[str] | HasPath) -> Path:
    """Give the path of a dataset that a caller named in any of the ways."""
    path = getattr(data, "path", data)
    require_type(str | os.PathLike, "a path or a Dataset", data=path)
    return Path(path)  # type: ignore[arg-type]


def open_split(
    data: Path, split: str | None, logic: str | None, default: str, limit: int | None = None
) -> Split:
    """Open a split, or the `default` one. `limit` is the size of a grid that is to be smaller."""
    name = split and _SPLIT_ALIASES.get(split.lower(), split.lower())
    if name is not None and name not in SPLITS:
        raise InputError(f"split must be one of {', '.join(SPLITS)}, not {split!r}")
    if logic is not None and logic.lower() not in list(Logic):
        raise InputError(f"logic must be one of {', '.join(Logic)}, not {logic!r}")
    if is_grid(data):
        if name not in (None, "test"):
            raise InputError(f"the grid is a test set, and has no split {name}")
        task = find_task(logic or Logic.LTL)
        samples = IndexedSamples([list(chain(*draw_grid(task, limit).samples))], task)
        return Split(data, task, samples, symbols_of(task, DataSettings(grid=True)))
    if not data.exists():
        raise InputError(f"there is no such dataset folder or data file; or say '{GRID}'", data)
    path = folder.split_file(data, name or default) if data.is_dir() else data
    if not path.exists():
        folder.folder_task(data)  # raises a more exact error if this is no dataset at all
        raise InputError(f"has no {path.name}", data)
    if name not in (None, unpacked_name(path).stem):
        raise InputError(f"is a single file, and has no split {name}", path)
    task = folder.file_task(path)
    if logic is not None and logic.lower() != task.name:
        raise InputError(f"holds {task.name}, but the logic given is {logic}", path)
    samples = IndexedSamples(read_blocks(path, task), task, path)
    return Split(path, task, samples, symbols_of(task, stored_settings(path)))
