"""The scores of answers that ignore the formula, or time. They show how shallow a set is."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

import numpy as np

from data_gen.compiled.text import decode, encode
from data_gen.symbols import SYMBOLS
from data_gen.tasks import TASKS
from solvers.compiled.checking import check_traces
from solvers.compiled.results import CORRECT, EASY, UNDECIDED
from solvers.compiled.rows import NAME, Array, Rows
from solvers.compiled.shortest import shortest_answers
from solvers.hardness import is_hard
from solvers.logic.answers import Trace
from solvers.logic.formula import Logic
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.syntax import polish

_SEARCH_FORMULAS, _CHOICE_FORMULAS = 1000, 20_000
_FLIPS_PER_START = 100
_SHAPES_TRIED, _LONGEST_SHAPE = 4, 6
_RANDOM_GUESSES = 256
_CONSTANT_STEPS = 100_000


@dataclass(frozen=True)
class Guess:
    """A lasso with a value for every name at every step. Leaving a name open never helps."""

    steps: tuple[tuple[bool, ...], ...]
    loop_start: int = 0

    @property
    def trace(self) -> Trace:
        cubes = [dict(zip(SYMBOLS, step, strict=False)) for step in self.steps]
        return Trace.of_cubes(cubes, self.loop_start)

    def flipped(self, index: int) -> "Guess":
        place = divmod(index, len(self.steps[0]))
        steps = (
            tuple(value ^ ((time, name) == place) for name, value in enumerate(step))
            for time, step in enumerate(self.steps)
        )
        return Guess(tuple(steps), self.loop_start)


def symbol_count(formulas: Rows) -> int:
    return max(1, int(formulas.values.max(initial=0)) - NAME + 1)


def spread(formulas: Rows, count: int) -> Rows:
    """At most `count` rows, evenly spaced."""
    count = min(count, len(formulas))
    return formulas.take(np.arange(count) * len(formulas) // max(1, count))


def shape(trace: str) -> tuple[int, int]:
    """A Polish trace's length and loop start."""
    return trace.count(";") + 1, trace.partition("{")[0].count(";")


def scores(formulas: Rows, logic: Logic, symbols: int, fixed: Guess | None) -> dict[str, float]:
    """The share correct of each baseline."""
    guesses = {
        "random_values": random_guesses(symbols),
        "everything_true": [Guess(((True,) * symbols,))],
    }
    if fixed:
        guesses["best_fixed_answer"] = [fixed]
    shares = {key: score(formulas, some) for key, some in guesses.items()}
    if logic == Logic.LTL:
        shares["best_constant_trace"] = constant_share(formulas)
    return shares


def score(formulas: Rows, guesses: list[Guess]) -> float:
    """The share of formulas that are satisfied, when they are given the guesses in turn."""
    texts = [polish.format_answer(guess.trace) for guess in guesses]
    turns: Array = np.arange(len(formulas)) % len(guesses)
    statuses = check_traces(
        formulas, Rows.of([encode(text) for text in texts]).take(turns)
    ).statuses
    late = (
        TASKS["ltl"].is_correct(decode(formulas[row]), texts[turns[row]])
        for row in np.flatnonzero(statuses == UNDECIDED)
    )
    return (int((statuses == CORRECT).sum()) + sum(late)) / len(formulas)


def random_guesses(symbols: int) -> list[Guess]:
    rng = Random(0)
    rows = (tuple(rng.random() < 0.5 for _ in range(symbols)) for _ in range(_RANDOM_GUESSES))
    return [Guess((row,)) for row in rows]


def best_guess(formulas: Rows, symbols: int, answers: Counter[str]) -> Guess:
    """The best that hill climbing finds among lassos of the shapes that most answers have."""
    few = spread(formulas, _SEARCH_FORMULAS)

    def climbed(guess: Guess) -> Guess:
        best, places, failures = score(few, [guess]), len(guess.steps) * symbols, 0
        for index in range(_FLIPS_PER_START):
            other = guess.flipped(index % places)
            if (share := score(few, [other])) > best:
                guess, best, failures = other, share, 0
            elif (failures := failures + 1) == places:
                break
        return guess

    starts = [
        Guess(((value,) * symbols,) * length, loop_start)
        for length, loop_start in _common_shapes(answers)
        for value in (True, False)
    ]
    many = spread(formulas, _CHOICE_FORMULAS)
    return max([*starts, *map(climbed, starts)], key=lambda guess: score(many, [guess]))


def constant_share(formulas: Rows) -> float:
    """The share of LTL formulas that some constant trace satisfies."""
    statuses = shortest_answers(formulas, Logic.LTL, hard=True, steps=_CONSTANT_STEPS).statuses
    easy = int((statuses == EASY).sum())
    with Portfolio() as portfolio:
        for row in np.flatnonzero(statuses == UNDECIDED):
            try:
                easy += not is_hard(
                    polish.parse_formula(decode(formulas[row])), Logic.LTL, portfolio
                )
            except Undecided:
                continue  # no constant trace was found
    return easy / len(formulas)


def _common_shapes(answers: Counter[str]) -> Iterable[tuple[int, int]]:
    shapes: Counter[tuple[int, int]] = Counter()
    for answer, count in answers.items():
        if shape(answer)[0] <= _LONGEST_SHAPE:
            shapes[shape(answer)] += count
    return dict.fromkeys([(1, 0), *(each for each, _ in shapes.most_common(_SHAPES_TRIED))])
