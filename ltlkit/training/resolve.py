"""Resolving a run's settings from flags, a config file, and any run that it continues.

`train` and `experiment` both end in `settle`. Nothing here loads torch.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from data_gen.datasets.folder import NOT_YET_A_DATASET, PAIR_SUFFIXES, folder_task
from data_gen.pipeline.mix import parse_mix
from data_gen.task import Task
from ltlkit.config.settings import (
    FIXED_KEYS,
    MODEL_KEYS,
    RESUMED_KEYS,
    Embedding,
    Loss,
    TrainSettings,
)
from ltlkit.config.shipped import locate
from ltlkit.models.architectures import choose_design, design_of
from ltlkit.runs import run_files
from solvers.support.errors import InputError
from solvers.support.files import beside, inner_suffix
from solvers.support.options import SettingError, build, read_yaml


class Start(NamedTuple):
    """The settings that a run has unless the user gives others."""

    settings: TrainSettings
    reason: str  # for its architecture
    fixed: tuple[str, ...] = ()  # the keys that may not change


def resolve_settings(
    source: Path, flags: Mapping[str, Any], run: Path, resume: bool, overwrite: bool
) -> TrainSettings:
    """Give the settings for training `run` on a dataset folder, or by a YAML file.

    Flags win over the file, and the file wins over a resumed run or an `init` model.
    """
    return resolve_with_reason(source, flags, run, resume, overwrite)[0]


def resolve_with_reason(
    source: Path, flags: Mapping[str, Any], run: Path, resume: bool, overwrite: bool
) -> tuple[TrainSettings, str]:
    """Give the result of `resolve_settings`, and the reason for its architecture."""
    if not source.exists():
        raise InputError("there is no such dataset folder or config file", source)
    if inner_suffix(source) == ".txt":
        raise InputError("is a data file; name the folder that holds train.txt", source)
    if inner_suffix(source) in PAIR_SUFFIXES:
        raise InputError(NOT_YET_A_DATASET, source)
    _refuse_foreign_config(run, source)
    given, lines = _given(source, flags)
    init = locate(given["init"]) if given.get("init") else None
    if (has_checkpoint := (run / run_files.CHECKPOINT).exists()) and resume:
        start = _resumed(run, given)
    elif not overwrite and (has_checkpoint or (run / run_files.WEIGHTS).exists()):
        hint = "it has no checkpoint to resume" if resume else "pass --resume to continue it"
        raise InputError(f"already holds a run; {hint}, or --overwrite to replace it", run)
    elif init:
        start = fine_tuned(init)
    else:
        data = given.get("data")
        start = from_scratch(given, folder_task(data) if data and data.exists() else None)

    try:
        settings = settle(start, given)
    except SettingError as error:
        raise error.at(source, lines[error.key]) if error.key in lines else error from None
    if settings.data is None:
        raise InputError("names no dataset; add 'data: FOLDER', or pass --data", source)
    if not settings.data.exists():
        place = (source, lines["data"]) if "data" in lines else ()
        raise InputError(f"there is no dataset folder {settings.data}", *place)
    return settings, start.reason


def from_scratch(given: Mapping[str, Any], task: Task | None, in_experiment: bool = False) -> Start:
    """Start a new model, with the defaults that suit its task and the `given` settings."""
    design, reason = choose_design(given, task, in_experiment)
    defaults: dict[str, Any] = {"architecture": design.architecture, **design.defaults}
    if given.get("copy_head"):
        defaults["loss"] = Loss.CROSS_ENTROPY
    if task and task.continues:
        defaults |= design.text_defaults
    if task:
        keys = design.keys - _ruled_out(given)
        defaults |= {key: value for key, value in task.model_defaults.items() if key in keys}
    if not in_experiment:
        defaults |= design.train_defaults
    return Start(TrainSettings(**defaults), reason)


def fine_tuned(model: Path) -> Start:
    stored = run_files.read_config(model).settings
    values = {**design_of(stored).defaults, **{key: getattr(stored, key) for key in MODEL_KEYS}}
    return Start(TrainSettings(**values), "the model to fine-tune has it", FIXED_KEYS)


def settle(start: Start, given: Mapping[str, Any]) -> TrainSettings:
    """Lay the `given` values over `start`, and check the result."""
    settings = replace(start.settings, **given)
    for key in start.fixed:
        if getattr(settings, key) != (stored := getattr(start.settings, key)):
            raise SettingError(key, f"is {stored} in the stored model, and cannot change")
    design = design_of(settings)
    if foreign := design.foreign_keys.intersection(given):
        cause = f"is not a setting of the {design.architecture} architecture"
        raise SettingError(min(foreign), cause)
    design.check(settings)
    if settings.mix is not None:
        parse_mix(settings.mix)
    return settings


def _given(source: Path, flags: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
    """Give the user's settings in their declared types, and the lines of those from a file."""
    written, lines = ({"data": source}, {}) if source.is_dir() else read_yaml(source)
    lines = {key: line for key, line in lines.items() if key not in flags}
    written |= flags
    if not written.get("architecture"):
        written.pop("architecture", None)
    typed = asdict(build(TrainSettings, written, source, lines))
    for key in lines.keys() & {"data", "hold_out"}:
        typed[key] = typed[key] and beside(typed[key], source)
    return {key: typed[key] for key in written}, lines


def _resumed(run: Path, given: Mapping[str, Any]) -> Start:
    stored = run_files.read_config(run).settings
    if "minutes" in given or "steps" in given:
        stored = replace(stored, minutes=None, steps=None)
    return Start(stored, "the resumed run has it", RESUMED_KEYS)


def _ruled_out(given: Mapping[str, Any]) -> set[str]:
    """List the settings that a task may not change by default, beside those `given`."""
    keys = {"normalize_features"} if given.get("loss") == Loss.ADACOS else set()
    if given.get("embedding", Embedding.DUAL_PART) != Embedding.DUAL_PART:
        return keys | {"symbol_heads", "draw_per_sample"}
    return keys | {"draw_per_sample"} if given.get("redraw_every") == 0 else keys


def _refuse_foreign_config(run: Path, source: Path) -> None:
    """A run writes its own config.yaml, which must never take the place of the user's."""
    path = run / run_files.CONFIG
    if path.exists() and (path.samefile(source) or "format_version" not in read_yaml(path)[0]):
        raise InputError("would be replaced by the run's own config; choose another --out", path)
