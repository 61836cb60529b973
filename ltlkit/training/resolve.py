"""Resolving a run's settings from flags, a config file, and any run that it continues.

`train` and `experiment` both end in `settle`. Nothing here loads torch.
"""

from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from data_gen.datasets.folder import folder_task
from data_gen.pipeline.mix import parse_mix
from data_gen.task import SequenceTask, Task
from ltlkit.config.settings import (
    FIXED_KEYS,
    MODEL_KEYS,
    RESUMED_KEYS,
    Architecture,
    Embedding,
    Loss,
    TrainSettings,
)
from ltlkit.config.shipped import locate
from ltlkit.models.architectures import ARCHITECTURES, REVISION_2_DEFAULTS, design_of
from ltlkit.runs import run_files
from solvers.support.errors import InputError
from solvers.support.files import beside, inner_suffix
from solvers.support.options import SettingError, build, is_true, read_yaml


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
    _refuse_foreign_config(run, source)
    given, lines = ({"data": source}, {}) if source.is_dir() else read_yaml(source)
    given = {**given, **flags}
    lines = {key: line for key, line in lines.items() if key not in flags}

    start: dict[str, Any] = {}
    fixed: tuple[str, ...] = ()
    if (has_checkpoint := (run / run_files.CHECKPOINT).exists()) and resume:
        stored = run_files.read_config(run).settings
        start, fixed = asdict(stored) | _named_architecture(stored), RESUMED_KEYS
        reason = "the resumed run has it"
        if "minutes" in given or "steps" in given:
            start |= {"minutes": None, "steps": None}
    elif not overwrite and (has_checkpoint or (run / run_files.WEIGHTS).exists()):
        hint = "it has no checkpoint to resume" if resume else "pass --resume to continue it"
        raise InputError(f"already holds a run; {hint}, or --overwrite to replace it", run)
    elif given.get("init"):
        stored = run_files.read_config(locate(str(given["init"]))).settings
        start, fixed = inherited(stored), FIXED_KEYS
        reason = "the model to fine-tune has it"

    data = _path(given.get("data", start.get("data")), source, "data" in lines)
    if not start:
        task = folder_task(data) if data and data.exists() else None
        start, reason = defaults_for(given, task)
    settings = settle(start, given, fixed, source, lines)
    if data is None:
        raise InputError("names no dataset; add 'data: FOLDER', or pass --data", source)
    if not data.exists():
        place = (source, lines["data"]) if "data" in lines else ()
        raise InputError(f"there is no dataset folder {data}", *place)
    hold_out = _path(settings.hold_out, source, "hold_out" in lines)
    return replace(settings, data=data, hold_out=hold_out), reason


def inherited(stored: TrainSettings) -> dict[str, Any]:
    """Give the defaults of a run that fine-tunes a model with these settings."""
    values = {key: getattr(stored, key) for key in MODEL_KEYS}
    return {**design_of(stored).defaults, **values, **_named_architecture(stored)}


def defaults_for(
    given: Mapping[str, object], task: Task | None, in_experiment: bool = False
) -> tuple[dict[str, Any], str]:
    """Give a new run's defaults for its task and `given` settings, and why it has its architecture.

    For `ltl` and `prop`, `train` prefers the newest designs. An experiment takes one only by name,
    because its stored work is filed under its settings, and so its file must keep its meaning.
    """
    is_ltl_or_prop = task is None or (task.logic is not None and not task.logic.is_finite)
    prefers_newest = is_ltl_or_prop and not in_experiment
    name, reason = _choose_architecture(given, task, prefers_newest)
    defaults: dict[str, Any] = {"architecture": name}
    if is_true(given.get("copy_head")):
        defaults["loss"] = Loss.CROSS_ENTROPY
    if name in ARCHITECTURES:  # `settle` reports any other name
        design = ARCHITECTURES[Architecture(name)]
        defaults |= {**design.defaults, **(design.text_defaults if task and task.continues else {})}
        defaults |= _defaults_of_task(task, design.keys, given) if task else {}
    revision = given.get("revision", 2 if prefers_newest else 1)
    if name == Architecture.LOOPED and _equals(revision, 2) and not in_experiment:
        defaults |= REVISION_2_DEFAULTS
    return defaults, reason


def _defaults_of_task(task: Task, keys: Set[str], given: Mapping[str, object]) -> dict[str, object]:
    """Give those of a task's own defaults that go with the architecture's `keys` and the rest."""
    embedding = str(given.get("embedding", Embedding.DUAL_PART)).strip().lower().replace("_", "-")
    if embedding != Embedding.DUAL_PART:
        keys = keys - {"symbol_heads", "draw_per_sample"}
    if _equals(given.get("redraw_every"), 0):
        keys = keys - {"draw_per_sample"}
    return {key: value for key, value in task.model_defaults.items() if key in keys}


def settle(
    start: Mapping[str, Any],
    given: Mapping[str, Any],
    fixed: tuple[str, ...],
    source: Path,
    lines: Mapping[str, int],
) -> TrainSettings:
    """Lay the `given` values over `start`, in which those that are `fixed` may not change.

    A mistake in a key of `lines` is reported at that line of `source`.
    """
    settings = build(TrainSettings, {**start, **given}, source, lines)
    try:
        for key in fixed:
            if getattr(settings, key) != start[key]:
                raise SettingError(key, f"is {start[key]} in the stored model, and cannot change")
        for key in sorted(design_of(settings).foreign_keys.intersection(given)):
            architecture = settings.architecture or Architecture.TRANSFORMER
            raise SettingError(key, f"is not a setting of the {architecture} architecture")
        if settings.mix is not None:
            parse_mix(settings.mix)
    except SettingError as error:
        raise error.at(source, lines[error.key]) if error.key in lines else error from None
    return settings


def _choose_architecture(
    given: Mapping[str, object], task: Task | None, may_draft: bool
) -> tuple[str, str]:
    """Give a new run's architecture, and the reason for it."""
    if given.get("architecture"):
        return str(given["architecture"]).strip().lower(), "you asked for it"
    if isinstance(task, SequenceTask):
        return Architecture.DECODER, f"it is the default for {task.name}"
    if task and not task.is_tree:
        return Architecture.TRANSFORMER, f"it is the default for {task.name}"
    of_transformers = ARCHITECTURES[Architecture.LOOPED].foreign_keys.intersection(given)
    not_of_drafting = ARCHITECTURES[Architecture.DRAFTING].foreign_keys.intersection(given)
    if may_draft and "drafts" in given and not _equals(given["drafts"], 0):
        if not not_of_drafting:
            return Architecture.DRAFTING, "you set 'drafts'"
        if keys := of_transformers & not_of_drafting:
            return Architecture.TRANSFORMER, f"drafting has no setting '{min(keys)}'"
    if of_transformers:
        return Architecture.TRANSFORMER, f"you set '{min(of_transformers)}'"
    if may_draft and not_of_drafting:
        return Architecture.LOOPED, f"you set '{min(not_of_drafting)}'"
    default = Architecture.DRAFTING if may_draft else Architecture.LOOPED
    return default, f"it is the default for {task.name if task else 'formulas'}"


def _named_architecture(stored: TrainSettings) -> dict[str, Any]:
    return {"architecture": stored.architecture or Architecture.TRANSFORMER}


def _equals(value: object, number: int) -> bool:
    """Tell whether the value of a setting that has not been coerced yet means this number."""
    with suppress(ValueError):
        return float(str(value)) == number
    return False


def _path(value: object, source: Path, is_from_file: bool) -> Path | None:
    if value is None:
        return None
    path = Path(str(value).strip())
    return beside(path, source) if is_from_file else path


def _refuse_foreign_config(run: Path, source: Path) -> None:
    """A run writes its own config.yaml, which must never take the place of the user's."""
    path = run / run_files.CONFIG
    if path.exists() and (path.samefile(source) or "format_version" not in read_yaml(path)[0]):
        raise InputError("would be replaced by the run's own config; choose another --out", path)
