"""The reader of what a SAT solver prints: its verdict, and a model as a list of literals.

It takes the `s` and `v` lines of the SAT competitions, and the result files of MiniSat and Glucose,
which have the same content without those letters. Any other line belongs to the solver's log.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from solvers.support.errors import InputError

_VERDICTS = {
    **dict.fromkeys(("sat", "satisfiable", "cnf 1"), True),
    **dict.fromkeys(("unsat", "unsatisfiable", "cnf 0"), False),
    **dict.fromkeys(("unknown", "indet", "indeterminate", "timeout", "cnf -1"), None),
}
_VERDICT = re.compile(rf"\s*(?:s\s+)?({'|'.join(_VERDICTS)})(?:\s+[0-9]+)*\s*", re.IGNORECASE)
_V_LINE = re.compile(r"\s*[vV](?:\s++(?!=)|$)")
_LITERALS = re.compile(r"\s*+(?:[-+]?[0-9]{1,18}+(?:\s++|$))*+")
_LIST_MARKS = str.maketrans("[],", "   ")  # Python prints PySAT's models with these.


class SolverResult(NamedTuple):
    """A verdict and its line. `model` maps variables to values, if the solver printed one."""

    line: int
    is_satisfiable: bool | None
    model: dict[int, bool] | None = None


def parse_results(lines: Sequence[str]) -> list[SolverResult]:
    """Return each model in the output, or else its verdict, or nothing if it is no such output.

    An `UNSATISFIABLE` after models ends an enumeration, and is no claim about the formula.

    >>> parse_results(["c a log", "s SATISFIABLE", "v 1 -2", "v 3 0"])
    [SolverResult(line=3, is_satisfiable=True, model={1: True, 2: False, 3: True})]
    """
    texts = [line.partition("#")[0] for line in lines]
    verdicts = [
        SolverResult(number, _VERDICTS[found[1].lower()])
        for number, text in enumerate(texts, start=1)
        if (found := _VERDICT.fullmatch(text))
    ]
    models = list(_models(texts))
    if not models and len({verdict.is_satisfiable for verdict in verdicts}) > 1:
        raise InputError("has several verdicts that differ, and no model", line=verdicts[-1].line)
    if models and verdicts and verdicts[0].is_satisfiable is False:
        raise InputError("has a model, but the verdict is unsatisfiable", line=verdicts[0].line)
    return models or verdicts[:1]


def _models(texts: Sequence[str]) -> Iterator[SolverResult]:
    """Yield the models on the `v` lines, or if there are none, on the lines of bare numbers."""
    has_v_lines = any(map(_V_LINE.match, texts))
    model: dict[int, bool] = {}
    first_line = 0
    for number, text in enumerate(texts, start=1):
        mark = _V_LINE.match(text)
        words = (listed := text[mark.end() if mark else 0 :].translate(_LIST_MARKS)).split()
        if first_line and _VERDICT.fullmatch(text):
            yield SolverResult(first_line, True, model)
            model, first_line = {}, 0
        if not mark and (has_v_lines or not all(map(_LITERALS.fullmatch, words[:2]))):
            continue
        if not _LITERALS.fullmatch(listed):
            word = next(word for word in words if not _LITERALS.fullmatch(word))
            raise InputError(f"expected a literal such as 3 or -3, not {word[:40]!r}", line=number)
        for literal in map(int, words):
            first_line = first_line or number
            if not literal:
                yield SolverResult(first_line, True, model)
                model, first_line = {}, 0
            elif model.setdefault(abs(literal), literal > 0) != (literal > 0):
                raise InputError(f"variable {abs(literal)} is both true and false", line=number)
    if first_line:
        yield SolverResult(first_line, True, model)
