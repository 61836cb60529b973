"""Reading an experiment file into the datasets, runs and tests that it asks for."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from data_gen.settings import DataSettings
from data_gen.task import Task
from data_gen.tasks import can_be_tested_on, find_task
from ltlkit.config.settings import TrainSettings
from ltlkit.config.shipped import locate
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.models.architectures import design_of
from ltlkit.runs import migration
from ltlkit.runs.run_files import WEIGHTS, read_config
from ltlkit.training.resolve import fine_tuned, from_scratch, settle
from solvers.support.errors import InputError
from solvers.support.files import beside, unpacked_name
from solvers.support.options import SettingError, require_version
from solvers.support.yaml_nodes import Value, overlaid, read_yaml_tree, settings_of

FORMAT_VERSION = 1
DEFAULT_SCALE = "cpu"
MOST_RUNS = 10_000

_PARTS = ("seeds", "data", "train", "evaluate", "tests", "models")
_TOP = ("format_version", "title", "about", "task", *_PARTS, "scales")
_DATA, _EVALUATE = ([f.name for f in fields(kind)] for kind in (DataSettings, EvaluationSettings))
_TRAIN = [field.name for field in fields(TrainSettings) if field.name not in ("data", "seed")]
_MEASURES = ("correct", "exact", "alpha_covariance")

Block = dict[str, Value]


@dataclass(frozen=True)
class Training:
    data: DataSettings
    settings: TrainSettings


@dataclass(frozen=True)
class PlannedModel:
    name: str
    runs: list[Training] | list[Path]  # one for each seed, or one that is trained already
    published: Mapping[str, Mapping[str, float]]  # by test and measure


class Test(NamedTuple):
    task: Task
    data: DataSettings


@dataclass(frozen=True)
class Plan:
    name: str
    title: str
    about: str
    task: Task
    tests: Mapping[str, Test]
    evaluation: EvaluationSettings
    models: list[PlannedModel]


def read_plans(paths: Sequence[Path], scale: str, most_seeds: int | None = None) -> list[Plan]:
    """Read experiment files. Every mistake in a setting is raised here, before any work."""
    plans: dict[str, Plan] = {}
    for path in dict.fromkeys(paths):
        plan = _read_plan(path, scale.lower(), most_seeds)
        if plans.setdefault(plan.name, plan) is not plan:
            raise InputError("has the name of another file, and would take over its report", path)
    return list(plans.values())


def _read_plan(path: Path, scale: str, most_seeds: int | None) -> Plan:
    root = _at_scale(read_yaml_tree(path), scale)
    empty = replace(root, content=None)
    top = dict.fromkeys(_TOP, empty) | root.keyed("an experiment", _TOP)
    version = {"format_version": top["format_version"].content or FORMAT_VERSION}
    require_version(version, FORMAT_VERSION, path)
    if top["task"].content is None or not top["models"].named("models"):
        raise InputError("an experiment needs a 'task' and at least one of 'models'", path)
    task = find_task(top["task"].text("task"), path, top["task"].line)

    named = top["tests"].named("tests") or {"test": top["data"]}
    tests = {name: _test(name, test, task) for name, test in named.items()}
    evaluation = top["evaluate"].keyed("evaluate", _EVALUATE)
    models: dict[str, PlannedModel] = {}
    for name, value in top["models"].named("models").items():
        for model in _models(name, value, top, task, tests):
            if model.name in models:
                raise value.error(f"two models are named {model.name!r}")
            models[model.name] = replace(model, runs=model.runs[:most_seeds])
            if sum(len(model.runs) for model in models.values()) > MOST_RUNS:
                raise value.error(f"this is past the limit of {MOST_RUNS:,} runs")
    title, about = (top[key].content and top[key].text(key) for key in ("title", "about"))
    name = unpacked_name(path).stem
    return Plan(
        name if scale == DEFAULT_SCALE else f"{name}-{slug(scale)}",
        str(title or name),
        str(about or "").strip(),
        task,
        tests,
        settings_of(EvaluationSettings, evaluation, top["evaluate"]),
        list(models.values()),
    )


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:40]


def _at_scale(root: Value, scale: str) -> Value:
    top = root.keyed("an experiment", _TOP)
    scales = top["scales"].named("scales") if "scales" in top else {}
    for name, changes in scales.items():
        changes.keyed(name, _PARTS)
        if name.lower() == scale:
            return overlaid(root, changes) if changes.content else root
    if scale != DEFAULT_SCALE:
        known = ", ".join(dict.fromkeys([DEFAULT_SCALE, *scales]))
        raise InputError(f"has no scale {scale!r}; choose from {known}", root.path)
    return root


def _models(
    name: str, value: Value, top: Block, task: Task, tests: Mapping[str, Test]
) -> Iterator[PlannedModel]:
    own = value.keyed(name, [*_TRAIN, "data", "seeds", "published", "use"])
    published = _published(own.pop("published"), tests) if "published" in own else {}
    if use := own.pop("use", None):
        if own:
            raise use.error(f"a model to 'use' is not trained, so it takes no '{next(iter(own))}'")
        yield PlannedModel(name, [_stored_run(use, task)], published)
        return
    seeds = _seeds(own.pop("seeds", top["seeds"]))
    own_data = own.pop("data").keyed("data", _DATA) if "data" in own else {}
    train = overlaid(top["train"], replace(value, content=own)).keyed("train", _TRAIN)
    names = set()
    for swept, choice in _sweep(train, value):
        settings, dropped = _train_settings(choice, own, value, task)
        # A sweep over a setting that was dropped gives the same model again.
        words = [text for key, text in swept.items() if key not in dropped]
        for swept_data, block in _sweep(top["data"].keyed("data", _DATA) | own_data, value):
            if (full_name := ", ".join([name, *words, *swept_data.values()])) not in names:
                names.add(full_name)
                data = _data(block, value, task)
                runs = [Training(data, replace(settings, seed=seed)) for seed in seeds]
                yield PlannedModel(full_name, runs, published)


def _sweep(block: Block, owner: Value) -> Iterator[tuple[dict[str, str], Block]]:
    """Yield each way to take one value from every list, with words for it. Null drops its key."""
    lists = {key: value.each() for key, value in block.items() if isinstance(value.content, list)}
    if not 0 < math.prod(map(len, lists.values())) <= MOST_RUNS:
        raise owner.error(f"its lists of values must give 1 to {MOST_RUNS:,} runs")
    for values in product(*lists.values()):
        chosen = dict(zip(lists, values, strict=True))
        kept = {key: value for key, value in (block | chosen).items() if value.content is not None}
        yield {key: f"{key} {value.content}" for key, value in chosen.items()}, kept


def _train_settings(
    block: Block, own: Collection[str], owner: Value, task: Task
) -> tuple[TrainSettings, set[str]]:
    """Give a model's settings, and the keys that were dropped from them.

    Shared settings of another architecture are dropped. A model's `own` stay, to be refused.
    """
    files = {"hold_out": _existing(block["hold_out"])} if "hold_out" in block else {}
    if "init" in block:
        files["init"] = _stored_run(block["init"], task)
    typed = settings_of(TrainSettings, block, owner, **files)
    given = {key: getattr(typed, key) for key in block}
    start = (
        fine_tuned(files["init"])
        if "init" in files
        else from_scratch(given, task, in_experiment=True)
    )
    dropped = design_of(replace(start.settings, **given)).foreign_keys & (block.keys() - own)
    try:
        return settle(start, {key: x for key, x in given.items() if key not in dropped}), dropped
    except SettingError as error:
        raise block.get(error.key, owner).error(error.cause) from None


def _test(name: str, value: Value, task: Task) -> Test:
    block = value.keyed(name, ["task", *_DATA])
    if own := block.pop("task", None):
        other = find_task(own.text("task"), own.path, own.line)
        if not can_be_tested_on(task, other):
            raise own.error(f"a model for {task.name} cannot be tested on {other.name}")
        task = other
    return Test(task, _data(block, value, task))


def _data(block: Block, owner: Value, task: Task) -> DataSettings:
    more = {key: default for key, default in task.defaults.items() if key not in block}
    more |= {key: _existing(block[key]) for key in ("source", "templates") if key in block}
    return migration.experiment_data(settings_of(DataSettings, block, owner, **more))


def _seeds(value: Value) -> list[int]:
    """Read a number of seeds, or a list of them."""
    texts = [item.text("a seed") for item in value.each()] if value.content is not None else ["1"]
    if all(re.fullmatch("[0-9]{1,18}", text) for text in texts):
        numbers = list(map(int, texts))
        seeds = numbers if isinstance(value.content, list) else range(numbers[0])
        if 0 < len(seeds) <= MOST_RUNS and len(set(seeds)) == len(seeds):
            return list(seeds)
    raise value.error(f"seeds must be a count from 1 to {MOST_RUNS:,}, or a list such as [0, 1, 2]")


def _published(value: Value, tests: Mapping[str, Test]) -> dict[str, dict[str, float]]:
    published = {}
    for test, figures in value.named("published").items():
        if test not in tests:
            raise figures.error(f"there is no test {test!r}; the tests are {', '.join(tests)}")
        texts = [figure.text("a figure") for figure in figures.each()]
        if len(texts) > len(_MEASURES) or not all(re.fullmatch(r"\d+\.?\d*", t) for t in texts):
            raise figures.error("expected % correct, or [correct, exact, alpha-covariance]")
        published[test] = dict(zip(_MEASURES, map(float, texts), strict=False))
    return published


def _existing(value: Value) -> Path:
    path = beside(Path(value.text("a path")), value.path)
    if not path.is_file():
        raise value.error(f"there is no file {path}")
    return path


def _stored_run(value: Value, task: Task) -> Path:
    """Find the run folder that `value` names, which must hold a model for `task`."""
    name = migration.model_name(value.text("a run"))
    found = [run for run in (locate(name), value.path.parent / name) if (run / WEIGHTS).is_file()]
    if not found:
        raise value.error(f"{name} is neither a run folder nor a shipped model")
    if read_config(found[0]).task.name != task.name:
        raise value.error(f"{name} is not a model for {task.name}")
    return found[0]
