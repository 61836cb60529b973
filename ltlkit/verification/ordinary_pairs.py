"""The judge's quick way, which hands ordinary pairs to compiled code as they are written.

A pair is ordinary if it is ASCII, in infix or Polish notation, without comparisons, and on infinite
traces or assignments. Any pair that is left unsettled here is read into a record and judged then.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ltlkit.records.parse import Notation, Pair, decode_prediction, logic_of
from ltlkit.records.record import EncodedAnswer, Malformed, Status
from ltlkit.records.spellings import TOO_WIDE, Rules
from ltlkit.verification.judgements import (
    ALLOWS_COUNTEREXAMPLE,
    ALLOWS_NOTHING,
    NO_ANSWER,
    Cell,
    Judgement,
    Outcome,
    judge_claim,
)
from solvers.compiled.checking import NOT_ONLY_LITERALS, SAME, STEPS
from solvers.compiled.results import CORRECT, EMPTY, REFUTED, UNDECIDED, UNSATISFIABLE
from solvers.compiled.rows import LOOP_OPEN, NAME, STEP_END, Rows
from solvers.compiled.shortest import shortest_answers
from solvers.compiled.text_pairs import (
    DECLINED,
    INFIX,
    NO_TRACE,
    POLISH,
    POLISH_ASSIGNMENT,
    POLISH_OR_INFIX,
    Facts,
    check_texts,
)
from solvers.logic.formula import Logic
from solvers.logic.operators import Op
from solvers.logic.step_forms import StepForm
from solvers.specs.evidence import may_be_glued, with_splits
from solvers.syntax import infix
from solvers.syntax.dialects import SPOT

# A member of an enum takes as long to look up as a small pair takes to parse.
_LTL, _LTLF, _PROP, _UNSAT = Logic.LTL, Logic.LTLF, Logic.PROP, Status.UNSAT
_ALL_POLISH = Notation.POLISH
_MARKS = {Notation.EITHER: POLISH_OR_INFIX, Notation.INFIX: INFIX, Notation.POLISH: POLISH}
_SIGNS: dict[object, str] = {True: "", False: "!"}
_POLISH_ASSIGNMENT = re.compile(r"(?:[a-z][01])*")
_format_name = lru_cache(4096)(infix.format_name)

# A bare verdict, the logic and the cell of its formula, and that formula's names and tokens.
_Claim = tuple[Status, Logic, Cell, Sequence[str], Sequence[int]]


def settle(pairs: Sequence[Pair], rules: Rules, first: int = 0) -> dict[int, Judgement]:
    """Judge the pairs that compiled code can decide, by their index, counted from `first`."""
    texts, kinds = zip(*[_text(pair, rules) for pair in pairs], strict=True)
    settled: dict[int, Judgement] = {}
    claims: dict[int, _Claim] = {}
    widest = rules.widest_form
    found = zip(pairs, kinds, check_texts(texts), strict=True)
    for index, (pair, is_assignment, (facts, names, numbers)) in enumerate(found, first):
        status, is_temporal = facts[0], facts[1]
        if is_temporal and pair.logic is _PROP:
            continue
        if status == NO_TRACE or (status > UNDECIDED and is_temporal and is_assignment):
            logic, cell = logic_of(bool(is_temporal), pair, rules), (facts[2], facts[3])
            if pair.answer is None and pair.claim in (Status.SAT, Status.UNSAT):
                claims[index] = pair.claim, logic, cell, names, numbers
            elif fault := _fault(pair, logic):
                settled[index] = fault._replace(cell=cell)
        elif judgement := _judgement(facts, widest):
            if judgement.reason == ALLOWS_COUNTEREXAMPLE:
                example = _counterexample(names, numbers, is_assignment)
                judgement = Judgement(Outcome.INCORRECT, judgement.reason, example, judgement.cell)
            settled[index] = judgement
    return settled | _settle_claims(claims) if claims else settled


def _text(pair: Pair, rules: Rules) -> tuple[str, bool]:
    """Give a pair's lines for `check_texts`, and tell whether its answer is an assignment."""
    formula, claim, answer, logic, reference, notation, _ = pair
    if type(formula) is not str or logic is _LTLF:
        return DECLINED, False
    mark = _MARKS[notation]
    if mark == POLISH_OR_INFIX and " " in (formula := formula.strip()):
        mark = INFIX
    if mark != POLISH and may_be_glued(formula):
        if mark == POLISH_OR_INFIX:  # As infix, it is for the plain parser.
            mark = POLISH
        elif with_splits(SPOT, formula if rules.strict else f"{formula}\n{answer}").splits:
            return DECLINED, False
    trace, is_assignment = _answer_text(answer, formula)
    if not trace:
        is_assignment = logic is _PROP
        if logic is None and reference is not None:  # The reference may then decide the logic.
            return DECLINED, False
    elif (
        logic is (_LTL if is_assignment else _PROP)
        or claim is _UNSAT
        or (notation is _ALL_POLISH and trace[0] == INFIX)
    ):
        return DECLINED, False
    other = ""
    if reference is not None:
        other, is_alike = _answer_text(reference, formula)
        if not other or is_alike != is_assignment:
            return DECLINED, False
    text = f"{mark}{formula}\n{trace}\n{other}\n"
    return text if text.isascii() and text.count("\n") == 3 else DECLINED, is_assignment


def _answer_text(answer: Any, formula: str) -> tuple[str, bool]:
    """Give an ordinary answer's line, or else none, and tell whether it is an assignment."""
    if type(answer) is str:
        if "cycle{" in answer:
            return INFIX + answer, False
        if answer.endswith("}") and "cycle" not in answer:
            return POLISH + answer, False
        if _POLISH_ASSIGNMENT.fullmatch(answer) and 2 * len(set(answer[::2])) == len(answer):
            return POLISH_ASSIGNMENT + answer, True
    elif type(answer) is dict:
        # A number may be the value of a variable that a quoted name speaks of.
        allowed = (bool,) if '"' in formula else (bool, int)
        literals = [
            _SIGNS[value] + _format_name(name)
            for name, value in answer.items()
            if type(value) in allowed and value in _SIGNS
        ]
        if len(literals) == len(answer):
            return f"{INFIX}cycle{{{'&'.join(literals) or 1}}}", True
    return "", False


@lru_cache(1 << 16)
def _judgement(found: tuple[int, ...], widest: StepForm) -> Judgement | None:
    """Judge a well-formed answer, but for its counterexample, or give None to leave it open."""
    facts = Facts(*found)
    cell = facts.names, facts.size
    if facts.status >= UNDECIDED and facts.form > widest:
        return Judgement(Outcome.MALFORMED, TOO_WIDE[widest], cell=cell)
    if facts.status in (REFUTED, EMPTY):
        reason = ALLOWS_COUNTEREXAMPLE if facts.status == REFUTED else ALLOWS_NOTHING
        return Judgement(Outcome.INCORRECT, reason, cell=cell)
    if facts.status != CORRECT or facts.match == NOT_ONLY_LITERALS:
        return None
    has_reference = facts.reference_literals >= 0
    return Judgement(
        Outcome.EXACT if facts.match == SAME else Outcome.CORRECT,
        cell=cell,
        literals=(facts.literals, facts.reference_literals) if has_reference else None,
        is_lenient=facts.form > StepForm.LITERALS,
    )


def _fault(pair: Pair, logic: Logic) -> Judgement | None:
    """Judge an answer that is missing or malformed, which needs no parse of its formula."""
    if pair.answer is None:
        return Judgement(Outcome.UNKNOWN, NO_ANSWER)
    if not isinstance(pair.answer, str):  # What is no truth value may be the value of a variable.
        return None
    decoded = decode_prediction(pair.answer, logic, pair.notation)
    return Judgement(Outcome.MALFORMED, decoded.cause) if isinstance(decoded, Malformed) else None


def _settle_claims(claims: dict[int, _Claim]) -> dict[int, Judgement]:
    """Judge bare verdicts by solving their formulas."""
    formulas, settled = Rows.of([claim[-1] for claim in claims.values()]), {}
    statuses, traces = shortest_answers(formulas, Logic.LTL, steps=STEPS)
    for place, (index, (claim, logic, cell, names, _)) in enumerate(claims.items()):
        if statuses[place] != UNDECIDED:
            witness = None
            if statuses[place] != UNSATISFIABLE:
                witness = _witness(names, traces[place].tolist(), not logic.is_temporal)
            settled[index] = judge_claim(claim, witness)._replace(cell=cell)
    return settled


def _counterexample(
    names: Sequence[str], lasso: Sequence[int], as_assignment: bool
) -> EncodedAnswer:
    """Convert the compiled checker's counterexample to the JSON value that a record holds."""
    length, loop_start, *values = lasso
    pairs = list(zip(names, values, strict=True))
    cubes = [{name: bool(value >> step & 1) for name, value in pairs} for step in range(length)]
    return _encoded(cubes, loop_start, as_assignment)


def _witness(names: Sequence[str], trace: list[int], as_assignment: bool) -> EncodedAnswer:
    """Convert the tokens of a trace of literals to the JSON value that a record holds."""
    cubes, value, loop_start = [dict[str, bool]()], True, 0
    for token in trace:
        if token >= NAME:
            cubes[-1][names[token - NAME]] = value
        elif token == LOOP_OPEN:
            loop_start = len(cubes) - 1
        elif token == STEP_END:
            cubes.append({})
        value = token != Op.NOT
    return _encoded(cubes, loop_start, as_assignment)


def _encoded(cubes: list[dict[str, bool]], loop_start: int, as_assignment: bool) -> EncodedAnswer:
    if as_assignment:
        return cubes[0]
    steps = [
        " & ".join([_SIGNS[value] + _format_name(name) for name, value in cube.items()]) or "1"
        for cube in cubes
    ]
    return infix.join_steps(steps[:loop_start], steps[loop_start:])
