"""`evaluate` gives any system the report that ltlkit's own models get."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from data_gen.tasks.pairs import PairsTask
from ltlkit.api.arguments import PathLike, as_list, parse_choice, positive, require_types
from ltlkit.api.checking import AnswerLike, plain_answer
from ltlkit.api.solving import Result
from ltlkit.api.verifying import numbered_lines
from ltlkit.data.splits import HasPath, path_of
from ltlkit.evaluation.evaluate import Outside, compare, report_json
from ltlkit.evaluation.outside import Function
from ltlkit.evaluation.predictions import FormulaPredictions, read_predictions
from ltlkit.evaluation.samples import task_of
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.records.spellings import Rules
from ltlkit.reports import folder
from ltlkit.reports.results import Score, share
from ltlkit.reports.tables import as_text
from ltlkit.verification.own_judge import load_judge
from solvers.logic.formula import Logic
from solvers.support.errors import InputError, require_type
from solvers.support.options import build

Answerer = Callable[[list[str]], Iterable[AnswerLike]]
System = Answerer | PathLike | Iterable[Result | Mapping[str, Any]]
_log = logging.getLogger("ltlkit")


@dataclass(frozen=True)
class Evaluation:
    """An evaluation has the score of each system, by its name. Printing it gives the tables.

    `json` is what `ltlkit evaluate --json` prints, and `problems` names the records that were
    missing, extra, repeated or unreadable. The three properties are those of the first system.
    """

    scores: dict[str, Score] = field(repr=False)
    baselines: dict[str, float]
    problems: list[str]
    json: dict[str, Any] = field(repr=False)
    text: str = field(repr=False)

    @property
    def total(self) -> int:
        """Count the test samples."""
        return self._first["total"]

    @property
    def correct(self) -> float:
        """Give the share of the samples that were answered correctly, from 0 to 1."""
        return share(self._first, "correct") or 0.0

    @property
    def alpha_covariance(self) -> float | None:
        return self._first["alpha_covariance"]

    @property
    def _first(self) -> Score:
        return next(iter(self.scores.values()))

    def __str__(self) -> str:
        return self.text


def evaluate(
    data: PathLike | HasPath,
    systems: System | Mapping[str, System] | None = None,
    *,
    models: PathLike | HasPath | Iterable[PathLike | HasPath] = (),
    strict: bool | None = None,
    extract: bool = False,
    logic: Literal["ltl", "ltlf", "prop"] | None = None,
    notation: Literal["infix", "polish"] = "infix",
    judge: str | Callable[..., object] | None = None,
    batch_size: int = 256,
    out: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Evaluation:
    """Score systems on test data, beside the trivial baselines and any of ltlkit's `models`.

    A system is a function from a list of formulas to their answers, a predictions file, or a list
    of records. A dictionary gives several, by name. `logic` chooses the grid, `out` is a folder for
    the report, `judge` is your own checker for a task without formulas, and `settings`
    are the command's other flags.

    >>> def all_true(formulas):
    ...     return [dict.fromkeys("abcdefghij", True) for _ in formulas]
    >>> result = evaluate("grid", all_true, logic="prop", limit=50, renamings=0)
    >>> result.correct == result.baselines["everything_true"]
    True
    """
    require_types(
        {key: x for key, x in locals().items() if x is not None or key not in ("out", "strict")}
    )
    if notation not in ("infix", "polish"):
        raise InputError(f"notation must be infix or polish, not {notation!r}")
    chosen = build(
        EvaluationSettings,
        {**settings, "strict": strict if strict is None else bool(strict)},
        None,
        {},
    )
    rules = Rules(chosen.strict is not False, bool(extract))
    size = int(positive("batch_size", batch_size))
    if out is not None:
        folder.require_free(Path(out), overwrite)
    outside = {
        name: _outside(name, system, rules, size, notation == "polish", path_of(data))
        for name, system in _by_name(systems).items()
    }
    is_one = isinstance(models, str | os.PathLike) or hasattr(models, "path")
    runs = [str(path_of(each)) for each in as_list("models", [models] if is_one else models)]
    if getattr(data, "task", None) in list(Logic):  # A split knows which grid it is.
        logic = logic or getattr(data, "task", None)
    named = parse_choice(Logic, logic) if logic else None
    content = compare(
        path_of(data),
        runs,
        chosen,
        outside=outside,
        extract=rules.extract,
        logic=named,
        judge=load_judge(judge),
    )
    for problem in content.missing:
        _log.warning("%s", problem)
    report, (section,) = report_json(content), content.sections
    if out is not None:
        folder.write_report(Path(out), content, report, overwrite)
    scores = {model.name: model.scores[0] for model in section.models}
    return Evaluation(scores, dict(section.baselines), content.missing, report, as_text(content))


def _by_name(systems: object) -> Mapping[str, Any]:
    if isinstance(systems, Mapping):
        for name in systems:
            require_type(str, "a string", **{"the name of a system": name})
        return systems
    if isinstance(systems, str | os.PathLike):
        return {Path(systems).stem: systems}
    name = getattr(systems, "__name__", "")
    return {} if systems is None else {name if name.isidentifier() else "system": systems}


def _outside(
    name: str, system: Any, rules: Rules, batch_size: int, is_polish: bool, data: Path
) -> Outside:
    if isinstance(system, str | os.PathLike):
        if Path(system).is_dir():
            raise InputError(
                "is a folder, and no file of predictions; give a run as models=", system
            )
        return read_predictions(Path(system), rules, data)
    if not callable(system):
        require_type(Iterable, "a function, a path or a list of records", **{name: system})
        return FormulaPredictions("records", numbered_lines(system))

    if hasattr(system, "with_names") and isinstance(task := task_of(data), PairsTask):
        system = system.with_names(task.tokenizer.pattern)  # It is a model from `load_model`.
    return Function(checked(name, system, "formulas"), batch_size, is_polish)


def checked(name: str, system: Answerer, noun: str) -> Callable[[list[str]], list[Any]]:
    """Wrap a user's function, so that it gives a list with a plain answer to each problem."""

    def answer(problems: list[str]) -> list[Any]:
        count = len(problems)  # The function may change its list.
        answers = as_list(f"given a list of {noun}, what {name} returns", system(problems))
        if len(answers) != count:
            raise InputError(f"{name} gave {len(answers):,} answers to {count:,} {noun}")
        return list(map(plain_answer, answers))

    return answer
