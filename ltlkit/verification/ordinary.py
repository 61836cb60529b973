"""Bringing ordinary formulas and answers to the compiled checker, and its findings back.

The compiled parser reads infix ASCII text, and an assignment as a loop of one step. What cannot be
written so becomes the empty text, which that parser declines.
"""

import re
from functools import lru_cache
from typing import Any

from ltlkit.records.record import EncodedAnswer
from ltlkit.verification.judge import ALLOWS_COUNTEREXAMPLE, ALLOWS_NOTHING, Judgement, Outcome
from solvers.compiled.rows import LOOP_OPEN, NAME, STEP_END
from solvers.compiled.workspace import MAX_TOKENS
from solvers.logic.operators import ARITY, OPERATORS, Op
from solvers.specs.evidence import may_be_glued, with_splits
from solvers.syntax import infix, polish
from solvers.syntax.dialects import SPOT

BATCH_SIZE = 4096

_SIGNS: dict[object, str] = {True: "", False: "!", "1": "", "0": "!"}
_ARITIES = {text: ARITY[op] for text, op in OPERATORS.items()}
_ARITIES |= dict.fromkeys("abcdefghijklmnopqrstuvwxyz", 0)
_POLISH_ASSIGNMENT = re.compile(r"(?:[a-z][01])*")
_POLISH_TRACE = re.compile(r"((?:[^;{}]+;)*)\{([^{}]+)\}")
# Only such a text can be Polish and mean something else in infix, or nothing.
_POLISH_START = re.compile(r"\s*[!XFG]*(?:[&|<^>URWM01-]|xor)")
_format_name = lru_cache(4096)(infix.format_name)


def formula_text(text: str, answer: Any = None) -> str:
    """Write a formula in infix. It is empty if `answer` might change how the formula is read."""
    if not text.isascii():
        return ""
    if " " not in text.strip() and _POLISH_START.match(text):
        is_polish = answer is None or (type(answer) is str and "cycle" not in answer)
        return (
            _from_polish(text) if is_polish or not text.lstrip("!XFG \t\r\n")[0].isalnum() else ""
        )
    if may_be_glued(text) and with_splits(SPOT, f"{text}\n{answer}").splits:
        return ""
    return text


def answer_text(answer: Any, formula: str) -> tuple[str, bool]:
    """Write an answer as an infix trace, and tell whether it is an assignment."""
    if isinstance(answer, dict):
        # A number may be the value of a variable that a quoted name compares.
        allowed = (bool,) if '"' in formula else (bool, int)
        if not all(type(value) in allowed and value in _SIGNS for value in answer.values()):
            return "", True
        text = _loop([_SIGNS[value] + _format_name(name) for name, value in answer.items()])
        return text if text.isascii() else "", True
    if not isinstance(answer, str) or not answer.isascii():
        return "", False
    if "cycle{" in answer:
        return answer, False
    if _POLISH_ASSIGNMENT.fullmatch(answer):
        names, values = answer[::2], answer[1::2]
        literals = [_SIGNS[value] + name for name, value in zip(names, values, strict=True)]
        return _loop(literals) if len(set(names)) == len(names) else "", True
    if parts := _POLISH_TRACE.fullmatch(answer):
        prefix, loop = parts[1].split(";")[:-1], parts[2].split(";")
        return infix.join_steps(map(_polish_step, prefix), map(_polish_step, loop)), False
    return "", False


def _loop(literals: list[str]) -> str:
    return f"cycle{{{'&'.join(literals) or 1}}}"


def _from_polish(text: str) -> str:
    """Rewrite a Polish formula over single letters in infix, without building the formula."""
    stack: list[str] = []
    try:
        for token in reversed(polish.tokenize(text) if len(text) <= MAX_TOKENS else ()):
            if not (arity := _ARITIES[token]):
                stack.append(token)
            elif arity == 1:
                stack[-1] = f"{token} {stack[-1]}"
            else:
                left = stack.pop()
                stack[-1] = f"({left} {token} {stack[-1]})"
    except LookupError:
        return ""
    return stack[0] if len(stack) == 1 else ""


_polish_step = lru_cache(4096)(_from_polish)


def refutation(names: list[str], lasso: list[int], as_assignment: bool) -> Judgement:
    """Judge a wrong answer, given the compiled checker's counterexample if there is one."""
    if not lasso:
        return Judgement(Outcome.INCORRECT, ALLOWS_NOTHING)
    length, loop_start, *values = lasso
    pairs = list(zip(names, values, strict=False))  # Any further names are a reference's.
    cubes = [{name: bool(value >> step & 1) for name, value in pairs} for step in range(length)]
    example = _encoded(cubes, loop_start, as_assignment)
    return Judgement(Outcome.INCORRECT, ALLOWS_COUNTEREXAMPLE, example)


def witness(names: list[str], trace: list[int], as_assignment: bool) -> EncodedAnswer:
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
