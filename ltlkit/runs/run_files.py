"""The files of a run folder: their names, config, logs and tensors. Nothing here needs torch."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml

from data_gen.task import Task
from data_gen.tasks import find_task
from ltlkit.config.metadata import TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.config.shipped import NAMES
from ltlkit.models.architectures import design_of
from ltlkit.runs import migration, tensorboard
from solvers.support.errors import InputError
from solvers.support.files import content_lines, named_errors, read_lines, write_files
from solvers.support.options import as_plain, build, read_yaml, require_version

FORMAT_VERSION = 1
CONFIG = "config.yaml"
WEIGHTS = "model.safetensors"
CHECKPOINT = "checkpoint.safetensors"
METRICS = "metrics.jsonl"
EVENTS = tensorboard.FILE_NAME
RUN_FILES = (METRICS, EVENTS, CHECKPOINT, WEIGHTS, CONFIG)  # each needs only those after it

_TAGS = {
    "loss": "train/loss",
    "scale": "train/scale",
    "samples": "train/samples",
    "val_correct": "validation/correct",
    "collapse": "train/collapse",
}


class RunConfig(NamedTuple):
    """What `config.yaml` holds, which is all that a model is built from."""

    task: Task
    tokens: Sequence[str]
    settings: TrainSettings
    metadata: TrainingMetadata

    def text(self) -> str:
        """Write the YAML, with only the settings that apply to the run's architecture."""
        foreign = design_of(self.settings).foreign_keys
        config = {
            "format_version": FORMAT_VERSION,
            "task": self.task.name,
            "tokens": list(self.tokens),
            **({"vocabulary": self.task.vocabulary} if self.task.vocabulary else {}),
            "experience": asdict(self.metadata),
            "settings": {k: v for k, v in as_plain(self.settings).items() if k not in foreign},
        }
        return yaml.safe_dump(config, sort_keys=False, default_flow_style=False)


def read_config(run: Path) -> RunConfig:
    path = run / CONFIG
    if not path.is_file():
        cause = f"it has no {CONFIG}" if run.is_dir() else "there is no such folder"
        hint = f"make one with `ltlkit train`, or name one of {', '.join(NAMES)}"
        raise InputError(f"not a model: {cause}; {hint}", run)
    values, lines = read_yaml(path)
    require_version(values, FORMAT_VERSION, path)
    task = find_task(values.get("task"), path, lines.get("task"))
    try:
        settings = build(TrainSettings, migration.run_settings(values["settings"]), path, {})
        design_of(settings).check(settings)
        metadata = TrainingMetadata(**migration.run_metadata(values["experience"]))
        task = task.configured({**values.get("vocabulary", {}), "tokens": values["tokens"]})
        return RunConfig(task, [*values["tokens"]], settings, metadata)
    except InputError as error:
        raise error.at(path) from None
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"an entry is missing or damaged: {error}", path) from None


def read_stored(
    path: Path, framework: Literal["pt", "np"]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Read the tensors of a file, for torch or numpy, and the facts that were stored with them."""
    from safetensors import SafetensorError, safe_open

    if not path.is_file():
        raise InputError("is missing", path)
    try:
        with safe_open(path, framework=framework) as file:
            facts = json.loads((file.metadata() or {}).get("ltlkit", "{}"))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError, ValueError) as error:
        raise InputError(f"is cut off or damaged ({error})", path) from None
    require_version(facts, FORMAT_VERSION, path)
    return tensors, facts


def read_metrics(run: Path) -> list[dict[str, Any]]:
    """Read the reports of a run's training. A run without a log has none."""
    path, reports = run / METRICS, []
    for number, line in content_lines(read_lines(path) if path.exists() else []):
        try:
            report = json.loads(line)
            for key in ("step", "samples", "seconds", "loss"):
                float(report[key])
            float(report["val_correct"] or 0)
        except (ValueError, TypeError, KeyError):
            raise InputError("is not a report of training", path, number) from None
        reports.append(report)
    return reports


class RunWriter:
    """Writes a run's files together with its logs, which are JSON Lines and TensorBoard's.

    Both logs repeat what the checkpoint holds, so a new process writes them from the start.
    """

    def __init__(self, run: Path) -> None:
        self._run, self._written = run, 0

    def write(
        self,
        files: Mapping[str, str | bytes],
        reports: Sequence[Mapping[str, Any]],
        outdated: Sequence[str],
    ) -> None:
        """Replace `files` and the logs, and remove the `outdated` files: all of that, or none."""
        started = time.time() - reports[-1]["seconds"]
        events = b"".join(
            tensorboard.scalars(
                started + report["seconds"],
                report["step"],
                {tag: report[key] for key, tag in _TAGS.items() if report.get(key) is not None},
            )
            for report in reports[self._written :]
        )
        contents = dict(files)
        if not self._written:
            contents[EVENTS] = tensorboard.header(started) + events
        # Last, because it is the sign that a run has reached its step.
        contents[METRICS] = "".join(json.dumps(report) + "\n" for report in reports)
        paths = {self._run / name: content for name, content in contents.items()}
        write_files(paths, map(self._run.joinpath, outdated))
        if self._written:
            # A running TensorBoard keeps the file open, and would miss one that took its place.
            with named_errors(path := self._run / EVENTS), path.open("ab") as file:
                file.write(events)
        self._written = len(reports)
