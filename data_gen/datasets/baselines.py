"""The trivial baselines are answers that ignore the formula, or ignore time.

Their scores show how much of a dataset can be solved without reasoning.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from random import Random

import numpy as np

from data_gen.compiled.text import decode, encode_polish
from data_gen.symbols import SYMBOLS
from data_gen.tasks import TASKS
from solvers.compiled.checking import check_traces
from solvers.compiled.results import CORRECT, LOOSE, SOLVED, UNDECIDED
from solvers.compiled.rows import ARITIES, NAME, Array, Rows
from solvers.compiled.shortest import shortest_answers
from solvers.hardness import is_hard
from solvers.logic.answers import Trace
from solvers.logic.formula import Logic
from solvers.logic.operators import Op
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.syntax import polish

_SEARCH_FORMULAS, _CHOICE_FORMULAS = 1000, 20_000
_FLIPS_PER_START = 100
_SHAPES_TRIED, _LONGEST_SHAPE = 4, 6
_RANDOM_GUESSES = 256
_CONSTANT_STEPS = 100_000
# The tokens that take each temporal operator's place when every step is like the first.
_ON_CONSTANT_TRACE: dict[int, list[int]] = {
    **{op: [] for op in (Op.NEXT, Op.EVENTUALLY, Op.ALWAYS)},
    **{op: [Op.OR, Op.AND, Op.FALSE] for op in (Op.UNTIL, Op.RELEASE)},  # the second operand
    Op.WEAK_UNTIL: [Op.OR],
    Op.STRONG_RELEASE: [Op.AND],
}


@dataclass(frozen=True)
class Guess:
    """A guess is a lasso trace with a value for every proposition at every step.

    The trace is finite if its loop starts past its last step. Leaving a proposition open could
    only make an answer wrong more often.
    """

    steps: tuple[tuple[bool, ...], ...]
    loop_start: int = 0

    @property
    def trace(self) -> Trace:
        cubes = [dict(zip(SYMBOLS, step, strict=False)) for step in self.steps]
        return Trace.of_cubes(cubes, self.loop_start)

    def flipped(self, index: int) -> "Guess":
        """Negate one value, with `index` counting through the steps in order."""
        place = divmod(index, len(self.steps[0]))
        steps = (
            tuple(value ^ ((time, name) == place) for name, value in enumerate(step))
            for time, step in enumerate(self.steps)
        )
        return Guess(tuple(steps), self.loop_start)


def symbol_count(formulas: Rows) -> int:
    """Count how many of the first symbols it takes to write the formulas."""
    return max(1, int(formulas.values.max(initial=0)) - NAME + 1)


def spread(formulas: Rows, count: int) -> Rows:
    """Take at most `count` rows, evenly spaced."""
    count = min(count, len(formulas))
    return formulas.take(np.arange(count) * len(formulas) // max(1, count))


def lasso_shape(trace: str) -> tuple[int, int]:
    """Return the length of a Polish trace, and the step at which its loop starts."""
    return trace.count(";") + (not trace.endswith(";")), trace.partition("{")[0].count(";")


def scores(formulas: Rows, logic: Logic, symbols: int, fixed: Guess | None) -> dict[str, float]:
    """Return the share of the formulas that each baseline answers correctly."""
    guesses = {
        "random_values": random_guesses(symbols, logic),
        "everything_true": [Guess(((True,) * symbols,), logic.is_finite)],
    }
    if fixed:
        guesses["best_fixed_answer"] = [fixed]
    shares = {key: score(formulas, some) for key, some in guesses.items()}
    if logic.is_temporal:
        shares["best_constant_trace"] = float(has_constant_trace(formulas, logic).mean())
    return shares


def score(formulas: Rows, guesses: list[Guess]) -> float:
    """Return the share of formulas that are satisfied when the guesses are dealt out in turn."""
    texts = [polish.format_answer(guess.trace) for guess in guesses]
    turns: Array = np.arange(len(formulas)) % len(guesses)
    traces = encode_polish(texts).take(turns)
    statuses = check_traces(formulas, traces)
    task = TASKS[Logic.LTLF if guesses[0].trace.is_finite else Logic.LTL]
    undecided = (
        task.is_correct(decode(formulas[row]), texts[turns[row]])
        for row in np.flatnonzero(statuses == UNDECIDED)
    )
    return (int((statuses == CORRECT).sum()) + sum(undecided)) / len(formulas)


def random_guesses(symbols: int, logic: Logic) -> list[Guess]:
    """Return random constant traces, which are the same on every call."""
    rng = Random(0)
    rows = (tuple(rng.random() < 0.5 for _ in range(symbols)) for _ in range(_RANDOM_GUESSES))
    return [Guess((row,), logic.is_finite) for row in rows]


def best_guess(formulas: Rows, logic: Logic, symbols: int, answers: Counter[str]) -> Guess:
    """Find a good fixed answer by hill climbing, over the commonest shapes of `answers`."""
    search_set = spread(formulas, _SEARCH_FORMULAS)

    def hill_climb(guess: Guess) -> Guess:
        best, places, failures = score(search_set, [guess]), len(guess.steps) * symbols, 0
        for index in range(_FLIPS_PER_START):
            other = guess.flipped(index % places)
            if (share := score(search_set, [other])) > best:
                guess, best, failures = other, share, 0
            elif (failures := failures + 1) == places:
                break
        return guess

    shapes: Counter[tuple[int, int]] = Counter()
    for answer, count in answers.items():
        if (shape := lasso_shape(answer))[0] <= _LONGEST_SHAPE:
            shapes[shape] += count
    starts = [
        Guess(((value,) * symbols,) * length, loop_start)
        for length, loop_start in {(1, int(logic.is_finite)): 0}
        | dict(shapes.most_common(_SHAPES_TRIED))
        for value in (True, False)
    ]
    selection_set = spread(formulas, _CHOICE_FORMULAS)
    return max([*starts, *map(hill_climb, starts)], key=lambda guess: score(selection_set, [guess]))


def has_constant_trace(formulas: Rows, logic: Logic) -> Array:
    """Tell, for each formula, whether some trace of one step satisfies it, repeated or finite."""
    reductions = _ON_CONSTANT_TRACE | ({Op.NEXT: [Op.AND, Op.FALSE]} if logic.is_finite else {})
    replacements = Rows.of([reductions.get(x, [x]) for x in range(len(ARITIES))])
    replaced = replacements.take(formulas.values)
    reduced = Rows(replaced.values, replaced.bounds[formulas.bounds])
    statuses = shortest_answers(reduced, Logic.PROP, steps=_CONSTANT_STEPS).statuses
    is_easy: Array = (statuses == SOLVED) | (statuses == LOOSE)
    with Portfolio() as portfolio:
        for row in np.flatnonzero(statuses == UNDECIDED):
            formula = polish.parse_formula(decode(formulas[row]))
            with suppress(Undecided):  # no constant trace was found
                is_easy[row] = not is_hard(formula, logic, portfolio)
    return is_easy
