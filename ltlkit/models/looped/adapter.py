"""The looped network together with what it takes to put formulas to it."""

from collections.abc import Mapping, Sequence

from data_gen.compiled.text import encode_nodes
from data_gen.symbols import MAX_SYMBOLS, SYMBOL_INDEX, place
from data_gen.task import Task
from data_gen.tasks.logic import LogicTask
from ltlkit.config.metadata import (
    DEFAULT_LOOPS,
    MAX_LOOPED_TOKENS,
    QUICK_LOOPS,
    Decoding,
    TrainingMetadata,
)
from ltlkit.config.settings import TrainSettings
from ltlkit.models.looped.inference import LADDER, MAX_DEPTH, ONE_STEP, Lasso, search
from ltlkit.models.looped.network import LoopedNetwork
from solvers.compiled.rows import NAME, Rows
from solvers.logic.answers import Assignment, Trace
from solvers.logic.formula import Formula, Logic
from solvers.support.errors import LtlkitError
from solvers.support.options import SettingError
from solvers.syntax import polish


class LoopedModel:
    max_tokens = MAX_LOOPED_TOKENS
    description = "looped model"
    scale = 1.0  # of its logits
    collapse = None  # it has no row for a symbol

    def __init__(
        self, task: Task, tokens: Sequence[str], settings: TrainSettings, metadata: TrainingMetadata
    ) -> None:
        if not isinstance(task, LogicTask):
            raise SettingError("architecture", f"looped needs formulas; {task.name} has none")
        self.task, self.tokens = task, tuple(tokens)
        self.settings, self.metadata = settings, metadata
        self.network = LoopedNetwork(settings.width, settings.feed_forward)

    def best_answers(self, problems: Sequence[str]) -> list[str]:
        """One answer to each problem in Polish text, after only a few loops."""
        formulas = list(map(polish.parse_formula, problems))
        proposals = self.propose(formulas, Decoding(loops=QUICK_LOOPS))
        return [found[0] if isinstance(found, list) else "" for found in proposals]

    def propose(
        self, formulas: Sequence[Formula], decoding: Decoding
    ) -> list[list[str] | LtlkitError]:
        """For each formula, candidates in Polish text, the surest first; or why there are none."""
        symbols = {
            index: place(names, self.metadata.symbols)
            for index, formula in enumerate(formulas)
            if formula.size <= MAX_LOOPED_TOKENS and len(names := formula.names) <= MAX_SYMBOLS
        }
        rows = [encode_nodes(formulas[i].renamed(placed).nodes) for i, placed in symbols.items()]
        ladder = LADDER if self.task.logic == Logic.LTL else ONE_STEP
        loops, beam = decoding.loops or DEFAULT_LOOPS, decoding.beam or 1
        found = dict(
            zip(symbols, search(self.network, Rows.of(rows), ladder, loops, beam), strict=True)
        )
        refusal = LtlkitError(
            f"past the model's limits of {MAX_LOOPED_TOKENS:,} tokens, "
            f"{MAX_SYMBOLS:,} propositions and a depth of {MAX_DEPTH:,}"
        )
        return [
            [self.text(lasso, symbols[index]) for lasso in found.get(index, [])] or refusal
            for index in range(len(formulas))
        ]

    def text(self, lasso: Lasso, symbols: Mapping[str, str]) -> str:
        names = {NAME + SYMBOL_INDEX[symbol]: name for name, symbol in symbols.items()}
        cubes: list[dict[str, bool]] = [{} for _ in range(lasso.prefix + lasso.loop)]
        for token, step, value in zip(lasso.names, lasso.steps, lasso.values, strict=True):
            cubes[step][names[token]] = value
        if self.task.logic == Logic.PROP:
            return polish.format_answer(Assignment.of(cubes[0]))
        return polish.format_answer(Trace.of_cubes(*_rolled_up(cubes, lasso.prefix)))


def _rolled_up(cubes: list[dict[str, bool]], prefix: int) -> tuple[list[dict[str, bool]], int]:
    """The same sequence of steps, without repeats.

    >>> _rolled_up([{"a": True}, {}, {}, {}], 2)
    ([{'a': True}, {}], 1)
    """
    loop = cubes[prefix:]
    period = next(n for n in range(1, len(loop) + 1) if loop[n:] + loop[:n] == loop)
    while prefix and cubes[prefix - 1] == cubes[prefix - 1 + period]:
        prefix -= 1
    return cubes[: prefix + period], prefix
