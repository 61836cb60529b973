"""The looped network as a `Proposer`: it turns formulas into circuits, and values into answers."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from data_gen.task import Task
from data_gen.tasks.logic import LogicTask
from ltlkit.config.metadata import Decoding, TrainingMetadata
from ltlkit.config.settings import LoopedSettings
from ltlkit.models import lassos
from ltlkit.models.looped.inference import Candidate, Limits, search
from ltlkit.models.looped.parameters import Weights, stored_shapes
from ltlkit.models.looped.schedules import schedule_for
from ltlkit.models.proposer import Candidates, OutOfTime, Proposer
from solvers.compiled.rows import NAME, Array, Rows
from solvers.logic.formula import Formula, Logic
from solvers.support.errors import LtlkitError
from solvers.support.options import SettingError


def logic_of(task: Task) -> Logic:
    if not isinstance(task, LogicTask):
        raise SettingError("architecture", f"looped needs formulas; {task.name} has none")
    return task.logic


class LoopedProposer(Proposer):
    """A looped network that only answers. It runs on the CPU, and needs no torch."""

    def __init__(
        self,
        task: Task,
        settings: LoopedSettings,
        metadata: TrainingMetadata,
        stored: Mapping[str, Array],
    ) -> None:
        self.task, self.settings, self.metadata = task, settings, metadata
        self._logic, shapes = logic_of(task), stored_shapes(settings)
        for name in sorted({*stored, *shapes}):
            if name not in stored or stored[name].shape != shapes.get(name):
                raise ValueError(f"{name} is missing, is not expected, or has another size")
        self.weights = Weights.of({name: x.astype(np.float32) for name, x in stored.items()})

    def proposals(self, formulas: Sequence[Formula], decoding: Decoding) -> Iterator[Candidates]:
        rows = rows_of(formulas)
        stages, iterations = schedule_for(self.settings, self._logic, decoding.loops, rows.lengths)
        limits = Limits(stages, iterations, decoding.seconds or math.inf)
        found = search(self.weights, self.settings, rows, limits, decoding.beam or 1)
        for formula, candidates in zip(formulas, found, strict=True):
            texts = [answer_text(lasso, formula, self._logic) for lasso in candidates]
            if texts or decoding.seconds is None:
                yield texts or LtlkitError(
                    "too large for every shape of trace that the model tries"
                )
            else:
                yield OutOfTime()


def rows_of(formulas: Sequence[Formula]) -> Rows:
    """Encode formulas, with the names of each numbered in alphabetical order."""
    rows = []
    for formula in formulas:
        tokens = {name: NAME + index for index, name in enumerate(sorted(formula.names))}
        rows.append([tokens[node] if isinstance(node, str) else node for node in formula.nodes])
    return Rows.of(rows, np.int32)


def answer_text(lasso: Candidate, formula: Formula, logic: Logic) -> str:
    names = sorted(formula.names)
    cubes: list[dict[str, bool]] = [{} for _ in range(lasso.prefix + lasso.loop)]
    columns = (each.tolist() for each in (lasso.names, lasso.steps, lasso.values))
    for token, step, value in zip(*columns, strict=True):
        cubes[step][names[token - NAME]] = value
    return lassos.answer_text(cubes, lasso.prefix, logic)
