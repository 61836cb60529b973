"""`generate` makes a dataset, and `train` a model."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from data_gen.settings import DataSettings
from data_gen.tasks import find_task
from ltlkit.api.arguments import PathLike, positive, require_types
from ltlkit.config.keywords import GenerateKeywords, TrainKeywords
from ltlkit.verification.own_judge import load_judge
from solvers.support.errors import require_type
from solvers.support.options import build


@dataclass(frozen=True)
class Dataset:
    """A dataset is a folder that `generate` wrote.

    `counts` has the number of samples in each split, and `errors` names the lines of `source` that
    were left out.
    """

    path: Path
    counts: dict[str, int]
    errors: list[str]


@dataclass(frozen=True)
class Run:
    """A run is a folder that `train` wrote, here with the figures of its last step.

    `val_correct` is the share of the validation problems that got a verified answer.
    """

    path: Path
    steps: int
    loss: float
    val_correct: float | None


def generate(
    task: str,
    out: PathLike,
    *,
    workers: int = 1,
    overwrite: bool = False,
    **settings: Unpack[GenerateKeywords],
) -> Dataset:
    """Make a dataset in `out`. `settings` are the command's flags, with `source` for `--from`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     generate("prop", folder, count=100, aps=3, size="5..12").counts
    {'train': 80, 'val': 10, 'test': 10}
    """
    require_types(locals())
    from data_gen.pipeline import generation

    kind = find_task(task)
    chosen = build(DataSettings, {**kind.defaults, **settings}, None, {})
    positive("workers", workers)
    made = generation.generate(kind, chosen, Path(out), workers, overwrite, given=settings)
    return Dataset(Path(out), made.manifest["counts"], list(map(str, made.errors)))


def train(
    source: PathLike | Dataset,
    out: PathLike,
    *,
    resume: bool = False,
    overwrite: bool = False,
    judge: str | Callable[..., object] | None = None,
    **settings: Unpack[TrainKeywords],
) -> Run:
    """Train a model on a dataset, or as a YAML file says. `settings` are the command's flags.

    >>> import tempfile
    >>> from ltlkit import solve
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     data = generate("prop", f"{folder}/data", count=100, size="5..12")
    ...     run = train(data, f"{folder}/run", steps=2)
    ...     run.steps, solve("a & !b", model=run.path).status
    (2, 'sat')
    """
    require_types(locals())
    require_type(str | os.PathLike | Dataset, "a path or a Dataset", source=source)
    from ltlkit.runtime.distributed import process_group
    from ltlkit.training.resolve import resolve_settings
    from ltlkit.training.trainer import Trainer

    path = source.path if isinstance(source, Dataset) else Path(source)
    with process_group():
        chosen = resolve_settings(path, settings, Path(out), resume, overwrite)
        trainer = Trainer(chosen, Path(out), resume, load_judge(judge))
        trainer.train()
        last = trainer.reports[-1]
        del trainer  # `process_group` can end only when nothing refers to the group.
    return Run(Path(out), last.step, last.loss, last.val_correct)
