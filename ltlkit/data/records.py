"""The records that `ltlkit export` writes, each of which is a prediction that lacks its answer.

Every record of a file has the same keys, and every key has one type, as Arrow's tables require.
That is why a reference is always text, even if it is an assignment.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from data_gen.task import Task
from ltlkit.data.prompts import prompt
from ltlkit.data.samples import Sample
from ltlkit.data.settings import ExportSettings
from ltlkit.data.splits import Split, open_split
from ltlkit.evaluation.samples import evenly
from ltlkit.metrics.alpha_covariance import renamings
from ltlkit.records.record import FORMAT_VERSION, Status, answer_text, encode_answer
from solvers.logic.formula import Logic
from solvers.specs.deepltl import UNSATISFIABLE
from solvers.support.errors import InputError
from solvers.support.options import SettingError
from solvers.support.progress import ProgressCallback, ignore_progress
from solvers.syntax import infix, polish


def export_records(
    data: Path, settings: ExportSettings, progress: ProgressCallback = ignore_progress
) -> Iterator[dict[str, Any]]:
    """Yield a record for each sample, followed by those of its renamed variants."""
    split = open_split(data, settings.split, settings.logic, "test", settings.limit)
    task = split.kind
    if not split:
        raise InputError("has no samples", split.path)
    if settings.prompts and task.logic is None:
        raise SettingError("prompts", f"are for formulas, and {data} holds {task.name}")
    chosen = evenly(range(len(split)), settings.limit) if settings.limit else range(len(split))
    renamed = _to_rename(split, chosen, settings)
    symbols = settings.symbols or split.symbols
    has_titles = any(found[0].name for found in split.origins.values())
    samples = map(split.__getitem__, chosen) if settings.limit else split
    for done, (index, sample) in enumerate(zip(chosen, samples, strict=True)):
        progress(done, len(chosen))
        names, sample = split.names_in(sample.problem), Sample(*map(task.line_of, sample))
        variants: list[dict[str, str] | None] = [None]
        if names and index in renamed:
            onto = task.tokenizer.renaming_targets(list(names), symbols)
            variants += renamings(list(names), sample.problem, onto, settings.renamings)
        for renaming in variants:
            fields: dict[str, Any] = {"id": split.number(index)}
            if renaming is None:
                fields |= _fields(task, sample, names)
            else:
                variant = Sample(*(task.tokenizer.rename(line, renaming) for line in sample))
                fields |= _fields(task, variant, {})
            if has_titles:
                found = split.origins.get(sample.problem)
                fields["name"] = found[0].name if found else None
            if settings.renamings:
                fields["renaming"] = renaming and {names[old]: new for old, new in renaming.items()}
            if settings.prompts and task.logic:
                fields["prompt"] = prompt(fields["formula"], task.logic, split.unsatisfiable > 0)
            yield fields | {"format_version": FORMAT_VERSION}


def _to_rename(split: Split, chosen: Sequence[int], settings: ExportSettings) -> Container[int]:
    """Choose the samples that get variants, evenly for each number of propositions."""
    if not settings.renamed:
        return range(len(split) if settings.renamings else 0)
    groups = defaultdict(list)
    for index in chosen:
        groups[len(split.names(index))].append(index)
    return {index for group in groups.values() for index in evenly(group, settings.renamed)}


def _fields(task: Task, sample: Sample, names: Mapping[str, str]) -> dict[str, Any]:
    """Describe a sample, whose symbols have these `names` in the user's own file."""
    problem, answer = sample
    counts = {
        "size": len(task.tokenizer.tokenize(problem)),
        "propositions": len(names or task.tokenizer.names_in(problem)),
    }
    if task.logic is None:
        key = "problem" if task.tokenizer.takes_any_name else "formula"
        texts = {key: task.text_of(problem), "reference": task.text_of(answer)}
        return {"task": task.name, **texts, **counts}
    formula, reference = polish.parse_formula(problem), answer
    if own := {symbol: name for symbol, name in names.items() if symbol != name}:
        formula, reference = formula.renamed(own), polish.rename(answer, own)
    return {
        "logic": task.logic.value,
        "formula": infix.format_formula(formula),
        "reference": _reference(reference, task.logic),
        "satisfiable": sample.satisfiable,
        **counts,
        "polish": problem,
        "polish_reference": answer,
    }


@lru_cache(1 << 16)
def _reference(answer: str, logic: Logic) -> str:
    if answer == UNSATISFIABLE:
        return Status.UNSAT.value
    encoded = encode_answer(polish.parse_answer(answer, logic))
    return answer_text(encoded) if encoded else "{}"
