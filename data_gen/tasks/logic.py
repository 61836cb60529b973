"""The tasks `ltl`, `ltlf` and `prop` ask for an answer that satisfies a formula, as in DeepLTL."""

from random import Random
from typing import TYPE_CHECKING

from data_gen.families import CONSTRUCTIONS
from data_gen.settings import DataSettings, Labels, parse_weights
from data_gen.task import RowTask
from solvers.builtin.shortest import MAX_TABLE_NAMES
from solvers.hardness import HARD_NAMES
from solvers.logic.formula import Logic
from solvers.logic.operators import SPELLING, Op
from solvers.portfolio import require_tool
from solvers.specs.deepltl import PolishFormat
from solvers.support.options import SettingError

if TYPE_CHECKING:
    from solvers.compiled.results import Labelled
    from solvers.compiled.rows import Array, Rows

_DEEPLTL_MAX_SIZE = 35
_BUILDING_SETTINGS = ("trace_length", "family", "scale")
_OWN_SETTINGS = ("operators", "hard", "patterns", "cnf", "templates", "unsat", *_BUILDING_SETTINGS)


class LogicTask(PolishFormat, RowTask):
    """Given a satisfiable formula, give a trace or a partial assignment that satisfies it.

    `headroom` is how far a drawn tree may exceed the largest size wanted, as a share of that size.
    """

    logic: Logic
    accepted_settings = (*RowTask.accepted_settings, *_OWN_SETTINGS)
    is_tree = has_unordered_parts = True
    beam = 3

    def __init__(self, logic: Logic, default_operators: str, headroom: float) -> None:
        super().__init__(logic)
        self.name, self.audit_logic = logic.value, logic
        punctuation = {Logic.LTL: ";{}", Logic.LTLF: ";", Logic.PROP: ""}[logic]
        self.tokens = (*(SPELLING[op] for op in logic.operators), *punctuation)
        self._default_operators, self._headroom = default_operators, headroom

    def require_supported(self, settings: DataSettings) -> None:
        super().require_supported(settings)
        self._weights(settings)
        if settings.labels == Labels.SPOT:
            require_tool(self.logic)
        if settings.family:
            needed = Logic.LTL if CONSTRUCTIONS[settings.family].is_temporal else Logic.PROP
            if needed != self.logic:
                raise SettingError("family", f"{settings.family} needs the {needed} task")
        if self.logic.is_temporal:
            if settings.cnf:
                raise SettingError("cnf", "is propositional, and needs the prop task")
            if settings.trace_length and self.logic.is_finite:
                raise SettingError("trace_length", "builds lassos, and needs the ltl task")
            return
        if settings.patterns:
            raise SettingError("patterns", "are temporal, and need the ltl task")
        if settings.trace_length:
            raise SettingError(
                "trace_length", "counts the steps of a trace, and needs the ltl task"
            )
        if settings.hard and not HARD_NAMES <= settings.symbol_counts[-1] <= MAX_TABLE_NAMES:
            cause = f"must end between {HARD_NAMES} and {MAX_TABLE_NAMES} for hard prop formulas"
            raise SettingError("aps", cause)

    def draw(self, settings: DataSettings, counts: range, wanted: "Array", rng: Random) -> "Rows":
        if settings.patterns:
            from data_gen.formulas.patterns import draw_specifications

            return draw_specifications(counts, wanted, rng)
        if settings.cnf:
            from data_gen.formulas.random_3sat import draw_cnf

            return draw_cnf(counts, wanted, rng)
        from data_gen.compiled.randltl import draw_formulas

        # Hardly any propositional tree, or LTL tree past DeepLTL's sizes, keeps its size
        # when it is simplified. So those start out larger than the largest size wanted.
        size = settings.sizes[-1]
        largest_tree = size + max(round(self._headroom * size), size - _DEEPLTL_MAX_SIZE)
        return draw_formulas(self._weights(settings), counts, wanted, largest_tree, rng)

    def label(self, problems: "Rows", settings: DataSettings) -> "Labelled":
        from data_gen.formulas.labelling import label_formulas

        return label_formulas(problems, self.logic, settings)

    def _weights(self, settings: DataSettings) -> dict[Op, float]:
        return parse_weights(settings.operators or self._default_operators, self.logic.operators)
