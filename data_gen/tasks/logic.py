"""The two tasks over formulas, `ltl` and `prop`."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, ClassVar

from data_gen.settings import ROW_SETTINGS, DataSettings, Labels, parse_weights
from data_gen.tokenizers import POLISH
from solvers.builtin.shortest import MAX_TABLE_NAMES
from solvers.hardness import HARD_NAMES
from solvers.logic.formula import Logic
from solvers.logic.operators import SPELLING, Op
from solvers.portfolio import require_tool
from solvers.specs.deepltl import PolishFormat
from solvers.support.options import SettingError

# Drawing and labelling need numpy, so their modules are imported when they are first used.
if TYPE_CHECKING:
    from solvers.compiled.results import Labelled
    from solvers.compiled.rows import Array, Rows

_DEEPLTL_MAX_SIZE = 35
_TAKES = (*ROW_SETTINGS, "operators", "hard", "patterns", "cnf")


@dataclass(frozen=True)
class LogicTask(PolishFormat):
    """Given a satisfiable formula, give a trace or a partial assignment that satisfies it."""

    default_operators: str
    headroom: float  # how far a drawn tree may exceed the largest size wanted, as a share of it
    tokenizer = POLISH
    defaults: ClassVar[Mapping[str, object]] = {}
    continues = 0
    is_tree = True
    beam = 3

    @property
    def name(self) -> str:
        return self.logic.value

    @property
    def tokens(self) -> tuple[str, ...]:
        punctuation = (";", "{", "}") if self.logic == Logic.LTL else ()
        return (*(SPELLING[op] for op in self.logic.operators), *punctuation)

    def require_supported(self, settings: DataSettings) -> None:
        settings.require_only(_TAKES, self.name)
        self._weights(settings)
        if settings.labels == Labels.SPOT:
            require_tool(self.logic)
        if self.logic == Logic.LTL:
            if settings.cnf:
                raise SettingError("cnf", "is propositional, and needs the prop task")
            return
        if settings.patterns:
            raise SettingError("patterns", "are temporal, and need the ltl task")
        if settings.hard and not HARD_NAMES <= settings.name_counts[-1] <= MAX_TABLE_NAMES:
            cause = f"must end between {HARD_NAMES} and {MAX_TABLE_NAMES} for hard prop formulas"
            raise SettingError("aps", cause)

    def draw(self, settings: DataSettings, names: range, wanted: "Array", rng: Random) -> "Rows":
        if settings.patterns:
            from data_gen.formulas.patterns import draw_specifications

            return draw_specifications(names, wanted, rng)
        if settings.cnf:
            from data_gen.formulas.random_3sat import draw_cnf

            return draw_cnf(names, wanted, rng)
        from data_gen.compiled.randltl import draw_formulas

        # Hardly any propositional tree, or LTL tree past DeepLTL's sizes, escapes the identities
        # unshrunk. So those start out larger than the largest size wanted.
        size = settings.sizes[-1]
        largest_tree = size + max(round(self.headroom * size), size - _DEEPLTL_MAX_SIZE)
        return draw_formulas(self._weights(settings), names, wanted, largest_tree, rng)

    def label(self, problems: "Rows", settings: DataSettings) -> "Labelled":
        from data_gen.formulas.labelling import label_formulas

        return label_formulas(problems, self.logic, settings)

    def _weights(self, settings: DataSettings) -> dict[Op, float]:
        return parse_weights(settings.operators or self.default_operators, self.logic.operators)
