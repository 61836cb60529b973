"""Judging pairs of a formula and an answer, as `ltlkit.check` does.

Compiled code settles the ordinary pairs. Each of the others becomes a record, and is judged as
`verify` would judge it. Either way the formula is read by itself, whatever the answer says.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ltlkit.records.parse import decode_prediction, logic_of, read_formula, with_answer
from ltlkit.records.record import Malformed, Record, Status
from ltlkit.records.spellings import NOT_LITERALS, Rules, read_answer
from ltlkit.verification import ordinary
from ltlkit.verification.judge import NO_ANSWER, Judgement, Outcome, judge, judge_claim
from solvers.compiled.checking import STEPS, check_traces
from solvers.compiled.results import CORRECT, UNDECIDED, UNSATISFIABLE
from solvers.compiled.shortest import shortest_answers
from solvers.logic.formula import Logic, require_logic
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError
from solvers.syntax.parser import ParsedFormula

MAX_ANSWER_CHARACTERS = 100_000  # The time limit does not cover parsing, so its work is bounded.

Given = tuple[Status | None, Any]  # a claim such as `unsat`, or else the JSON value of an answer

_CORRECT = Judgement(Outcome.CORRECT)
_NOT_LITERALS = Judgement(Outcome.MALFORMED, NOT_LITERALS)
_TOO_LONG = Malformed(None, f"it is longer than the limit of {MAX_ANSWER_CHARACTERS:,} characters")


class BadFormula(InputError):
    """The formula of the pair with this `index` cannot be read."""

    index: int


def read_given(answer: Any, rules: Rules) -> Given:
    """Read an answer in any spelling. One that is too long to be parsed becomes `Malformed`."""
    if rules.extract and isinstance(answer, str):
        answer = answer[-10 * MAX_ANSWER_CHARACTERS :]
    elif isinstance(answer, str) and len(answer) > MAX_ANSWER_CHARACTERS:
        return None, _TOO_LONG
    claim, raw = read_answer(answer, rules.extract)
    return claim, _TOO_LONG if isinstance(raw, str) and len(raw) > MAX_ANSWER_CHARACTERS else raw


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
    for start in range(0, len(formulas), ordinary.BATCH_SIZE):
        part = slice(start, start + ordinary.BATCH_SIZE)
        found = _settle(formulas[part], answers[part], named, rules)
        settled |= {start + index: judgement for index, judgement in found.items()}
    records = {}
    for index in (index for index in range(len(formulas)) if index not in settled):
        try:
            records[index] = pair_record(
                read_formula(formulas[index]), answers[index], named, rules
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
    batch, settled = ordinary.Groups(texts, 2), {}
    is_fit = batch.parsed.is_read & ~(batch.parsed.is_temporal & np.array(kinds))
    if len(rows := is_fit.nonzero()[0]):
        traces = batch.part(rows, 1)
        statuses, examples = check_traces(batch.part(rows, 0), traces)
        beyond = ordinary.has_other_than_literals(traces).tolist()
        for place, (row, status) in enumerate(zip(rows.tolist(), statuses.tolist(), strict=True)):
            if rules.strict and beyond[place]:
                settled[row] = _NOT_LITERALS
            elif status == CORRECT:
                settled[row] = _CORRECT
            elif status != UNDECIDED:
                settled[row] = batch.refutation(row, examples[place], kinds[row])
    if len(rows) < len(formulas):
        rest = (~is_fit).nonzero()[0].tolist()
        found = _settle_others(
            [texts[2 * i] for i in rest], [answers[i] for i in rest], named, rules
        )
        settled |= {rest[index]: judgement for index, judgement in found.items()}
    return settled


def _settle_others(
    formulas: list[str], answers: Sequence[Given], named: Logic | None, rules: Rules
) -> dict[int, Judgement]:
    """Judge the bare verdicts, and the missing or malformed answers, of ordinary formulas."""
    batch, settled, claims = ordinary.Groups(formulas, 1), {}, {}
    is_temporal = batch.parsed.is_temporal.tolist()
    for row in batch.parsed.is_read.nonzero()[0].tolist():
        claim, raw = answers[row]
        if is_temporal[row] and named == Logic.PROP:
            continue
        logic = logic_of(is_temporal[row], raw, named, rules)
        if claim in (Status.SAT, Status.UNSAT):
            claims[row] = claim, logic
        elif raw is None:
            settled[row] = Judgement(Outcome.UNKNOWN, NO_ANSWER)
        elif isinstance(raw, str) and isinstance(bad := decode_prediction(raw, logic), Malformed):
            settled[row] = Judgement(Outcome.MALFORMED, bad.cause)
    if claims:
        asked = batch.part(np.array(list(claims)), 0)
        statuses, traces = shortest_answers(asked, Logic.LTL, steps=STEPS)
        for place, (row, (claim, logic)) in enumerate(claims.items()):
            if statuses[place] == UNSATISFIABLE:
                settled[row] = judge_claim(claim, None)
            elif statuses[place] != UNDECIDED:
                witness = batch.witness(row, traces[place], not logic.is_temporal)
                settled[row] = judge_claim(claim, witness)
    return settled
