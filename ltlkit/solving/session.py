"""A session is one call of `solve`: it reads the formulas, chooses the model and runs the solver.

`compare` does the same for `equivalent`.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from ltlkit.config import shipped
from ltlkit.config.metadata import Decoding
from ltlkit.models.proposer import Proposer
from ltlkit.records.record import Record, Status
from ltlkit.runs import migration
from ltlkit.runs.run_files import WEIGHTS
from ltlkit.solving import large_dimacs
from ltlkit.solving.enumeration import enumerate_answers
from ltlkit.solving.journal import Journal, StoredRecords, fingerprint, open_journal
from ltlkit.solving.options import Engine, SolveOptions
from ltlkit.solving.pacing import quickest_first
from ltlkit.solving.partial import without_needless_literals
from ltlkit.solving.queries import QueryBuilder, about_all, with_proof
from ltlkit.solving.solver import Solver
from solvers.logic.formula import TOO_LARGE, Formula, Logic
from solvers.portfolio import Portfolio
from solvers.specs.detect import Syntax
from solvers.specs.large_dimacs import ClauseFile, read_lines_or_clauses
from solvers.specs.read import FormulaFile, Problem, read_formulas, read_texts
from solvers.support.errors import InputError
from solvers.support.files import describe, plain_or_packed

if TYPE_CHECKING:
    from ltlkit.solving.drafts import Review

_LEAST_VACUITY_SECONDS = 1.0  # After a slower verdict, the search may take as long as that did.
_MARGIN = 0.9  # The rest of that time is for stopping the solvers.


@dataclass(frozen=True)
class InlineFormulas:
    """These formulas were given as text, not in a file. Messages refer to them by `label`."""

    texts: list[str]
    label: str


FormulaSource = Path | InlineFormulas


def read_source(
    source: FormulaSource, options: SolveOptions, fallback: Logic = Logic.PROP, context: str = ""
) -> FormulaFile:
    """Parse the formulas of a source. Their logic is `fallback` if no operator is temporal.

    `context` is other text with the same names, which is evidence of what is a name.
    """
    if isinstance(source, InlineFormulas):
        return read_texts(
            source.texts, source.label, options.syntax, options.logic, fallback, context
        )
    path = test if (test := plain_or_packed(source / "test.txt")).is_file() else source
    lines, name = read_lines_or_clauses(path, options.syntax), describe(path)
    if isinstance(lines, ClauseFile):
        cause = f"its {lines.clauses.count:,} clauses are {TOO_LARGE}, except for solve and verify"
        problem = Problem(1, name, InputError(cause, name))
        reading = "dimacs syntax"
        return FormulaFile(name, [problem], Logic.PROP, Syntax.DIMACS, reading, clauses=lines)
    return read_formulas(
        lines, name, options.syntax, options.logic, fallback, options.column, context
    )


class Session:
    """A session refuses bad usage when it is made, and solves only when `records` is iterated.

    `pending` has a record without an answer for each question, and `notes` says how any ambiguous
    input was read. If it `keeps_drafts`, then `review` can show how the answer came about.
    """

    def __init__(
        self, source: FormulaSource, options: SolveOptions, keeps_drafts: bool = False
    ) -> None:
        alters_answer = (
            options.renamings or options.solutions > 1 or options.partial or options.complete
        )
        if keeps_drafts and (alters_answer or options.engine == Engine.CLASSICAL):
            others = "--engine classical, --solutions, --renamings, --partial or --complete"
            raise InputError(
                f"--drafts-out shows a model's own answer, and cannot go with {others}"
            )
        if options.renamings and options.engine == Engine.CLASSICAL:
            raise InputError("--renamings measures a model, and cannot go with --engine classical")
        if options.renamings and options.solutions > 1:
            raise InputError("--renamings compares single answers, and cannot go with --solutions")
        if options.renamings or keeps_drafts:
            options = replace(options, engine=Engine.MODEL)
        uses_model = options.engine != Engine.CLASSICAL
        run = shipped.locate(options.model) if options.model and uses_model else None
        model = _load_logic_model(run, options.device) if run else None
        model_logic = Logic(model.task.name) if model else Logic.PROP
        if model and model_logic != Logic.LTL and options.logic is None:
            # With a propositional model, a temporal line then fails alone.
            options = replace(options, logic=model_logic)
        self.file = file = read_source(source, options, model_logic)
        if model and file.logic != model_logic:
            cause = f"is a model for {model_logic}, but {file.source} is {file.logic}"
            raise InputError(cause, options.model)
        if options.complete and (file.logic.is_temporal or not uses_model):
            raise InputError("--complete needs a model for propositional logic")

        self._queries = queries = QueryBuilder(file.logic)
        build = queries.together if options.together else queries.each
        if file.clauses:
            self.pending = [large_dimacs.pending_record(file.clauses, options)]
        else:
            self.pending = list(build(file, options.valid))
        self.notes = [*file.notes, *queries.notes]
        if keeps_drafts and len(self.pending) != 1:
            cause = f"has {len(self.pending):,} formulas, but --drafts-out is for exactly one"
            raise InputError(cause, file.source)
        if keeps_drafts and (file.clauses or file.logic.is_finite):
            raise InputError("no drafting model reads this, so it has no drafts", file.source)
        goes_first = options.engine == Engine.MODEL or options.decoding != Decoding()
        if run is None and file.logic.is_finite:
            if goes_first:
                raise InputError("no model for ltlf is shipped; train one, and give it as --model")
        elif uses_model and run is None and not file.clauses:
            run = shipped.FOLDER / (f"{file.logic}-transformer" if keeps_drafts else file.logic)
            model = _load_logic_model(run, options.device) if goes_first else None
        self.shipped_model = run.name if model and run and run.parent == shipped.FOLDER else None
        if keeps_drafts:
            from ltlkit.solving.drafts import DraftRecorder  # It needs torch.

            model = self._recorder = DraftRecorder(model, options.model or str(self.shipped_model))
        self._options, self._run, self._model = options, run, model

    def journal(self, out: Path, overwrite: bool) -> AbstractContextManager[Journal]:
        """Open the journal for the predictions file `out`, resuming this command's if it exists."""
        options, weights = self._options, (self._run / WEIGHTS).read_bytes() if self._run else b""
        is_grouped = options.together or options.renamings > 0 or options.solutions > 1
        is_grouped |= self.file.clauses is not None  # Its one record is never taken over.
        names = migration.journal_names(options.model)
        digests = [fingerprint(replace(options, model=name), weights) for name in names]
        return open_journal(out, digests, self.pending, is_grouped, overwrite)

    def records(self, resumed: Sequence[StoredRecords] = ()) -> Generator[Record, None, None]:
        """Solve the pending records in order. Close the generator to end its worker processes.

        `resumed` holds a journal's records of the first formulas, which are not solved again.
        """
        options = self._options
        with Portfolio(options.checker, options.solver_seconds) as portfolio:
            if self.file.clauses:
                yield large_dimacs.solved(self.pending[0], self.file.clauses, portfolio)
                return
            solver = Solver(portfolio, options, self._run, self._model)
            for pending, stored in zip(self.pending, resumed, strict=False):
                yield from (with_proof(solver.restored(pending, fields)) for fields in stored)
            started = monotonic()
            for record in self._answers(solver, self.pending[len(resumed) :]):
                seconds, record = monotonic() - started, with_proof(record)
                if options.partial:
                    record = without_needless_literals(record, portfolio)
                for shown in about_all(record, self.file) if options.together else [record]:
                    try:
                        shown = self._explained(shown, portfolio, seconds)
                    except KeyboardInterrupt:
                        yield shown  # The verdict is finished, even though its explanation is not.
                        raise
                    yield shown

    def review(self, record: Record, most_drafts: int, most_parts: int) -> "Review | None":
        """Have the drafts behind the finished record checked, each within the time limit."""
        options, (pending,) = self._options, self.pending
        if isinstance(pending.formula, str):
            return None
        with Portfolio(options.checker, options.solver_seconds) as portfolio:
            solver = Solver(portfolio, options, self._run)
            checked = partial(solver.checked_candidate, pending, pending.formula)
            return self._recorder.review(record, checked, most_drafts, most_parts)

    def _explained(self, record: Record, portfolio: Portfolio, seconds: float) -> Record:
        """Add the clash or the vacuous formulas to a verdict of `--all`, which took `seconds`."""
        options = self._options
        if not options.together or options.valid or not record.is_first:
            return record
        if record.status == Status.UNSAT:
            return self._queries.with_unsat_core(record, self.file, portfolio)
        if record.status == Status.SAT:
            allowed = min(options.solver_seconds - seconds, max(seconds, _LEAST_VACUITY_SECONDS))
            return self._queries.with_vacuity(record, self.file, portfolio, allowed * _MARGIN)
        return record

    def _answers(self, solver: Solver, pending: Sequence[Record]) -> Iterator[Record]:
        """Solve the records. If no flag has said whether the model goes first, its speed does."""
        if (run := solver.run) is None or solver.model:
            return enumerate_answers(solver, pending)

        def load_model_first() -> Solver:
            model = _load_logic_model(run, solver.options.device)
            # Its kernels load now, and are not timed.
            next(model.proposals([Formula(("a",))], Decoding()))
            return replace(solver, model=model)

        return quickest_first(solver, load_model_first, pending)


def compare(
    first: FormulaFile, second: FormulaFile, options: SolveOptions, portfolio: Portfolio
) -> tuple[Record, list[str]]:
    """Decide whether the conjunctions of two files are equivalent.

    The result is a record, whose answer tells the two apart, and notes on how comparisons such as
    `x < 3` were read. Each direction gets half of the time limit, which is set in `portfolio`.
    """
    is_temporal = any(
        file.logic.is_temporal or any(problem.parsed().is_temporal for problem in file.problems)
        for file in (first, second)
    )
    if (is_finite := first.logic.is_finite) != second.logic.is_finite:
        raise InputError("only one of the two is about finite traces; give the logic as ltlf")
    queries = QueryBuilder(Logic.LTLF if is_finite else Logic.LTL if is_temporal else Logic.PROP)
    *directions, either = queries.differences(first, second)
    run = (
        None if options.engine == Engine.CLASSICAL or is_finite else shipped.FOLDER / queries.logic
    )
    portfolio.timeout, records = options.solver_seconds / len(directions), []
    for record in Solver(portfolio, options, run).solve(directions):
        if record.status == Status.SAT:
            return record, list(queries.notes)
        records.append(record)
    last = next((record for record in records if record.status != Status.UNSAT), records[-1])
    last = replace(last, formula=either.formula, answer=None, holds=None)
    return with_proof(last), list(queries.notes)


def _load_logic_model(run: Path, device: str) -> Proposer:
    from ltlkit.runs.proposers import load_proposer

    model = load_proposer(run, device)
    if model.task.name not in list(Logic):
        raise InputError(f"is a model for the {model.task.name} task, which has no formulas", run)
    return model
