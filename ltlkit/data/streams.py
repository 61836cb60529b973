"""`ltlkit.stream` gives an endless series of new training samples, straight from the generator."""

import os
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, SupportsIndex, Unpack

from data_gen.datasets.folder import folder_task
from data_gen.pipeline.mix import MixPart
from data_gen.pipeline.stream import Distribution, HoldOut, checked_mix
from data_gen.settings import DataSettings
from data_gen.tasks import TASKS
from ltlkit.config.keywords import GenerateKeywords
from ltlkit.data.samples import Sample
from ltlkit.data.splits import HasPath, path_of
from ltlkit.data.tokens import Tokenizer
from solvers.support.errors import InputError, require_type
from solvers.support.options import SettingError, build

# Draws start small, so that the first batch comes soon, and double up to the size of `train`'s.
_FIRST_DRAW, _DOUBLINGS = 2048, 4
_NOT_FOR_A_STREAM = ("count", "source", "audit", "all_test")


class Stream:
    """A stream yields training samples for ever, and is an `IterableDataset`. `stream` makes one.

    Each worker of a `DataLoader` draws a shard of its own. Iterating again starts from the start.
    """

    def __init__(self, distribution: Distribution, seed: int, shard: tuple[int, int]) -> None:
        self._distribution, self._seed, self._shard = distribution, seed, shard
        self.task = distribution.task
        self.tokenizer = Tokenizer(self.task, distribution.symbols)
        self.collate = self.tokenizer.collate

    def __iter__(self) -> Iterator[Sample]:
        index, shards = self._shard
        if (loading := _torch_data()) and (worker := loading.get_worker_info()):
            index, shards = index * worker.num_workers + worker.id, shards * worker.num_workers
        for number in count():
            seed, size = f"stream/{self._seed}/{index}/{number}", min(number, _DOUBLINGS)
            samples = self._distribution.draw(_FIRST_DRAW << size, seed, (index, shards))
            Random(seed).shuffle(samples)  # They come one part of a mix after the other.
            yield from map(Sample._make, samples)

    def __repr__(self) -> str:
        return f"<Stream of {self.task} samples with seed {self._seed}>"

    @property  # type: ignore[misc]
    def __class__(self) -> type["Stream"]:
        """Become an `IterableDataset` when `isinstance` asks, since inheriting would load torch."""
        if loading := _torch_data():
            loading.IterableDataset.register(Stream)
        return Stream


def stream(
    data: str | os.PathLike[str] | HasPath,
    *,
    mix: str | None = None,
    hold_out: str | os.PathLike[str] | None = None,
    **settings: Unpack[GenerateKeywords],
) -> Stream:
    """Draw samples as those of a dataset were drawn, or for a task with `generate`'s `settings`.

    Every sample hashes to the training split, so none is a validation or test problem of any
    dataset with the same split rule, even renamed or reordered. A dataset's stream keeps to its
    rule, and a task's to the current one. `hold_out` names a file of other formulas to avoid.
    `mix` is as for `train`. The settings `seed` and `shard` go with a dataset too, and `shard` is
    by default this process's place under `torchrun`.

    >>> from itertools import islice
    >>> {sample.formula.size for sample in islice(stream("prop", size="9..9"), 100)}
    {9}
    """
    require_type(str | None, "a string", mix=mix)
    require_type(str | os.PathLike | None, "a path", hold_out=hold_out)
    given: dict[str, Any] = dict(settings)
    seed, shard = given.pop("seed", 0), given.pop("shard", None) or _shard_of_process()
    require_type(SupportsIndex, "a whole number", seed=seed)
    position = DataSettings(count=1_000_000, shard=shard).shard_position
    for key in set(given).intersection(_NOT_FOR_A_STREAM):
        raise SettingError(key, "does not apply to a stream")
    task = TASKS.get(data.lower()) if isinstance(data, str) else None
    if given and (task is None or mix is not None):
        raise SettingError(min(given), "goes with the name of a task, and not a dataset or a mix")
    held = None if hold_out is None else HoldOut(Path(hold_out), task or folder_task(path_of(data)))
    if task is None:
        distribution = Distribution.of(path_of(data), mix, held)
    elif task.name in ("text", "pairs"):
        raise InputError(f"the {task.name} task comes from a file, and has nothing to draw")
    elif mix is None:
        task.require_supported(own := build(DataSettings, {**task.defaults, **given}, None, {}))
        distribution = Distribution(task.name, [MixPart(1, own)], [held] if held else [])
    else:
        distribution = Distribution(task.name, checked_mix(mix, task), [held] if held else [])
    return Stream(distribution, int(seed), position)


def _torch_data() -> Any:
    return sys.modules.get("torch.utils.data")


def _shard_of_process() -> str | None:
    rank, processes = os.environ.get("RANK"), os.environ.get("WORLD_SIZE")
    return f"{rank}/{processes}" if rank and processes else None
