"""Solving formulas with a model, a classical solver, or both. Only a checked answer is `sat`."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from data_gen.symbols import MAX_SYMBOLS
from ltlkit.config.metadata import MAX_LOOPED_TOKENS, Decoding
from ltlkit.metrics.alpha_covariance import renamings
from ltlkit.records.parse import decode_answer
from ltlkit.records.record import Malformed, Record, Status
from solvers.backends.race import Member
from solvers.logic.answers import Answer
from solvers.logic.formula import Formula
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.support.errors import InputError, LtlkitError
from solvers.syntax import polish

if TYPE_CHECKING:
    from ltlkit.models.base import Model

_TOKENS_PER_BATCH = 1 << 17  # results come out, and survive an interrupt, a batch at a time
# In `auto`, a larger formula meets the model only in the race, where the time limit can stop it.
_LARGEST_BATCHED = 2000
_MODEL_DELAY = 2.0  # seconds in the race; torch takes about as long to load


class Engine(StrEnum):
    AUTO = "auto"
    MODEL = "model"
    CLASSICAL = "classical"


@dataclass(frozen=True)
class Solver:
    portfolio: Portfolio
    engine: Engine
    model: "Model | None" = None
    decoding: Decoding = Decoding()
    renamings: int = 0
    run: Path | None = None  # of the model, for a helper to load
    device: str = "auto"

    def solve(self, blanks: Iterable[Record]) -> Iterator[Record]:
        """Each record with its answer, in order, and followed by its renamed variants."""
        for batch in batches(self._with_variants(blanks)):
            candidates = self._ask_model(batch)
            for index, record in enumerate(batch):
                if isinstance(record.formula, str):
                    yield record
                elif self.engine == Engine.MODEL:
                    yield self._top_beam(record, record.formula, candidates[index])
                else:
                    with self.portfolio.one_limit():
                        record = self._any_answer(record, record.formula, candidates.get(index))
                    yield record

    def restored(self, blank: Record, fields: Mapping[str, Any]) -> Record:
        """A stored record of this formula. Its answer is checked again."""
        if not isinstance(formula := blank.formula, Formula):
            return blank
        if renaming := fields.get("renaming"):
            formula = formula.renamed(renaming)
            blank = Record(blank.id, blank.logic, formula, renaming=renaming)
        keys = ("engine", "solver", "candidate", "solution", "message")
        record = replace(blank, **{key: fields[key] for key in keys if key in fields})
        try:
            answer = decode_answer(fields["answer"], blank.logic)
        except InputError as error:
            return replace(record, answer=Malformed(fields["answer"], error.cause))
        if fields["status"] != Status.SAT:
            return replace(record, answer=answer, status=Status(fields["status"]))
        return self.checked(record, formula, answer) if answer else record

    def _with_variants(self, blanks: Iterable[Record]) -> Iterator[Record]:
        for blank in blanks:
            yield blank
            formula = blank.formula
            if not (self.model and self.renamings and isinstance(formula, Formula)):
                continue
            if 0 < len(formula.names) <= MAX_SYMBOLS:
                text, symbols = polish.format_formula(formula), self.model.metadata.symbols
                for renaming in renamings(formula.names, text, symbols, self.renamings):
                    yield Record(
                        blank.id, blank.logic, formula.renamed(renaming), renaming=renaming
                    )

    def _ask_model(self, batch: list[Record]) -> dict[int, list[str] | LtlkitError]:
        """By index in the batch: the model's candidates, or why it cannot read the formula."""
        if self.model is None:
            return {}
        largest = _LARGEST_BATCHED if self.engine == Engine.AUTO else math.inf
        formulas = {
            index: record.formula
            for index, record in enumerate(batch)
            if isinstance(record.formula, Formula) and record.formula.size <= largest
        }
        candidates = self.model.propose(list(formulas.values()), self.decoding)
        return dict(zip(formulas, candidates, strict=True))

    def _top_beam(
        self, record: Record, formula: Formula, candidates: list[str] | LtlkitError
    ) -> Record:
        if isinstance(candidates, LtlkitError):
            message = f"formula {record.id}: {candidates}"
            return replace(record, engine="model", status=Status.ERROR, message=message)
        return self._candidate(record, formula, candidates[0])

    def _candidate(self, record: Record, formula: Formula, text: str) -> Record:
        record = replace(record, engine="model")
        try:
            answer = polish.parse_answer(text, record.logic)
        except InputError as error:
            malformed = Malformed(text, error.cause)
            return replace(record, answer=malformed, message=f"malformed answer: {error.cause}")
        return self.checked(record, formula, answer)

    def _any_answer(
        self, record: Record, formula: Formula, candidates: list[str] | LtlkitError | None
    ) -> Record:
        for rank, text in enumerate(candidates if isinstance(candidates, list) else [], start=1):
            attempt = self._candidate(record, formula, text)
            if attempt.verified:
                return replace(attempt, candidate=rank)
        record = replace(record, engine="classical")
        rivals = []
        if self.run and candidates is None and formula.size <= MAX_LOOPED_TOKENS:
            arguments = (formula, self.run, self.decoding, self.device)
            rivals.append(
                Member("model", "ltlkit.solving.model_backend", "solve", arguments, _MODEL_DELAY)
            )
        try:
            solution = self.portfolio.solve(formula, record.logic, rivals)
        except Undecided as reason:
            return replace(record, message=str(reason))
        if solution.solver == "model":
            record = replace(record, engine="model")
        else:
            record = replace(record, solver=solution.solver)
        if solution.answer is None:
            return replace(record, status=Status.UNSAT)
        return self.checked(record, formula, solution.answer)

    def checked(self, record: Record, formula: Formula, answer: Answer) -> Record:
        record = replace(record, answer=answer)
        try:
            correct = self.portfolio.check(formula, answer).correct
        except Undecided as reason:
            return replace(record, message=f"answer not checked: {reason}")
        if not correct:
            return replace(record, message="wrong answer")
        return replace(record, status=Status.SAT, verified=True)


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, tokens = [], 0
    for record in records:
        batch.append(record)
        tokens += record.formula.size if isinstance(record.formula, Formula) else 1
        if tokens >= _TOKENS_PER_BATCH:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch
