"""The predictions format, which is JSON Lines with one record for each formula."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, Required, TypedDict

from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.formula import Formula, Logic
from solvers.specs.large_dimacs import ClauseFile
from solvers.syntax import infix

FORMAT_VERSION = 1
CONJUNCTION_ID = "all"  # the id of the record for the conjunction of all formulas

Line = tuple[int, str]  # a line number, and the JSON text of the record that starts there
EncodedAnswer = str | dict[str, bool] | None  # a trace or an assignment, as JSON holds it


class Status(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"
    ERROR = "error"


class Question(StrEnum):
    """A question other than satisfiability. An answer to it is a counterexample."""

    VALID = "valid"
    EQUIVALENT = "equivalent"


VERDICT_WORDS = {"sat": Status.SAT, "satisfiable": Status.SAT, "unknown": Status.UNKNOWN}
VERDICT_WORDS |= {"unsat": Status.UNSAT, "unsatisfiable": Status.UNSAT}
_REFUTED = {Question.VALID: "invalid", Question.EQUIVALENT: "different"}


@dataclass(frozen=True)
class Malformed:
    """An answer that is neither a trace nor an assignment, kept as it was given."""

    raw: Any
    cause: str


class ClashMember(TypedDict):
    """One of a set of formulas that cannot all hold together."""

    line: int
    name: str | None
    formula: str


class VacuousMember(ClashMember):
    """A formula that means nothing beside the others that it was solved with."""

    reason: Literal["never_triggered", "implied"]


class DimacsFields(TypedDict):
    """Where the clauses of a large DIMACS file are, since a record does not repeat them."""

    path: str | None
    sha256: str


class RecordFields(TypedDict, total=False):
    """A record as JSON holds it. docs/reference/formats.md describes each field."""

    id: Required[Any]
    logic: Required[str]
    formula: Required[str]
    status: Required[Literal["sat", "unsat", "unknown", "error"]]
    answer: Required[EncodedAnswer]
    engine: Required[str | None]
    verified: Required[bool]
    name: str
    question: str
    verdict: str
    stated: str
    opaque: list[str]
    notes: list[str]
    holds: str
    clash: list[ClashMember]
    minimal: bool
    vacuous: list[VacuousMember]
    vacuity_unchecked: list[int]
    solver: str
    candidate: int
    solution: int
    partial: bool
    message: str
    reference: EncodedAnswer
    renaming: dict[str, str]
    dimacs: DimacsFields
    format_version: Required[int]


@dataclass(frozen=True)
class Record:
    """A formula, and what is known of its answer."""

    id: Any
    logic: Logic
    formula: Formula | str  # text if it did not parse, or if `dimacs` has its clauses
    status: Status = Status.UNKNOWN
    answer: Answer | Malformed | None = None
    engine: str | None = None
    verified: bool = False
    solver: str | None = None  # which classical solver
    candidate: int | None = None  # which of the model's beams, counting from one
    solution: int | None = None  # which of a formula's several answers, counting from one
    message: str | None = None
    reference: Answer | None = None
    renaming: Mapping[str, str] | None = None  # from the original's propositions to this variant's
    name: str | None = None
    question: Question | None = None
    stated: Formula | None = None  # what the user wrote, if `formula` is more than that
    opaque: Sequence[str] = ()  # expressions that are free propositions, or call unknown functions
    notes: Sequence[str] = ()  # readings and omissions that may have changed the verdict
    holds: str | None = None  # which of two compared formulas the answer satisfies
    clash: Sequence[Mapping[str, Any]] | None = None  # an unsatisfiable subset, as `ClashMember`s
    minimal: bool | None = None  # whether `clash` was shown to be minimal
    vacuous: Sequence[Mapping[str, Any]] | None = None  # as `VacuousMember`s
    vacuity_unchecked: Sequence[int] | None = None  # the lines that may be vacuous too
    dimacs: ClauseFile | None = None
    partial: bool | None = None  # whether the checker has dropped the answer's needless literals
    is_lenient: bool = False  # whether the strict rule would refuse the answer

    @property
    def formula_text(self) -> str:
        return self.formula if isinstance(self.formula, str) else self.text_of(self.formula)

    def text_of(self, formula: Formula) -> str:
        """Write a formula of this record's logic."""
        return infix.format_formula(formula, infix.dialect_of(self.logic))

    @property
    def is_first(self) -> bool:
        """Tell whether this is a formula's own record, not a variant or a further answer."""
        return self.renaming is None and (self.solution or 1) == 1

    @property
    def reply(self) -> Answer | Malformed | Status | None:
        """Give the answer, or else the bare verdict, if there is one."""
        is_claim = self.answer is None and self.status in (Status.SAT, Status.UNSAT)
        return self.status if is_claim else self.answer

    @property
    def verdict(self) -> str:
        """Give the status in the words of the question, such as `valid` for `unsat`."""
        if self.question and self.status in (Status.SAT, Status.UNSAT):
            return _REFUTED[self.question] if self.status == Status.SAT else self.question.value
        return self.status.value

    def to_json(self) -> str:
        """Write the fields of `RecordFields`, leaving out the optional ones that are None."""
        file = self.dimacs
        values = vars(self) | {
            "formula": self.formula_text,
            "answer": encode_answer(self.answer),
            "verdict": self.question and self.verdict,
            "stated": self.stated and self.text_of(self.stated),
            "opaque": list(self.opaque) or None,
            "notes": list(self.notes) or None,
            "reference": encode_answer(self.reference),
            "dimacs": file and {"path": file.path and str(file.path), "sha256": file.sha256},
            "format_version": FORMAT_VERSION,
        }
        keys, required = RecordFields.__annotations__, RecordFields.__required_keys__
        return json.dumps({k: values[k] for k in keys if k in required or values[k] is not None})


def encode_answer(answer: Answer | Malformed | None) -> Any:
    """Convert an answer to its JSON value. A malformed one stays as it was given."""
    if isinstance(answer, Trace):
        text = infix.format_trace(answer)
        return f"{text};" if text.lower() in VERDICT_WORDS else text  # one step, and no claim
    if isinstance(answer, Assignment):
        return dict(answer.literals)
    return answer.raw if answer else None


def answer_text(encoded: Any) -> str:
    """Format an encoded answer for people to read."""
    if isinstance(encoded, dict):
        pairs = (
            f"{infix.format_name(n)}={int(v) if isinstance(v, bool) else v}"
            for n, v in encoded.items()
        )
        return ", ".join(pairs) or "(any values)"
    return "" if encoded is None else str(encoded)
