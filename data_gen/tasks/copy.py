"""The copy task."""

from collections.abc import Mapping
from random import Random
from typing import TYPE_CHECKING, ClassVar

from data_gen.settings import ROW_SETTINGS, DataSettings
from data_gen.tokenizers import END_OF_PROBLEM, POLISH
from solvers.support.errors import InputError
from solvers.syntax import polish

# Drawing and labelling need numpy, so their modules are imported when they are first used.
if TYPE_CHECKING:
    from solvers.compiled.results import Labelled
    from solvers.compiled.rows import Array, Rows


class CopyTask:
    """Repeat a string of symbols."""

    name = "copy"
    tokens = (END_OF_PROBLEM,)
    tokenizer = POLISH
    defaults: ClassVar[Mapping[str, object]] = {}
    continues = 0
    is_tree = False
    beam = 1

    def require_supported(self, settings: DataSettings) -> None:
        settings.require_only(ROW_SETTINGS, self.name)

    def draw(self, settings: DataSettings, names: range, wanted: "Array", rng: Random) -> "Rows":
        from solvers.compiled.rows import NAME, Rows

        def string(size: int) -> list[int]:
            symbols = range(NAME, NAME + names[-1])
            if not names.start:
                return rng.choices(symbols, k=size)
            used = rng.sample(symbols, rng.randint(names.start, min(names[-1], size)))
            return rng.sample(used + rng.choices(used, k=size - len(used)), size)

        return Rows.of([string(size) for size, count in enumerate(wanted) for _ in range(count)])

    def label(self, problems: "Rows", settings: DataSettings) -> "Labelled":
        import numpy as np

        from solvers.compiled.results import SOLVED, Labelled

        return Labelled(np.full(len(problems), SOLVED, np.int8), problems)

    def normalize_problem(self, text: str) -> str:
        tokens = polish.spell_out_xor(polish.tokenize(text))
        if not tokens or not all(map(polish.is_name, tokens)):
            raise InputError("expected a string of symbols, as in 'abca'")
        return polish.join(tokens)

    normalize_answer = normalize_problem

    def is_correct(self, problem: str, answer: str) -> bool:
        return answer == problem
