"""The writer streams samples to the `unfinished` folder, and publishes them as a dataset.

Its files only grow, and a checkpoint records how much of each is valid. So a run that is killed at
any moment can be resumed.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any, BinaryIO, Self

import numpy as np

from data_gen.datasets.folder import MANIFEST, UNFINISHED, upgraded
from data_gen.datasets.origins import NAMES, TEMPLATES
from data_gen.pipeline.candidates import SampleBatch
from data_gen.splits import SPLITS
from solvers.compiled.rows import Array
from solvers.support.files import locked, remove_leftovers, swap_in, write_file

_CHECKPOINT = "checkpoint.json"
_KEYS = "keys"
# In this order they are published, since a folder without train.txt counts as unfinished.
DATASET_FILES = (*(f"{split}.txt" for split in reversed(SPLITS)), MANIFEST)
_OPTIONAL_FILES = (NAMES, TEMPLATES)
_FILES = (_KEYS, *SPLITS, *(f"{split}.pieces" for split in SPLITS))
# Early rounds have more of the small sizes, which run out. So in the end each split is shuffled,
# in about this many pieces, which takes little memory however large it is.
_PIECES = 20_000
_KEYS_PER_READ = 1 << 20


def read_checkpoint(out: Path) -> dict[str, Any] | None:
    """Return what a writer last saved, provided that the files still hold all that it counts."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        saved = json.loads((out / UNFINISHED / _CHECKPOINT).read_bytes())
        if all((out / UNFINISHED / name).stat().st_size >= saved["sizes"][name] for name in _FILES):
            return upgraded(saved)
    return None


class DatasetWriter(ExitStack):
    """A writer locks the folder `out` against other runs for the length of a `with` block."""

    def __init__(self, out: Path, total: int) -> None:
        super().__init__()
        self._out, self._folder = out, out / UNFINISHED
        self._piece_length = total // _PIECES + 1
        self._files: dict[str, BinaryIO] = {}

    def __enter__(self) -> Self:
        self._out.mkdir(parents=True, exist_ok=True)
        self.enter_context(locked(self._out))
        return self

    def open(self, checkpoint: dict[str, Any] | None) -> None:
        """Cut the files back to `checkpoint`, or to nothing."""
        if checkpoint is None:
            self.discard()
        self._folder.mkdir(exist_ok=True)
        for name in _FILES:
            file = self._files[name] = self.enter_context((self._folder / name).open("a+b"))
            file.truncate(checkpoint["sizes"][name] if checkpoint else 0)
            file.seek(0, os.SEEK_END)

    def keys(self) -> Iterator[Array]:
        """Yield the hashes of the problems written so far, in blocks."""
        with (self._folder / _KEYS).open("rb") as file:
            while len(block := np.fromfile(file, np.uint64, _KEYS_PER_READ)):
                yield block

    def append(self, batch: SampleBatch) -> None:
        """Append a batch, which must be sorted by split."""
        self._files[_KEYS].write(batch.keys.data)
        firsts = np.searchsorted(batch.splits, range(len(SPLITS) + 1))
        for split, (first, last) in zip(SPLITS, pairwise(firsts), strict=True):
            file, bounds = self._files[split], batch.texts.bounds[first : last + 1]
            starts = file.tell() - bounds[0] + bounds[: -1 : self._piece_length]
            self._files[f"{split}.pieces"].write(starts.data)
            file.write(batch.texts.values[bounds[0] : bounds[-1]].data)

    def save(self, **state: Any) -> None:
        """Flush the files to disk, and then write a checkpoint that holds `state`."""
        for file in self._files.values():
            file.flush()
            os.fsync(file.fileno())
        sizes = {name: file.tell() for name, file in self._files.items()}
        write_file(self._folder / _CHECKPOINT, json.dumps(state | {"sizes": sizes}))

    def sizes(self) -> dict[str, int]:
        return {split: self._files[split].tell() for split in SPLITS}

    def publish(self, manifest: str, seed: int, optional: Mapping[str, str]) -> None:
        """Write the dataset's own files, the manifest last, and remove the rest.

        `optional` has the text of each file that only some datasets have.
        """
        for split in SPLITS:
            self._shuffle(split, Random(f"{seed}/{split}"))
        for name, text in {**optional, MANIFEST: manifest}.items():
            write_file(self._folder / name, text)
        staged = {self._out / name: self._folder / name for name in (*optional, *DATASET_FILES)}
        outdated = [self._out / name for name in (*reversed(DATASET_FILES), *_OPTIONAL_FILES)]
        swap_in(staged, outdated)
        self.discard()

    def discard(self) -> None:
        """Remove the unfinished work, and leave any finished dataset alone."""
        for name in (_CHECKPOINT, *_FILES, *DATASET_FILES, *_OPTIONAL_FILES):
            (self._folder / name).unlink(missing_ok=True)
        remove_leftovers(self._folder)
        with suppress(OSError):  # it is not there, or holds a file of the user's
            self._folder.rmdir()

    def _shuffle(self, split: str, rng: Random) -> None:
        source = self._files[split]
        source.flush()
        self._files[f"{split}.pieces"].flush()
        starts = np.fromfile(self._folder / f"{split}.pieces", np.int64).tolist()
        pieces = list(pairwise([*starts, source.tell()]))
        rng.shuffle(pieces)
        with (self._folder / f"{split}.txt").open("wb", buffering=1 << 20) as target:
            for start, end in pieces:
                target.write(os.pread(source.fileno(), end - start, start))
            target.flush()
            os.fsync(target.fileno())
