"""`check` and `check_all` judge answers one by one, and so can serve as a reward function."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ltlkit.api.arguments import (
    FormulaLike,
    as_list,
    formula_text,
    parse_choice,
    positive,
    require_types,
)
from ltlkit.api.solving import Result
from ltlkit.records.parse import Pair, read_reply
from ltlkit.records.record import EncodedAnswer, Malformed
from ltlkit.records.spellings import Rules
from ltlkit.verification.judge import judge
from solvers.logic.formula import Logic
from solvers.portfolio import DEFAULT_TIMEOUT, Portfolio
from solvers.support.errors import InputError, require_type

AnswerLike = str | Mapping[str, Any] | Result | None


@dataclass(frozen=True, slots=True)
class Outcome:
    """An outcome says whether an answer is correct. It is true, and 1.0, only if it is.

    `answer` is what was judged, once it had been extracted and read. `reason` says why it is not
    correct, and `counterexample` shows that where it can. For a bare `sat` or `unsat`,
    `verdict_correct` says whether that verdict is true.
    """

    status: Literal["correct", "incorrect", "malformed", "unknown"]
    answer: Any
    reason: str | None = None
    counterexample: EncodedAnswer = None
    verdict_correct: bool | None = None

    @property
    def correct(self) -> bool:
        return self.status == "correct"

    def __bool__(self) -> bool:
        return self.correct

    def __float__(self) -> float:
        return float(self.correct)


def check(
    formula: FormulaLike,
    answer: AnswerLike,
    *,
    strict: bool = True,
    extract: bool = False,
    logic: Literal["ltl", "ltlf", "prop"] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Outcome:
    """Judge an answer to a formula. A bad answer gets its outcome, and a bad formula raises.

    If `strict`, a step of a trace may hold only literals. With `extract`, the answer is the final
    one in free text. `logic="prop"` refuses a trace even for a formula that is not temporal.

    >>> check("a U b", "a; cycle{b}").correct
    True
    >>> check("a & !c", "So the answer is `a=1`.", extract=True).counterexample
    {'a': True, 'c': True}
    >>> check("a | b", "cycle{a | b}").status
    'malformed'
    """
    return _outcomes([formula], [answer], strict, extract, logic, timeout, "formula")[0]


def check_all(
    formulas: Iterable[FormulaLike],
    answers: Iterable[AnswerLike],
    *,
    strict: bool = True,
    extract: bool = False,
    logic: Literal["ltl", "ltlf", "prop"] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> list[Outcome]:
    """Do as `check` does for each pair, in order, and several times as quickly.

    >>> [float(outcome) for outcome in check_all(["F a", "F a"], ["cycle{a}", "unsat"])]
    [1.0, 0.0]
    """
    questions, replies = as_list("formulas", formulas), as_list("answers", answers)
    if len(questions) != len(replies):
        raise InputError(f"there are {len(questions):,} formulas, but {len(replies):,} answers")
    return _outcomes(questions, replies, strict, extract, logic, timeout, "formulas[{}]")


def plain_answer(answer: object) -> str | dict[str, Any] | None:
    """Convert an answer to what a record would hold. Another type is the caller's mistake."""
    if answer is None or isinstance(answer, str):
        return answer
    if isinstance(answer, Result):
        return answer.status if answer.status == "unsat" else answer.answer
    if isinstance(answer, float) and answer != answer:  # pandas has NaN for a missing value.
        return None
    require_type(Mapping, "a string, a dictionary or None", **{"an answer": answer})
    assert isinstance(answer, Mapping)
    for name, value in answer.items():
        require_type(str, "a string", **{"a name in an answer": name})
        if getattr(value, "ndim", 0):
            require_type(bool, "True or False", **{f"the value of {name!r}": value})
    return {name: x.item() if hasattr(x, "item") else x for name, x in answer.items()}


def _outcomes(
    formulas: list[Any],
    answers: list[Any],
    strict: bool,
    extract: bool,
    logic: str | None,
    timeout: float,
    place: str,
) -> list[Outcome]:
    """Judge the pairs. The error of a bad formula names its `place`, with its index filled in."""
    require_types({"strict": strict, "extract": extract, "logic": logic, "timeout": timeout})
    rules, named = Rules(bool(strict), bool(extract)), parse_choice(Logic, logic) if logic else None
    given = [read_reply(plain_answer(answer), named, rules) for answer in answers]
    pairs = [Pair(formula_text(f), *reply, named) for f, reply in zip(formulas, given, strict=True)]

    def refuse(index: int, error: InputError) -> None:
        raise InputError(error.cause, place.format(index), column=error.column) from None

    with Portfolio(timeout=positive("timeout", timeout)) as portfolio:
        # A reward is called again and again, so compiled code is always worth loading.
        judgements = judge(pairs, rules, portfolio, math.inf, refuse)
    return [
        Outcome(
            judged.outcome.value,  # type: ignore[arg-type]  # Without a reference, none is exact.
            claim.value if claim else None if isinstance(raw, Malformed) else raw,
            judged.reason,
            judged.counterexample,
            judged.verdict,
        )
        for index, (claim, raw) in enumerate(given)
        for judged in [judgements[index]]
    ]
