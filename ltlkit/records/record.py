"""The predictions format: JSON Lines, one record per formula."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.formula import Formula, Logic
from solvers.syntax import infix

FORMAT_VERSION = 1
TOGETHER = "all"  # the id of the record for all formulas at once

Line = tuple[int, str]  # its number, and a record in JSON


class Status(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"
    ERROR = "error"


class Question(StrEnum):
    """What was asked, if not whether the formula is satisfiable. An answer then refutes it."""

    VALID = "valid"
    EQUIVALENT = "equivalent"


_REFUTED = {Question.VALID: "invalid", Question.EQUIVALENT: "different"}


@dataclass(frozen=True)
class Malformed:
    """An answer that is not a trace or an assignment, as it came."""

    raw: Any
    cause: str


@dataclass(frozen=True)
class Record:
    id: Any
    logic: Logic
    formula: Formula | str  # text only in an error record, where it did not parse
    status: Status = Status.UNKNOWN
    answer: Answer | Malformed | None = None
    engine: str | None = None
    verified: bool = False
    solver: str | None = None  # which classical solver
    candidate: int | None = None  # which of the model's beams, counting from one
    solution: int | None = None  # which of a formula's several answers, likewise
    message: str | None = None
    reference: Answer | None = None
    renaming: Mapping[str, str] | None = None
    name: str | None = None
    question: Question | None = None
    stated: Formula | None = None  # what the user wrote, if `formula` is more than that
    opaque: Sequence[str] = ()  # expressions that were taken as free propositions
    holds: str | None = None  # which of two compared formulas the answer satisfies
    clash: Sequence[Mapping[str, Any]] | None = None
    minimal: bool | None = None  # whether `clash` was shown to be
    written: Mapping[str, Any] = field(default_factory=dict)  # the fields, if it was read

    @property
    def formula_text(self) -> str:
        return self.formula if isinstance(self.formula, str) else infix.format_formula(self.formula)

    @property
    def is_first(self) -> bool:
        """Whether this is a formula's own record: not a renamed variant, nor a further answer."""
        return self.renaming is None and (self.solution or 1) == 1

    @property
    def verdict(self) -> str:
        """The status, in the words of the question."""
        if self.question and self.status in (Status.SAT, Status.UNSAT):
            return _REFUTED[self.question] if self.status == Status.SAT else self.question.value
        return self.status.value

    def to_json(self) -> str:
        always = {
            "id": self.id,
            "logic": self.logic,
            "formula": self.formula_text,
            "status": self.status,
            "answer": encode_answer(self.answer),
            "engine": self.engine,
            "verified": self.verified,
        }
        when_known = {
            "name": self.name,
            "question": self.question,
            "verdict": self.question and self.verdict,
            "stated": self.stated and infix.format_formula(self.stated),
            "opaque": list(self.opaque) or None,
            "holds": self.holds,
            "clash": self.clash,
            "minimal": self.minimal,
            "solver": self.solver,
            "candidate": self.candidate,
            "solution": self.solution,
            "message": self.message,
            "reference": encode_answer(self.reference),
            "renaming": self.renaming,
            "format_version": FORMAT_VERSION,
        }
        return json.dumps(always | {k: v for k, v in when_known.items() if v is not None})


def encode_answer(answer: Answer | Malformed | None) -> Any:
    if isinstance(answer, Trace):
        return infix.format_trace(answer)
    if isinstance(answer, Assignment):
        return dict(answer.literals)
    return answer.raw if answer else None


def answer_text(encoded: Any) -> str:
    """An answer for people, from its form in a record."""
    if isinstance(encoded, dict):
        pairs = (
            f"{infix.format_name(n)}={int(v) if isinstance(v, bool) else v}"
            for n, v in encoded.items()
        )
        return ", ".join(pairs) or "(any values)"
    return "" if encoded is None else str(encoded)
