"""Reading back what `generate` wrote."""

from pathlib import Path

import yaml

from data_gen.datasets.folder import read_samples
from data_gen.splits import SPLITS
from data_gen.symbols import SYMBOLS
from data_gen.tasks import TASKS
from solvers.syntax import polish

POLISH_TASKS = ("ltl", "prop", "copy")


def read(folder, task):
    return {split: read_samples(Path(folder) / f"{split}.txt", TASKS[task]) for split in SPLITS}


def everything(folder, task):
    return [sample for samples in read(folder, task).values() for sample in samples]


def manifest(folder):
    return yaml.safe_load((Path(folder) / "dataset.yaml").read_text())


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def up_to_renaming(problem):
    return polish.rename(problem, dict(zip(polish.names_in(problem), SYMBOLS, strict=False)))
