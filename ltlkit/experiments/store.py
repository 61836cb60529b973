"""The folder in which experiments keep their datasets, runs, scores and reports.

A dataset, a run or a score is filed under a hash of everything that it depends on. Experiments
therefore share them, and a changed setting makes a new one without spoiling the old.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from data_gen.pipeline.generation import GENERATOR_VERSION
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_RULE, SPLIT_RULES
from data_gen.task import Task
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.experiments.plan import Plan, Test, Training, slug
from ltlkit.reports.results import FORMAT_VERSION
from ltlkit.runs import run_files
from solvers.support.files import write_file
from solvers.support.options import as_plain, require_version

_WITHOUT_EFFECT = ("device", "report_seconds", "validation_samples")


@dataclass(frozen=True)
class Store:
    root: Path
    split_rule: int = SPLIT_RULE

    def for_plan(self, plan: Plan) -> "Store":
        """Return this store under the split rule with which the experiment has got furthest.

        Its training and test data must share one rule. A new experiment gets the current one.
        """
        stores = [replace(self, split_rule=rule) for rule in SPLIT_RULES]
        return max(stores, key=lambda store: store._work_done(plan))

    def data(self, task: Task, settings: DataSettings) -> Path:
        return self.root / "data" / f"{task.name}-{self._data_key(task, settings)}"

    def run(self, task: Task, run: Training | Path, name: str) -> Path:
        """Return a run's folder, which is named after the first model that asked for it."""
        if isinstance(run, Path):
            return run
        key, folder = self.run_key(task, run), self.root / "runs"
        new = folder / f"{task.name}-{slug(name)}-seed{run.settings.seed}-{key}"
        return min(folder.glob(f"*-{key}"), default=new)

    def score(
        self, task: Task, run: Training | Path, test: Test, settings: EvaluationSettings
    ) -> Path:
        key = _digest(self.run_key(task, run), self._data_key(*test), changed(settings))
        return self.root / "scores" / f"{key}.json"

    def baselines(self, test: Test, limit: int | None) -> Path:
        return self.root / "scores" / f"baselines-{_digest(self._data_key(*test), limit)}.json"

    def report(self, name: str) -> Path:
        return self.root / "reports" / name

    def run_key(self, task: Task, run: Training | Path) -> str:
        """Hash the data and settings of a run, or the files of one that was trained elsewhere."""
        if isinstance(run, Path):
            return _digest(_content(run / run_files.WEIGHTS), _content(run / run_files.CONFIG))
        settings, files = run.settings, dict[str, object]()
        if settings.init:
            files["init"] = self.run_key(task, Path(settings.init))
        if settings.hold_out:
            files["hold_out"] = _content(settings.hold_out)
        return _digest(self._data_key(task, run.data), changed(settings) | files)

    def _data_key(self, task: Task, settings: DataSettings) -> str:
        file = settings.source or settings.templates
        content = _content(file) if file else None
        return _digest(task.name, changed(settings), content, GENERATOR_VERSION, self.split_rule)

    def _work_done(self, plan: Plan) -> int:
        """Count the experiment's runs and scores that are here."""
        task, tests = plan.task, plan.tests.values()
        runs = [run for model in plan.models for run in model.runs]
        paths = [self.run(task, run, "") for run in runs]
        paths += [self.score(task, run, test, plan.evaluation) for run in runs for test in tests]
        return sum(path.exists() for path in paths)


def save(path: Path, result: Mapping[str, object]) -> None:
    write_file(path, json.dumps({"format_version": FORMAT_VERSION, "result": result}))


def load(path: Path) -> Any:
    """Return what `save` stored, or None if it is missing or damaged and must be computed again."""
    with suppress(FileNotFoundError, ValueError):
        stored = json.loads(path.read_bytes())
        if isinstance(stored, dict) and isinstance(result := stored.get("result"), dict):
            require_version(stored, FORMAT_VERSION, path)
            return result
    return None


def changed(settings: Any) -> dict[str, Any]:
    """Return only the settings that differ from the defaults, so that a new one moves no hash.

    An architecture is always among them.
    """
    plain = as_plain(settings)
    defaults = {each.name: each.default for each in fields(settings)} | {"architecture": None}
    keys = (key for key in plain if getattr(settings, key) != defaults[key])
    return {key: plain[key] for key in keys if key not in _WITHOUT_EFFECT}


def _content(path: Path) -> str:
    return blake2b(path.read_bytes()).hexdigest()


def _digest(*parts: object) -> str:
    return blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=6).hexdigest()
