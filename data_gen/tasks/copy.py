"""The copy task of arXiv 2410.17161 tests whether a model can handle symbols it never saw."""

from random import Random
from typing import TYPE_CHECKING

from data_gen.settings import DataSettings
from data_gen.task import RowTask
from data_gen.tokenizers import END_OF_PROBLEM
from solvers.support.errors import InputError
from solvers.syntax import polish

if TYPE_CHECKING:
    from solvers.compiled.results import Labelled
    from solvers.compiled.rows import Array, Rows


class CopyTask(RowTask):
    """Repeat a string of symbols."""

    name = "copy"
    tokens = (END_OF_PROBLEM,)

    def draw(self, settings: DataSettings, counts: range, wanted: "Array", rng: Random) -> "Rows":
        from solvers.compiled.rows import NAME, Rows

        def string(size: int) -> list[int]:
            symbols = range(NAME, NAME + counts[-1])
            if not counts.start:
                return rng.choices(symbols, k=size)
            used = rng.sample(symbols, rng.randint(counts.start, min(counts[-1], size)))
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
