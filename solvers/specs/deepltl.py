"""Reading DeepLTL's data files, in which each problem's line is followed by its answer's.

The format is from Hahn et al., "Teaching Temporal Logics to Neural Networks" (ICLR 2021).
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Protocol

from solvers import builtin
from solvers.logic.formula import Logic, require_logic
from solvers.support.budget import QUICK_STEPS, Budget, Undecided
from solvers.support.errors import InputError, parses
from solvers.support.files import content_lines
from solvers.syntax import polish
from solvers.syntax.lexer import QUOTED

# These marks stand in place of the answer of a problem that has none.
MARKS = UNSATISFIABLE, TIMED_OUT = "{0}", "-"

_ASSIGNMENT = re.compile(r"(?:[a-z][01])+")
_QUOTED_OR_COMMENT = re.compile(rf"{QUOTED}|(#.*|\s+)")


class LinePair(NamedTuple):
    """A problem and its answer, not yet parsed, with their line numbers."""

    line: int
    problem: str
    answer_line: int
    answer: str | None  # None if the line is blank or missing


class AnswerFormat(Protocol):
    """What the reader needs to know about the answers of a task."""

    def normalize_answer(self, text: str) -> str:
        """Write the line as we would, or raise `InputError` if it is malformed."""

    def is_correct(self, problem: str, answer: str) -> bool:
        """Tell whether `answer`, which may be any text, is shown to be correct."""


@dataclass(frozen=True)
class PolishFormat:
    """The format of one logic's formulas and answers, in Polish notation."""

    logic: Logic

    def normalize_problem(self, text: str) -> str:
        formula = polish.parse_formula(text)
        require_logic(formula, self.logic)
        return polish.format_formula(formula)

    def normalize_answer(self, text: str) -> str:
        return polish.format_answer(polish.parse_answer(text, self.logic))

    def is_correct(self, problem: str, answer: str) -> bool:
        """Tell whether a quick check shows `answer` to be correct."""
        with suppress(InputError, Undecided):
            formula, parsed = polish.parse_formula(problem), polish.parse_answer(answer, self.logic)
            return builtin.check(formula, parsed, Budget(QUICK_STEPS)).correct
        return False


def task_of_answer(line: str) -> str | None:
    """Return the name of the task whose answers look like this line, or None for a formula.

    No Polish formula looks like an answer, which is how the reader tells a stray blank line from
    the empty assignment of a tautology. The marks for "no answer" fit any task, and give "".
    """
    shape = _QUOTED_OR_COMMENT.sub(lambda match: "" if match[1] else "a", line)
    if shape in MARKS:
        return ""
    if shape.endswith(";") and "{" not in shape:
        return "ltlf"
    if "{" in shape or ";" in shape:
        return "ltl"
    return "prop" if _ASSIGNMENT.fullmatch(shape) else None


def detect_logic(lines: list[str]) -> Logic | None:
    """Let the first lines vote on the logic, or give None if they show no answers."""
    texts = [text for _, text in islice(content_lines(lines), 1000)]
    votes = Counter(filter(None, map(task_of_answer, texts)))
    return Logic(votes.most_common(1)[0][0]) if votes else None


def entries(lines: list[str], is_tree: bool = True) -> Iterator[LinePair]:
    """Pair each problem with its answer, so that one bad or missing line spoils only its pair.

    Unless the problems are formulas (`is_tree`), the lines are simply taken two at a time.
    """
    content = list(content_lines(lines))
    index = 0
    while index < len(content):
        (number, problem), following = content[index], content[index + 1 : index + 3]
        # The next line is the answer if it looks like one, or stands where only an answer can.
        is_answer = bool(following) and (
            not is_tree
            or task_of_answer(following[0][1]) is not None
            or (
                following[0][0] == number + 1
                and not parses(polish.parse_formula, following[0][1])
                and (len(following) == 1 or task_of_answer(following[1][1]) is None)
            )
        )
        yield LinePair(number, problem, *(following[0] if is_answer else (number + 1, None)))
        index += 1 + is_answer


def read_answer(pair: LinePair, task: AnswerFormat, path: object) -> str:
    """Return the pair's answer in normal form, or its mark for having none."""
    try:
        if pair.answer is None:
            # Only the empty assignment is an empty line, so its formula must be a tautology.
            if not task.is_correct(pair.problem, ""):
                raise InputError(f"the answer to line {pair.line} is missing")
            return ""
        if task_of_answer(pair.answer) == "":
            return polish.join(polish.tokenize(pair.answer))
        return task.normalize_answer(pair.answer)
    except InputError as error:
        raise error.at(path, pair.answer_line) from None
