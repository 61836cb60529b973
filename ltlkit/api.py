"""This module offers the four main commands as functions: generate, train, solve and verify.

Bad input raises `LtlkitError`, with the message that the command would print.
"""

import json
import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypeVar, Unpack

from data_gen.settings import DataSettings
from data_gen.tasks import find_task
from ltlkit.config.keywords import GenerateKeywords, TrainKeywords
from ltlkit.config.metadata import Decoding
from ltlkit.records.record import ClashMember, EncodedAnswer, Record, RecordFields
from ltlkit.solving.session import FormulaSource, InlineFormulas, Session
from ltlkit.solving.solver import Engine, SolveOptions
from ltlkit.verification.scoreboard import Failure, Tally
from ltlkit.verification.verify import read_records, score
from solvers.logic.formula import Logic
from solvers.portfolio import DEFAULT_TIMEOUT, Checker, Portfolio
from solvers.specs.detect import Syntax
from solvers.support.errors import ArgumentError, InputError, require_type
from solvers.support.files import describe
from solvers.support.options import build

PathLike = str | os.PathLike[str]
_Choice = TypeVar("_Choice", bound=StrEnum)
_log = logging.getLogger("ltlkit")

# These are wider than the annotations, so that numpy's numbers and a flag of 0 or 1 pass.
_FLAG = (SupportsFloat | None, "True or False")
_FORMULAS = (str | os.PathLike | Iterable, "a string, a list of strings or a Path")
_TYPES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("formula", "formulas"), _FORMULAS),
    **dict.fromkeys(("valid", "overwrite", "resume"), _FLAG),
    **dict.fromkeys(("task", "engine", "checker"), (str, "a string")),
    **dict.fromkeys(("logic", "syntax"), (str | None, "a string")),
    **dict.fromkeys(("model", "answers"), (str | os.PathLike | None, "a path")),
    "column": (str | int | None, "a title or a number"),
    "beam": (SupportsFloat | None, "a whole number"),
    "workers": (SupportsIndex, "a whole number"),
    "timeout": (SupportsFloat, "a number of seconds"),
    "out": (str | os.PathLike, "a path"),
}


@dataclass(frozen=True)
class Result:
    """A result is the outcome for one formula, or for several that were solved together.

    `verdict` is the status, or `valid` or `invalid` if that was the question. `answer` is a trace
    as text, or an assignment. `opaque` lists the expressions that were taken as free propositions.
    `clash` is a subset of the formulas that cannot hold together, and `record` is the whole record
    as `ltlkit solve --json` prints it.
    """

    formula: str
    status: Literal["sat", "unsat", "unknown", "error"]
    verdict: str
    answer: EncodedAnswer
    verified: bool
    name: str | None
    message: str | None
    opaque: list[str]
    clash: list[ClashMember]
    record: RecordFields


@dataclass(frozen=True)
class Report:
    """A report counts the outcomes of `verify`, as `ltlkit verify --json` prints them.

    `exact` counts the correct answers that equal their reference. `failures` describes each record
    that is not correct, and `errors` each line that could not be read. `renamed` counts the
    formulas that `alpha_covariance` is over. `by_engine` has the counts for each engine that the
    records name, and `model_alone` counts the correct answers that were a model's first candidate.
    """

    total: int
    correct: int
    exact: int
    incorrect: int
    malformed: int
    unknown: int
    alpha_covariance: float | None
    failures: list[Failure]
    errors: list[str]
    renamed: int = 0
    by_engine: dict[str, Tally] = field(default_factory=dict)
    model_alone: int | None = None


@dataclass(frozen=True)
class Dataset:
    """A dataset is a folder that `generate` wrote.

    `counts` has the number of samples in each split, and `errors` names the lines of `source` that
    were left out.
    """

    path: Path
    counts: dict[str, int]
    errors: list[str]


@dataclass(frozen=True)
class Run:
    """A run is a folder that `train` wrote, here with the figures of its last step.

    `val_correct` is the share of the validation problems that got a verified answer.
    """

    path: Path
    steps: int
    loss: float
    val_correct: float | None


def solve(
    formula: str | Iterable[str] | os.PathLike[str],
    *,
    valid: bool = False,
    logic: Literal["ltl", "prop"] | None = None,
    syntax: str | None = None,
    column: str | None = None,
    engine: Literal["auto", "model", "classical"] = "auto",
    model: PathLike | None = None,
    beam: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Result:
    """Solve one formula, or the conjunction of several, given as strings or as a file's `Path`.

    >>> solve("request & X !request & G(request -> X grant)").answer
    'request; cycle{!request & grant}'
    >>> solve("x < 3 -> x < 5", valid=True).verdict
    'valid'
    >>> result = solve(["safe: G !fault", "live: G F tick", "test: F fault"])
    >>> result.status, [member["name"] for member in result.clash]
    ('unsat', ['safe', 'test'])
    """
    _require_types(locals())
    options = replace(_options(locals()), together=not isinstance(formula, str))
    session = Session(_source(formula), options)
    for record in session.pending:
        if record.status == "error":
            raise InputError(str(record.message))
    if len(session.pending) > 1:
        raise InputError("this text holds several formulas; give it to solve_each")
    return _results(session)[0]


def solve_each(
    formulas: Iterable[str] | os.PathLike[str],
    *,
    valid: bool = False,
    logic: Literal["ltl", "prop"] | None = None,
    syntax: str | None = None,
    column: str | None = None,
    engine: Literal["auto", "model", "classical"] = "auto",
    model: PathLike | None = None,
    beam: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> list[Result]:
    """Solve each formula by itself. One that cannot be read has the status `error`.

    >>> [result.status for result in solve_each(["a & !b", "a & !a", "a &"])]
    ['sat', 'unsat', 'error']
    """
    _require_types(locals())
    options = _options(locals())
    return _results(Session(_source(formulas), options))


def verify(
    predictions: PathLike | Result | Mapping[str, Any] | Iterable[Result | Mapping[str, Any]],
    answers: PathLike | None = None,
    *,
    checker: Literal["auto", "spot", "builtin"] = "auto",
    timeout: float = DEFAULT_TIMEOUT,
) -> Report:
    """Check the answers in results, records or a predictions file, and count the outcomes.

    With `answers`, the first file holds formulas and the second has an answer for each.

    >>> verify(solve("F a")).correct
    1
    >>> verify({"formula": "G a", "answer": "a; cycle{!a}"}).failures[0]["counterexample"]
    'a; !a; cycle{!a}'
    """
    _require_types(locals())
    kinds = (os.PathLike, Result, Iterable)
    require_type(kinds, "a path, a result, a record or a list of those", predictions=predictions)
    errors: list[InputError] = []
    if isinstance(predictions, str | os.PathLike):
        path = Path(predictions)
        lines, errors = read_records(path, None if answers is None else Path(answers))
        source = describe(path)
    elif answers is not None:
        raise InputError("`answers` goes with the path of a file of formulas")
    else:
        items = [predictions] if isinstance(predictions, Result | Mapping) else predictions
        lines, source = list(enumerate(map(_json_line, items), start=1)), "predictions"
    with Portfolio(_parse_choice(Checker, checker), _positive("timeout", timeout)) as portfolio:
        scores = score(lines, source, portfolio, errors.append)
    report: dict[str, Any] = {**scores, "errors": list(map(str, errors))}
    return Report(**{each.name: report[each.name] for each in fields(Report)})


def generate(
    task: str,
    out: PathLike,
    *,
    workers: int = 1,
    overwrite: bool = False,
    **settings: Unpack[GenerateKeywords],
) -> Dataset:
    """Make a dataset in `out`. `settings` are the command's flags, with `source` for `--from`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     generate("prop", folder, count=100, aps=3, size="5..12").counts
    {'train': 80, 'val': 10, 'test': 10}
    """
    _require_types(locals())
    from data_gen.pipeline import generation

    kind = find_task(task)
    chosen = build(DataSettings, {**kind.defaults, **settings}, None, {})
    _positive("workers", workers)
    made = generation.generate(kind, chosen, Path(out), workers, overwrite, given=settings)
    return Dataset(Path(out), made.manifest["counts"], list(map(str, made.errors)))


def train(
    source: PathLike | Dataset,
    out: PathLike,
    *,
    resume: bool = False,
    overwrite: bool = False,
    **settings: Unpack[TrainKeywords],
) -> Run:
    """Train a model on a dataset, or as a YAML file says. `settings` are the command's flags.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     data = generate("prop", f"{folder}/data", count=100, size="5..12")
    ...     run = train(data, f"{folder}/run", steps=2)
    ...     run.steps, solve("a & !b", model=run.path).status
    (2, 'sat')
    """
    _require_types(locals())
    require_type(str | os.PathLike | Dataset, "a path or a Dataset", source=source)
    from ltlkit.runtime.distributed import process_group
    from ltlkit.training.resolve import resolve_settings
    from ltlkit.training.trainer import Trainer

    path = source.path if isinstance(source, Dataset) else Path(source)
    with process_group():
        chosen = resolve_settings(path, settings, Path(out), resume, overwrite)
        trainer = Trainer(chosen, Path(out), resume)
        trainer.train()
        last = trainer.reports[-1]
        del trainer  # `process_group` can end only when nothing refers to the group.
    return Run(Path(out), last.step, last.loss, last.val_correct)


def _require_types(arguments: Mapping[str, object]) -> None:
    """Refuse a wrong type in any argument whose name is in `_TYPES`."""
    for name, value in arguments.items():
        if name in _TYPES:
            kind, wanted = _TYPES[name]
            require_type(kind, wanted, **{name: value})


def _json_line(item: Result | Mapping[str, Any]) -> str:
    try:
        return json.dumps(item.record if isinstance(item, Result) else dict(item))
    except (TypeError, ValueError) as error:
        cause = "a prediction must be a Result, or a dictionary of what JSON can hold"
        raise ArgumentError(f"{cause}, and this {type(item).__name__} is not: {error}") from None


def _source(formulas: str | Iterable[str] | os.PathLike[str]) -> FormulaSource:
    if isinstance(formulas, os.PathLike):
        return Path(formulas)
    if not (texts := [formulas] if isinstance(formulas, str) else list(formulas)):
        raise InputError("there are no formulas")
    for text in [formulas] if isinstance(formulas, bytes) else texts:
        require_type(str, "a string", **{"a formula": text})
    return InlineFormulas(texts, "formula" if isinstance(formulas, str) else "formulas")


def _options(arguments: Mapping[str, Any]) -> SolveOptions:
    """Make options from the keyword arguments that `solve` and `solve_each` share."""
    logic, syntax, model, beam = (arguments[key] for key in ("logic", "syntax", "model", "beam"))
    return SolveOptions(
        logic=_parse_choice(Logic, logic) if logic else None,
        syntax=_parse_choice(Syntax, syntax) if syntax else None,
        column=None if arguments["column"] is None else str(arguments["column"]),
        valid=arguments["valid"],
        engine=_parse_choice(Engine, arguments["engine"]),
        model=None if model is None else os.fspath(model),
        decoding=Decoding(None if beam is None else int(_positive("beam", beam))),
        timeout=_positive("timeout", arguments["timeout"]),
    )


def _parse_choice(kind: type[_Choice], text: str) -> _Choice:
    try:
        return kind(text.lower())
    except ValueError:
        cause = f"{kind.__name__.lower()} must be one of {', '.join(kind)}, not {text!r}"
        raise InputError(cause) from None


def _positive(name: str, value: float) -> float:
    if not value > 0:
        raise InputError(f"{name} must be positive, not {value}")
    return value


def _results(session: Session) -> list[Result]:
    for note in session.notes:
        _log.warning("%s", note)
    with closing(session.records()) as records:
        return list(map(_result, records))


def _result(record: Record) -> Result:
    written: RecordFields = json.loads(record.to_json())
    return Result(
        formula=written["formula"],
        status=written["status"],
        verdict=record.verdict,
        answer=written["answer"],
        verified=record.verified,
        name=record.name,
        message=record.message,
        opaque=written.get("opaque", []),
        clash=written.get("clash", []),
        record=written,
    )
