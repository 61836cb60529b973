"""The files of a run folder, and its logs. Nothing here needs torch."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ltlkit.runs import tensorboard
from solvers.support.errors import InputError
from solvers.support.files import content_lines, read_lines, write_file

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

Metrics = Mapping[str, Any]


def read_metrics(run: Path) -> list[dict[str, Any]]:
    """None if the run has no log."""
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


class Logs:
    """Both logs repeat what the checkpoint holds, so a new process writes them from the start."""

    def __init__(self, run: Path) -> None:
        self._run, self._written = run, 0

    def update(self, reports: Sequence[Metrics]) -> None:
        started = time.time() - reports[-1]["seconds"]
        events = b"".join(
            tensorboard.scalars(
                started + report["seconds"],
                report["step"],
                {tag: report[key] for key, tag in _TAGS.items() if report.get(key) is not None},
            )
            for report in reports[self._written :]
        )
        if self._written:
            # A running TensorBoard keeps the file open, and would miss one that took its place.
            with (self._run / EVENTS).open("ab") as file:
                file.write(events)
        else:
            write_file(self._run / EVENTS, tensorboard.header(started) + events)
        self._written = len(reports)
        # Last, because it is the sign that a run has reached its step.
        write_file(self._run / METRICS, "".join(json.dumps(report) + "\n" for report in reports))
