"""The solver finds an answer for each pending record, and has every answer checked.

Answers come from a model, from the portfolio of classical solvers (`solvers/portfolio.py`), or from
both. Only `Solver.checked` marks a formula's record `sat`, and it asks the checker first.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from data_gen.symbols import MAX_SYMBOLS
from data_gen.tokenizers import POLISH
from ltlkit.config.metadata import QUICK_ITERATIONS, Decoding
from ltlkit.metrics.alpha_covariance import renamings
from ltlkit.models.proposer import Candidates, OutOfTime, Proposer
from ltlkit.records.parse import decode_answer
from ltlkit.records.record import Malformed, Record, Status
from ltlkit.runtime.memory import WHEN_ANSWERING, explain_out_of_memory
from ltlkit.solving.options import Engine, SolveOptions
from solvers.backends.race import Member
from solvers.logic.answers import Answer
from solvers.logic.formula import Formula
from solvers.logic.theory import ArithmeticFormula, abstraction
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.support.errors import InputError, LtlkitError
from solvers.syntax import polish

WRONG_ANSWER = "wrong answer"

_TOKENS_PER_BATCH = 1 << 17  # A transformer's answers come out a batch at a time.
# In `auto`, a larger formula meets the model only in the race, where the time limit can stop it.
_LARGEST_BATCHED = 2000
_LARGEST_RACED = 20_000
_MODEL_DELAY = 2.0  # The model joins the race after these seconds, since it takes a core.
_NO_PAST = "no model knows the past operators; --engine classical does"
_MODEL_BACKEND = "ltlkit.solving.model_backend"


@dataclass(frozen=True)
class Solver:
    """A solver asks `model` first, if one is loaded, and then the classical solvers.

    `run` is the model's folder. If the model has not seen a formula, a worker process loads it from
    there and races against the classical solvers.
    """

    portfolio: Portfolio
    options: SolveOptions
    run: Path | None
    model: Proposer | None = None

    def solve(self, pending: Iterable[Record]) -> Iterator[Record]:
        """Yield each record with its answer, in order, followed by its renamed variants."""
        for batch in batches(self._with_variants(pending)):
            for record, proposed in zip(batch, self._ask_model(batch), strict=True):
                if isinstance(formula := record.formula, str):
                    yield record
                elif self.options.engine != Engine.MODEL:
                    with self.portfolio.shared_time_limit():
                        record = self._any_answer(record, formula, proposed)
                    yield record
                elif isinstance(proposed, OutOfTime):
                    yield replace(record, engine="model", message=str(proposed))
                elif not isinstance(proposed, list):
                    message = f"formula {record.id}: {proposed}"
                    yield replace(record, engine="model", status=Status.ERROR, message=message)
                else:  # The model's first candidate counts, whether it is right or wrong.
                    yield self.checked_candidate(record, formula, proposed[0])

    def checked(self, record: Record, formula: Formula, answer: Answer) -> Record:
        """Give the record this answer, and mark it `sat` only if the checker accepts the answer."""
        # A record's formula has its expressions in quotes, where `verify` takes them as names.
        # So an answer has to be correct for those, and is kept only once its values are tested.
        try:
            is_correct = self.portfolio.check(abstraction(formula), answer).correct
            if is_correct and self.portfolio.is_real(formula, answer):
                return replace(record, answer=answer, status=Status.SAT, verified=True)
        except Undecided as reason:
            kept = None if isinstance(formula, ArithmeticFormula) else answer
            return replace(record, answer=kept, message=f"answer not checked: {reason}")
        return replace(record, answer=answer, message=WRONG_ANSWER)

    def restored(self, pending: Record, fields: Mapping[str, Any]) -> Record:
        """Complete a pending record from its fields in a journal, and check its answer again."""
        if not isinstance(formula := pending.formula, Formula):
            return pending
        if isinstance(formula, ArithmeticFormula) and fields["formula"] != pending.formula_text:
            return next(self.solve([pending]))  # Stored lemmas are not trusted.
        if renaming := fields.get("renaming"):
            formula = formula.renamed(renaming)
            pending = Record(pending.id, pending.logic, formula, renaming=renaming)
        keys = ("engine", "solver", "candidate", "solution", "partial", "message")
        record = replace(pending, **{key: fields[key] for key in keys if key in fields})
        try:
            answer = decode_answer(fields["answer"], pending.logic)
        except InputError as error:
            return replace(record, answer=Malformed(fields["answer"], error.cause))
        if fields["status"] != Status.SAT:
            return replace(record, answer=answer, status=Status(fields["status"]))
        return self.checked(record, formula, answer) if answer else record

    @property
    def _decoding(self) -> Decoding:
        """In `auto`, a model gets few iterations or drafts, since classical solvers stand by."""
        decoding = replace(self.options.decoding, seconds=self.options.timeout)
        if self.options.engine != Engine.AUTO:
            return decoding
        return replace(decoding, loops=decoding.loops or QUICK_ITERATIONS)

    def _with_variants(self, pending: Iterable[Record]) -> Iterator[Record]:
        """Follow each record with renamings of its formula, which measure alpha-covariance."""
        for record in pending:
            yield record
            formula, count = record.formula, self.options.renamings
            if not (
                self.model and count and type(formula) is Formula
            ):  # Arithmetic needs its names.
                continue
            if 0 < len(formula.names) <= MAX_SYMBOLS and not formula.has_past:
                text, symbols = polish.format_formula(formula), self.model.metadata.symbols
                onto = POLISH.renaming_targets(formula.names, symbols)
                for renaming in renamings(formula.names, text, onto, count):
                    renamed = formula.renamed(renaming)
                    yield Record(record.id, record.logic, renamed, renaming=renaming)

    def _ask_model(self, batch: list[Record]) -> Iterator[Candidates | None]:
        """Yield for each record the model's candidates, why it has none, or None if not asked."""
        largest = _LARGEST_BATCHED if self.options.engine == Engine.AUTO else math.inf
        formulas = [
            each if self.model and isinstance(each, Formula) and each.size <= largest else None
            for each in (record.formula for record in batch)
        ]
        known = [formula for formula in formulas if formula and not formula.has_past]
        with explain_out_of_memory(WHEN_ANSWERING):
            found = self.model.proposals(known, self._decoding) if self.model else iter(())
            for formula in formulas:
                if formula is None:
                    yield None
                else:
                    yield LtlkitError(_NO_PAST) if formula.has_past else next(found)

    def checked_candidate(self, record: Record, formula: Formula, text: str) -> Record:
        record = replace(record, engine="model")
        try:
            answer = polish.parse_answer(text, record.logic)
        except InputError as error:
            message = f"malformed answer: {error.cause}"
            return replace(record, answer=Malformed(text, error.cause), message=message)
        return self.checked(record, formula, answer)

    def _any_answer(
        self, record: Record, formula: Formula, candidates: Candidates | None
    ) -> Record:
        """Take the model's first correct candidate, or else ask the classical solvers."""
        for rank, text in enumerate(candidates if isinstance(candidates, list) else [], start=1):
            attempt = self.checked_candidate(record, formula, text)
            if attempt.verified:
                return replace(attempt, candidate=rank)
        record = replace(record, engine="classical")
        rivals = []
        if self.run and candidates is None and formula.size <= _LARGEST_RACED:
            arguments = (formula, self.run, self._decoding, self.options.device)
            rivals = [Member("model", _MODEL_BACKEND, "solve", arguments, _MODEL_DELAY)]
        try:
            answer, by = self.portfolio.solve(formula, record.logic, rivals)
        except Undecided as reason:
            return replace(record, message=str(reason))
        record = replace(record, engine="model") if by == "model" else replace(record, solver=by)
        if answer is None:
            return replace(record, status=Status.UNSAT)
        return self.checked(record, formula, answer)


def size_of(record: Record) -> int:
    """Count the tokens of a record's formula, as a measure of the work that it brings."""
    return record.formula.size if isinstance(record.formula, Formula) else 1


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Group records, in order, into batches with about the same total size of formulas."""
    batch, tokens = [], 0
    for record in records:
        batch.append(record)
        tokens += size_of(record)
        if tokens >= _TOKENS_PER_BATCH:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch
