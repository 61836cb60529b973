"""The one judge, which `check`, `verify`, `evaluate` and validation all call.

It takes a batch of pairs, each a formula and what was said of it. An answer, or a claim of `unsat`,
is checked and never trusted. Compiled code settles the ordinary pairs, and each of the others is
read into a record and checked by the portfolio of solvers. Both ways give the same outcome.
"""

from collections.abc import Callable, Sequence

from ltlkit.records.parse import Pair, record_of
from ltlkit.records.record import Malformed, Record, Status, encode_answer
from ltlkit.records.spellings import Rules
from ltlkit.verification.judgements import (
    ALLOWS_COUNTEREXAMPLE,
    ALLOWS_NOTHING,
    NO_ANSWER,
    SATISFIABLE,
    Judgement,
    Outcome,
    judge_claim,
)
from solvers.logic.answers import Answer, Assignment
from solvers.logic.formula import Formula
from solvers.portfolio import Checker, Portfolio
from solvers.specs.large_dimacs import ClauseFile
from solvers.support.budget import Undecided
from solvers.support.errors import InputError

BATCH_SIZE = 512  # of pairs that compiled code takes at once; more would not stay in the cache
COMPILED_FROM = 200  # pairs in all; fewer are checked in less time than the kernel takes to load

OnBadFormula = Callable[[int, InputError], None]


def _raise(index: int, error: InputError) -> None:
    raise error


def judge(
    pairs: Sequence[Pair],
    rules: Rules,
    portfolio: Portfolio,
    total: float,
    on_bad_formula: OnBadFormula = _raise,
    progress: Callable[[int], None] = lambda done: None,
) -> dict[int, Judgement]:
    """Judge a batch, out of a `total` number of pairs, and give each judgement by its index.

    A pair whose formula cannot be read gets none. It goes to `on_bad_formula`, before any slow
    check has begun.
    """
    judgements: dict[int, Judgement] = {}
    if total >= COMPILED_FROM and portfolio.checker != Checker.SPOT:
        from ltlkit.verification.ordinary_pairs import settle  # which loads numpy

        for start in range(0, len(pairs), BATCH_SIZE):
            judgements |= settle(pairs[start : start + BATCH_SIZE], rules, start)
        if len(judgements) == len(pairs):
            return judgements
    records = {}
    for index, pair in enumerate(pairs):
        try:
            if index not in judgements:
                records[index] = record_of(pair, rules)
        except InputError as error:
            on_bad_formula(index, error)
    for index, record in records.items():
        progress(len(judgements))
        with portfolio.shared_time_limit():
            judgement = _judge_record(record, portfolio)
        formula = record.formula
        cell = (len(formula.names), formula.size) if isinstance(formula, Formula) else None
        judgements[index] = judgement._replace(
            cell=cell, opaque=tuple(record.opaque), complaint=record.message
        )
    return judgements


def _judge_record(record: Record, portfolio: Portfolio) -> Judgement:
    formula, answer, reference = record.formula, record.answer, record.reference
    if isinstance(answer, Malformed):
        return Judgement(Outcome.MALFORMED, answer.cause)
    if record.dimacs and (answer is not None or record.status == Status.UNSAT):
        return _judge_clauses(record, record.dimacs, portfolio)
    is_claim = record.status in (Status.SAT, Status.UNSAT)
    if not isinstance(formula, Formula) or (answer is None and not is_claim):
        return Judgement(Outcome.UNKNOWN, NO_ANSWER)
    try:
        if answer is None:
            witness = portfolio.solve(formula, record.logic).answer
            return judge_claim(record.status, encode_answer(witness))
        if not (verdict := portfolio.check(formula, answer)).correct:
            reason = ALLOWS_COUNTEREXAMPLE if verdict.counterexample else ALLOWS_NOTHING
            return Judgement(Outcome.INCORRECT, reason, encode_answer(verdict.counterexample))
    except Undecided as stopped:
        return Judgement(Outcome.UNKNOWN, str(stopped), verdict=False if answer is None else None)
    if record.status == Status.UNSAT:
        return Judgement(Outcome.INCORRECT, SATISFIABLE, encode_answer(answer))
    is_exact = reference is not None and reference.key() == answer.key()
    return Judgement(
        Outcome.EXACT if is_exact else Outcome.CORRECT,
        literals=(_count_literals(answer), _count_literals(reference)) if reference else None,
        is_lenient=record.is_lenient,
    )


def _judge_clauses(record: Record, file: ClauseFile, portfolio: Portfolio) -> Judgement:
    """Judge an answer to a large DIMACS file. The reason names a clause, in place of an example."""
    if not isinstance(answer := record.answer, Assignment):
        try:
            answer = portfolio.solve_clauses(file.clauses).answer
        except Undecided as stopped:
            return Judgement(Outcome.UNKNOWN, str(stopped))
    if isinstance(answer, Assignment) and (found := file.clauses.violated(answer)):
        literals = " ".join(map(str, found[1][:10])) + " ..." * (len(found[1]) > 10)
        outcome = Outcome.UNKNOWN if record.answer is None else Outcome.INCORRECT
        return Judgement(outcome, f"it does not satisfy clause {found[0]:,} ({literals})")
    if answer is not None and record.status == Status.UNSAT:
        return Judgement(Outcome.INCORRECT, SATISFIABLE)
    return Judgement(Outcome.CORRECT)


def _count_literals(answer: Answer) -> int:
    """Count the occurrences of propositions in an answer.

    >>> from solvers.syntax.polish import parse_trace
    >>> _count_literals(parse_trace("&a!b;1;{a}"))
    3
    """
    if isinstance(answer, Assignment):
        return len(answer.literals)
    return sum(isinstance(node, str) for step in answer.steps for node in step.nodes)
