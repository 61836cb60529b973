"""The looped network as a `Model`: it turns formulas into circuits, and values into answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch

from data_gen.compiled.text import encode_nodes
from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from data_gen.symbols import MAX_SYMBOLS, SYMBOL_INDEX, place
from data_gen.task import Task
from data_gen.tasks.logic import LogicTask
from ltlkit.config.metadata import (
    DEFAULT_ITERATIONS,
    MAX_LOOPED_TOKENS,
    Decoding,
    TrainingMetadata,
)
from ltlkit.config.settings import TrainSettings
from ltlkit.models.base import Candidates, Model
from ltlkit.models.looped.batches import SampleStream
from ltlkit.models.looped.inference import (
    ASSIGNMENT_STAGES,
    FINITE_STAGES,
    LASSO_STAGES,
    MAX_DEPTH,
    Candidate,
    search,
)
from ltlkit.models.looped.network import LoopedNetwork
from ltlkit.models.looped.objective import Pool
from ltlkit.runtime.distributed import ProcessGroup
from solvers.compiled.rows import NAME, Rows
from solvers.logic.answers import Assignment, Trace
from solvers.logic.formula import Formula, Logic
from solvers.support.errors import LtlkitError
from solvers.support.options import SettingError
from solvers.syntax import polish

_FRESH_SAMPLES = 1 << 15  # drawn at a time
_STAGES = {Logic.LTL: LASSO_STAGES, Logic.LTLF: FINITE_STAGES, Logic.PROP: ASSIGNMENT_STAGES}


class LoopedModel(Model):
    max_tokens = MAX_LOOPED_TOKENS
    description = "looped model"
    network: LoopedNetwork

    def __init__(
        self, task: Task, tokens: Sequence[str], settings: TrainSettings, metadata: TrainingMetadata
    ) -> None:
        if not isinstance(task, LogicTask):
            raise SettingError("architecture", f"looped needs formulas; {task.name} has none")
        super().__init__(task, tokens, settings, metadata)
        self._logic = task.logic
        self.network = LoopedNetwork(settings)

    def objective(
        self, samples: Sequence[Sample], fresh: FreshSamples | None, device: torch.device
    ) -> Pool:
        """Give each process its own part of the pool, and of the samples that fill it."""
        group = ProcessGroup.current()
        places = len(range(self.settings.batch_size)[group.share])
        seed = self.settings.seed + (group.rank << 32)
        settings, own = replace(self.settings, batch_size=places, seed=seed), samples[group.share]

        def draw(number: int) -> Sequence[Sample]:
            return fresh.draw(_FRESH_SAMPLES, f"{seed}/{number}") if fresh else own or samples

        return Pool(self.network, SampleStream(draw, self._logic, settings), settings, device)

    def budget(self, decoding: Decoding) -> dict[str, int]:
        return {"beam": decoding.beam or 1, "iterations": decoding.loops or DEFAULT_ITERATIONS}

    def propose(self, formulas: Sequence[Formula], decoding: Decoding) -> list[Candidates]:
        symbols = {
            index: place(names, self.metadata.symbols)
            for index, formula in enumerate(formulas)
            if formula.size <= MAX_LOOPED_TOKENS and len(names := formula.names) <= MAX_SYMBOLS
        }
        rows = [encode_nodes(formulas[i].renamed(placed).nodes) for i, placed in symbols.items()]
        stages = _STAGES[self._logic]
        beam, iterations = self.budget(decoding).values()
        lassos = search(self.network, Rows.of(rows), stages, iterations, beam)
        found = dict(zip(symbols, lassos, strict=True))
        refusal = LtlkitError(
            f"past the model's limits of {MAX_LOOPED_TOKENS:,} tokens, "
            f"{MAX_SYMBOLS:,} propositions and a depth of {MAX_DEPTH:,}"
        )
        return [
            [self.text(lasso, symbols[index]) for lasso in found.get(index, [])] or refusal
            for index in range(len(formulas))
        ]

    def text(self, lasso: Candidate, symbols: Mapping[str, str]) -> str:
        names = {NAME + SYMBOL_INDEX[symbol]: name for name, symbol in symbols.items()}
        cubes: list[dict[str, bool]] = [{} for _ in range(lasso.prefix + lasso.loop)]
        for token, step, value in zip(lasso.names, lasso.steps, lasso.values, strict=True):
            cubes[step][names[token]] = value
        if not self._logic.is_temporal:
            return polish.format_answer(Assignment.of(cubes[0]))
        if self._logic.is_finite:
            return polish.format_answer(Trace.of_cubes(cubes, len(cubes)))
        return polish.format_answer(Trace.of_cubes(*_rolled_up(cubes, lasso.prefix)))


def _rolled_up(cubes: list[dict[str, bool]], prefix: int) -> tuple[list[dict[str, bool]], int]:
    """Write the same infinite sequence of steps with the shortest prefix and loop.

    >>> _rolled_up([{"a": True}, {}, {}, {}], 2)
    ([{'a': True}, {}], 1)
    """
    loop = cubes[prefix:]
    period = next(n for n in range(1, len(loop) + 1) if loop[n:] + loop[:n] == loop)
    while prefix and cubes[prefix - 1] == cubes[prefix - 1 + period]:
        prefix -= 1
    return cubes[: prefix + period], prefix
