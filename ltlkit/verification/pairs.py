"""Judging pairs of a formula and an answer, as `ltlkit.check` does.

Compiled code settles the ordinary pairs. Each of the others becomes a record, and is judged as
`verify` would judge it. Either way the formula is read by itself, whatever the answer says.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ltlkit.records.extraction import MAX_ESCAPED_QUOTES, answer_in
from ltlkit.records.parse import decode_prediction, logic_of, read_formula, with_answer
from ltlkit.records.record import Malformed, Record, Status
from ltlkit.records.spellings import NOT_LITERALS, Rules, read_answer
from ltlkit.verification import ordinary
from ltlkit.verification.judge import NO_ANSWER, Judgement, Outcome, judge, judge_claim
from solvers.compiled.checking import STEPS
from solvers.compiled.results import CORRECT, UNDECIDED, UNSATISFIABLE
from solvers.compiled.rows import Rows
from solvers.compiled.shortest import shortest_answers
from solvers.compiled.text_pairs import NO_FORMULA, NO_TRACE, CheckedPair, check_texts
from solvers.logic.formula import Logic, require_logic
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError
from solvers.syntax.parser import ParsedFormula

MAX_ANSWER_CHARACTERS = 100_000  # The time limit does not cover parsing, so its work is bounded.

Given = tuple[Status | None, Any]  # a claim such as `unsat`, or else the JSON value of an answer

_CORRECT = Judgement(Outcome.CORRECT)
_NOT_LITERALS = Judgement(Outcome.MALFORMED, NOT_LITERALS)
_PAST_THE_LIMIT = Malformed(
    None,
    f"it has over {MAX_ANSWER_CHARACTERS:,} characters or {MAX_ESCAPED_QUOTES} escaped quotes",
)


class _Claim(NamedTuple):
    status: Status
    logic: Logic
    pair: CheckedPair


class BadFormula(InputError):
    """The formula of the pair with this `index` cannot be read."""

    index: int


def read_given(answer: Any, rules: Rules) -> Given:
    """Read an answer in any spelling. One that would take long to parse becomes `Malformed`."""
    if isinstance(answer, str):
        if rules.extract and not (answer := answer_in(answer[-10 * MAX_ANSWER_CHARACTERS :])):
            return Status.UNKNOWN, None
        if len(answer) > MAX_ANSWER_CHARACTERS or answer.count('\\"') > MAX_ESCAPED_QUOTES:
            return None, _PAST_THE_LIMIT
    return read_answer(answer)


def pair_record(parsed: ParsedFormula, given: Given, named: Logic | None, rules: Rules) -> Record:
    """Make the record of a formula with what `read_given` read."""
    claim, raw = given
    if named:
        require_logic(parsed.formula, named)
    logic = logic_of(parsed.formula.is_temporal, raw, named, rules)
    if isinstance(raw, Malformed):
        return Record(None, logic, parsed.formula, answer=raw)
    formula, answer, is_lenient = with_answer(parsed, raw, logic, rules)
    return Record(None, logic, formula, claim or Status.UNKNOWN, answer, is_lenient=is_lenient)


def judge_pairs(
    formulas: Sequence[str],
    answers: Sequence[Given],
    named: Logic | None,
    rules: Rules,
    timeout: float,
) -> list[Judgement]:
    """Judge each answer, or raise `BadFormula` before any slow check has begun."""
    settled: dict[int, Judgement] = {}
    for start in range(0, 0 if named == Logic.LTLF else len(formulas), ordinary.BATCH_SIZE):
        part = slice(start, start + ordinary.BATCH_SIZE)
        found = _settle(formulas[part], answers[part], named, rules)
        settled |= {start + index: judgement for index, judgement in found.items()}
    records = {}
    for index in (index for index in range(len(formulas)) if index not in settled):
        try:
            records[index] = pair_record(
                read_formula(formulas[index], named), answers[index], named, rules
            )
        except InputError as error:
            bad = BadFormula(error.cause, column=error.column)
            bad.index = index
            raise bad from None
    if records:
        with Portfolio(timeout=timeout) as portfolio:
            for index, record in records.items():
                with portfolio.shared_time_limit():
                    settled[index] = judge(record, portfolio)
    return [settled[index] for index in range(len(formulas))]


def _settle(
    formulas: Sequence[str], answers: Sequence[Given], named: Logic | None, rules: Rules
) -> dict[int, Judgement]:
    """Judge the pairs that compiled code can decide, by their index."""
    texts, kinds = list[str](), list[bool]()
    for formula, (_, raw) in zip(formulas, answers, strict=True):
        trace, is_assignment = ordinary.answer_text(raw, formula)
        if named == (Logic.LTL if is_assignment else Logic.PROP):
            trace = ""  # Whether such an answer counts is for `logic_of` to say.
        texts += (ordinary.formula_text(formula), trace)
        kinds.append(is_assignment)
    settled, claims = {}, {}
    for index, pair in enumerate(check_texts(texts)):
        status, is_assignment = pair.status, kinds[index]
        if status == NO_FORMULA or (pair.is_temporal and named == Logic.PROP):
            continue
        if status == NO_TRACE or (pair.is_temporal and is_assignment):
            claim, raw = answers[index]
            logic = logic_of(bool(pair.is_temporal), raw, named, rules)
            if claim in (Status.SAT, Status.UNSAT):
                claims[index] = _Claim(claim, logic, pair)
            elif fault := _fault(raw, logic):
                settled[index] = fault
        elif rules.strict and not pair.has_only_literals:
            settled[index] = _NOT_LITERALS
        elif status == CORRECT:
            settled[index] = _CORRECT
        elif status != UNDECIDED:
            settled[index] = ordinary.refutation(pair.names, pair.numbers, is_assignment)
    return settled | _settle_claims(claims) if claims else settled


def _fault(raw: Any, logic: Logic) -> Judgement | None:
    """Judge an answer that is missing or malformed, which needs no parse of its formula."""
    if raw is None:
        return Judgement(Outcome.UNKNOWN, NO_ANSWER)
    # In an assignment, what is no truth value may yet be the value of a variable.
    decoded = decode_prediction(raw, logic) if isinstance(raw, str) else None
    return Judgement(Outcome.MALFORMED, decoded.cause) if isinstance(decoded, Malformed) else None


def _settle_claims(claims: dict[int, _Claim]) -> dict[int, Judgement]:
    """Judge bare verdicts by solving their formulas."""
    formulas, settled = Rows.of([claim.pair.numbers for claim in claims.values()]), {}
    statuses, traces = shortest_answers(formulas, Logic.LTL, steps=STEPS)
    for place, (index, (claim, logic, pair)) in enumerate(claims.items()):
        if statuses[place] == UNSATISFIABLE:
            settled[index] = judge_claim(claim, None)
        elif statuses[place] != UNDECIDED:
            witness = ordinary.witness(pair.names, traces[place].tolist(), not logic.is_temporal)
            settled[index] = judge_claim(claim, witness)
    return settled
