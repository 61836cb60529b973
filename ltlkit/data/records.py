"""The records that `ltlkit export` writes, each of which is a prediction that lacks its answer.

Every record of a file has the same keys, and every key has one type, as Arrow's tables require.
That is why a reference is always text, even if it is an assignment.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from data_gen.datasets.folder import Sample, file_task, read_samples, split_file
from data_gen.task import Task
from data_gen.tasks import TASKS
from ltlkit.data.prompts import prompt
from ltlkit.data.settings import ExportSettings
from ltlkit.evaluation.samples import draw_grid, evenly, is_grid
from ltlkit.metrics.alpha_covariance import renamings
from ltlkit.records.record import FORMAT_VERSION, Status, answer_text, encode_answer
from solvers.logic.formula import Logic
from solvers.specs.deepltl import TIMED_OUT, UNSATISFIABLE
from solvers.support.options import SettingError
from solvers.support.progress import ProgressCallback, ignore_progress
from solvers.syntax import infix, polish


def export_records(
    data: Path, settings: ExportSettings, progress: ProgressCallback = ignore_progress
) -> Iterator[dict[str, Any]]:
    """Yield a record for each sample, followed by those of its renamed variants."""
    if is_grid(data):
        task = TASKS[settings.logic or Logic.LTL]
        samples = draw_grid(task, settings.limit).samples
    else:
        path = split_file(data, settings.split or "test") if data.is_dir() else data
        samples = read_samples(path, task := file_task(path))
    if settings.prompts and task.logic is None:
        raise SettingError("prompts", f"are for formulas, and {data} holds {task.name}")
    known = [index for index, sample in enumerate(samples) if sample.answer != TIMED_OUT]
    chosen, tokenizer = evenly(known, settings.limit), task.tokenizer
    may_be_unsatisfiable = any(sample.answer == UNSATISFIABLE for sample in samples)
    symbols, renamed = 0, set()
    if settings.renamings:
        symbols = settings.symbols or tokenizer.symbols_needed(
            *(sample.problem for sample in samples)
        )
        groups = defaultdict(list)
        for index in chosen:
            groups[len(tokenizer.names_in(samples[index].problem))].append(index)
        renamed = {i for n, group in groups.items() if n for i in evenly(group, settings.renamed)}

    def record(index: int, renaming: Mapping[str, str] | None) -> dict[str, Any]:
        sample = samples[index]
        if renaming:
            sample = Sample(*(tokenizer.rename(line, renaming) for line in sample))
        fields = {"id": index + 1, **_fields(task, sample)}
        if settings.renamings:
            fields["renaming"] = renaming
        if settings.prompts and task.logic:
            fields["prompt"] = prompt(fields["formula"], task.logic, may_be_unsatisfiable)
        return fields | {"format_version": FORMAT_VERSION}

    for done, index in enumerate(chosen):
        progress(done, len(chosen))
        yield record(index, None)
        if index in renamed:
            problem = samples[index].problem
            for each in renamings(
                tokenizer.names_in(problem), problem, symbols, settings.renamings
            ):
                yield record(index, each)


def _fields(task: Task, sample: Sample) -> dict[str, Any]:
    problem, answer = sample
    counts = {
        "size": len(task.tokenizer.tokenize(problem)),
        "propositions": len(task.tokenizer.names_in(problem)),
    }
    if task.logic is None:
        return {"task": task.name, "formula": problem, "reference": answer, **counts}
    return {
        "logic": task.logic.value,
        "formula": infix.format_formula(polish.parse_formula(problem)),
        "reference": _reference(answer, task.logic),
        "satisfiable": answer != UNSATISFIABLE,
        **counts,
        "polish": problem,
        "polish_reference": answer,
    }


@lru_cache(4096)
def _reference(answer: str, logic: Logic) -> str:
    if answer == UNSATISFIABLE:
        return Status.UNSAT.value
    encoded = encode_answer(polish.parse_answer(answer, logic))
    return answer_text(encoded) if encoded else "{}"
