"""The trivial baseline that `verify` shows beside a score: what a guess gets on the same formulas.

It is one of those in `data_gen/datasets/baselines.py`. That module takes a dataset's symbols and
loads its kernels, whereas this one takes any formula, and uses only plain Python.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypedDict

from ltlkit.records.parse import Entry, formula_of, logic_of, pair_in, with_answer
from ltlkit.records.spellings import Rules
from ltlkit.verification.scoreboard import VerifyReport
from solvers.hardness import is_hard
from solvers.logic.answers import Assignment
from solvers.logic.formula import Formula, Logic, all_of
from solvers.logic.operators import Op
from solvers.logic.theory import ArithmeticFormula
from solvers.portfolio import Checker, Portfolio
from solvers.specs.large_dimacs import ClauseFile
from solvers.support.budget import Undecided
from solvers.support.errors import InputError

SAMPLE_SIZE = 10_000  # operators and names, in all the formulas that are scored
_LARGEST_MEAN_SIZE = 500  # Past this, finding a constant trace is far slower than a check.
_SECONDS = 2.0  # for all of them; ordinary formulas take a fiftieth of that


class Baseline(TypedDict):
    """How many of a `total` of the formulas the baseline answers correctly."""

    name: str  # as `evaluate` calls it
    total: int
    correct: int


def trivial_baseline(
    scored: Sequence[Entry], report: VerifyReport, rules: Rules
) -> Baseline | None:
    """Score the best constant trace, or in propositional logic the assignment of true to all.

    Of many formulas, an evenly spaced sample is scored. There is no baseline if the formulas are
    too large or too hard for it to be cheap, or if they have arithmetic.
    """
    size = sum(int(key) * tally["total"] for key, tally in report["by_size"].items())
    if not 0 < size <= _LARGEST_MEAN_SIZE * len(scored):
        return None
    count = min(len(scored), SAMPLE_SIZE * len(scored) // size)
    sample: list[tuple[Formula, Logic]] = []
    for index in range(count):
        pair = pair_in(scored[index * len(scored) // count][1], rules)
        with suppress(InputError):  # as in the record of a formula that `solve` could not read
            if not isinstance(pair.formula, ClauseFile) and pair.written.get("dimacs") is None:
                parsed = formula_of(pair, rules)
                logic = logic_of(parsed.formula.is_temporal, pair, rules)
                sample.append((with_answer(parsed, None, logic, rules).formula, logic))
    if not sample or any(isinstance(formula, ArithmeticFormula) for formula, _ in sample):
        return None
    is_temporal = any(logic.is_temporal for _, logic in sample)
    answers = _has_constant_trace if is_temporal else _holds_if_all_true
    with Portfolio(Checker.BUILTIN) as portfolio, portfolio.shared_time_limit(_SECONDS):
        try:
            correct = sum(answers(formula, logic, portfolio) for formula, logic in sample)
        except Undecided:
            return None
    return Baseline(
        name="best_constant_trace" if is_temporal else "everything_true",
        total=count,
        correct=correct,
    )


def _has_constant_trace(formula: Formula, logic: Logic, portfolio: Portfolio) -> bool:
    """Tell whether some trace of one step satisfies the formula, repeated or finite."""
    if logic.is_finite or not formula.has_past:
        return not is_hard(formula, logic if logic.is_finite else Logic.LTL, portfolio)
    constant = [Formula((Op.OR, Op.ALWAYS, x, Op.ALWAYS, Op.NOT, x)) for x in formula.names]
    return portfolio.is_satisfiable(all_of([formula, *constant]), logic)


def _holds_if_all_true(formula: Formula, logic: Logic, portfolio: Portfolio) -> bool:
    return portfolio.check(formula, Assignment.of(dict.fromkeys(formula.names, True))).correct
