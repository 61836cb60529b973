"""One call of `solve` or `equivalent`: read the formulas, choose the model, and answer."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from ltlkit.config import shipped
from ltlkit.config.metadata import QUICK_LOOPS, Decoding
from ltlkit.records.record import Record, Status
from ltlkit.runs.run_files import WEIGHTS
from ltlkit.solving.enumeration import several
from ltlkit.solving.journal import Fields
from ltlkit.solving.queries import Questions
from ltlkit.solving.solver import Engine, Solver
from solvers.logic.formula import Logic
from solvers.portfolio import DEFAULT_TIMEOUT, Checker, Portfolio
from solvers.specs.detect import Syntax
from solvers.specs.read import FormulaFile, read_formulas, read_texts
from solvers.support.errors import InputError
from solvers.support.files import describe, read_lines

if TYPE_CHECKING:
    from ltlkit.models.base import Model

MODEL_FIRST_FROM = 2000  # formulas; fewer are solved classically before torch has loaded


@dataclass(frozen=True)
class Texts:
    """Formulas that were given directly, not in a file."""

    texts: list[str]
    label: str  # how messages name them


Source = Path | Texts


@dataclass(frozen=True)
class Options:
    logic: Logic | None = None
    syntax: Syntax | None = None
    column: str | None = None
    together: bool = False
    valid: bool = False
    engine: Engine = Engine.AUTO
    model: str | None = None
    decoding: Decoding = Decoding()
    renamings: int = 0
    solutions: int = 1
    device: str = "auto"
    timeout: float = DEFAULT_TIMEOUT
    checker: Checker = Checker.AUTO


def read(source: Source, options: Options, otherwise: Logic = Logic.PROP) -> FormulaFile:
    """`otherwise` is the logic if no operator is temporal."""
    if isinstance(source, Texts):
        return read_texts(source.texts, source.label, options.syntax, options.logic, otherwise)
    path = source / "test.txt" if (source / "test.txt").is_file() else source
    lines, name = read_lines(path), describe(path)
    return read_formulas(lines, name, options.syntax, options.logic, otherwise, options.column)


class Session:
    """Raises on bad usage when it is made, and solves only when its records are asked for."""

    def __init__(self, source: Source, options: Options) -> None:
        if options.renamings and options.engine == Engine.CLASSICAL:
            raise InputError("--renamings measures a model, and cannot go with --engine classical")
        if options.renamings and options.solutions > 1:
            raise InputError("--renamings compares single answers, and cannot go with --solutions")
        engine = Engine.MODEL if options.renamings else options.engine
        uses_model = engine != Engine.CLASSICAL
        run = shipped.locate(options.model) if options.model and uses_model else None
        model = _load(run, options.device) if run else None
        model_logic = Logic(model.task.name) if model else Logic.PROP
        if model and model_logic == Logic.PROP and options.logic is None:
            options = replace(options, logic=Logic.PROP)  # so a temporal line spoils only itself
        self.file = file = read(source, options, model_logic)
        if model and file.logic != model_logic:
            cause = f"is a model for {model_logic}, but {file.source} is {file.logic}"
            raise InputError(cause, options.model)
        if options.decoding.complete and (file.logic != Logic.PROP or not uses_model):
            raise InputError("--complete needs a model for propositional logic")

        self._questions = questions = Questions(file.logic)
        ask = questions.together if options.together else questions.each
        self.blanks = list(ask(file, options.valid))
        self.notes = [*file.notes, *questions.notes]
        if uses_model and run is None:
            run = shipped.FOLDER / file.logic
            is_asked_for = engine == Engine.MODEL or options.decoding != Decoding()
            if is_asked_for or len(self.blanks) >= MODEL_FIRST_FROM:
                model = _load(run, options.device)
        self.shipped_model = run.name if model and run and run.parent == shipped.FOLDER else None
        self._options, self._run, self._model = replace(options, engine=engine), run, model

    @property
    def recipe(self) -> str:
        """All that a record depends on besides its formula."""
        weights = (self._run / WEIGHTS).read_bytes() if self._run else b""
        return blake2b(repr(self._options).encode() + weights, digest_size=16).hexdigest()

    def records(self, earlier: Sequence[Sequence[Fields]] = ()) -> Generator[Record, None, None]:
        """Close the generator to end its helper processes.

        `earlier` has the records of the first formulas, which are then not solved again.
        """
        options = self._options
        with Portfolio(options.checker, options.timeout) as portfolio:
            solver = _solver(portfolio, options, self._run, self._model)
            for blank, stored in zip(self.blanks, earlier, strict=False):
                yield from (solver.restored(blank, fields) for fields in stored)
            for record in several(solver, self.blanks[len(earlier) :], options.solutions):
                if options.together and not options.valid and record.status == Status.UNSAT:
                    try:
                        record = self._questions.with_clash(record, self.file, portfolio)
                    except KeyboardInterrupt:
                        yield record  # the verdict, at least, is finished
                        raise
                yield record


def compare(first: FormulaFile, second: FormulaFile, options: Options) -> tuple[Record, list[str]]:
    """Whether each file's conjunction means the same, and notes on how comparisons were read."""
    logic = Logic.LTL if Logic.LTL in (first.logic, second.logic) else Logic.PROP
    questions = Questions(logic)
    *ways, either = questions.differences(first, second)
    records = []
    with Portfolio(options.checker, options.timeout / len(ways)) as portfolio:
        for record in _solver(portfolio, options, shipped.FOLDER / logic, None).solve(ways):
            if record.status == Status.SAT:
                return record, list(questions.notes)
            records.append(record)
    last = next((record for record in records if record.status != Status.UNSAT), records[-1])
    return replace(last, formula=either.formula, answer=None, holds=None), list(questions.notes)


def _solver(
    portfolio: Portfolio, options: Options, run: Path | None, model: "Model | None"
) -> Solver:
    decoding = options.decoding
    if options.engine == Engine.AUTO:
        decoding = replace(decoding, loops=decoding.loops or QUICK_LOOPS)
    return Solver(
        portfolio, options.engine, model, decoding, options.renamings, run, options.device
    )


def _load(run: Path, device: str) -> "Model":
    from ltlkit.runs.model_files import load_model
    from ltlkit.runtime.device import choose_device

    model = load_model(run, choose_device(device))
    if model.task.name not in list(Logic):
        raise InputError(f"is a model for the {model.task.name} task, which has no formulas", run)
    return model
