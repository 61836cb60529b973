"""Settling a run's settings from a config file, flags, and any run that it continues."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_gen.datasets.folder import folder_task
from data_gen.pipeline.mix import parse_mix
from ltlkit.config.settings import (
    FIXED_KEYS,
    FOREIGN_KEYS,
    MODEL_KEYS,
    SCHEDULE_KEYS,
    Architecture,
    TrainSettings,
    defaults_for,
)
from ltlkit.config.shipped import locate
from ltlkit.runs import model_files, run_files
from solvers.support.errors import InputError
from solvers.support.files import beside
from solvers.support.options import SettingError, build, read_yaml


def resolve_settings(
    source: Path, flags: Mapping[str, Any], run: Path, resume: bool, overwrite: bool
) -> TrainSettings:
    """Flags win over the config file, and that over a resumed run or an `init` model.

    `source` is a dataset folder or a YAML file.
    """
    if not source.exists():
        raise InputError("there is no such dataset folder or config file", source)
    if source.suffix.lower() == ".txt":
        raise InputError("is a data file; name the folder that holds train.txt", source)
    _refuse_foreign_config(run, source)
    given, lines = ({"data": source}, {}) if source.is_dir() else read_yaml(source)
    given = {**given, **flags}
    lines = {key: line for key, line in lines.items() if key not in flags}

    inherited: dict[str, Any] = {}
    fixed = list(FIXED_KEYS)
    if resume and (run / run_files.CHECKPOINT).exists():
        inherited = dataclasses.asdict(model_files.read_config(run).settings)
        fixed += ["symbols", *SCHEDULE_KEYS, "optimizer", "teacher"]
        if "minutes" in given or "steps" in given:
            inherited |= {"minutes": None, "steps": None}
    elif not overwrite and any(
        (run / name).exists() for name in (run_files.WEIGHTS, run_files.CHECKPOINT)
    ):
        hint = "it has no checkpoint to resume" if resume else "pass --resume to continue it"
        raise InputError(f"already holds a run; {hint}, or --overwrite to replace it", run)
    elif given.get("init"):
        base = model_files.read_config(locate(str(given["init"]))).settings
        inherited = {key: getattr(base, key) for key in MODEL_KEYS}

    data = _path(given.get("data", inherited.get("data")), source, "data" in lines)
    if inherited:
        start = inherited | {"architecture": inherited["architecture"] or Architecture.TRANSFORMER}
    else:
        start = defaults_for(given, folder_task(data) if data and data.exists() else None)
    settings = build(TrainSettings, start | given, source, lines)
    try:
        _require_consistent(settings, given, {k: start[k] for k in fixed if k in inherited})
    except SettingError as error:
        raise error.at(source, lines[error.key]) if error.key in lines else error from None
    if data is None:
        raise InputError("names no dataset; add 'data: FOLDER', or pass --data", source)
    if not data.exists():
        place = (source, lines["data"]) if "data" in lines else ()
        raise InputError(f"there is no dataset folder {data}", *place)
    hold_out = _path(settings.hold_out, source, "hold_out" in lines)
    return dataclasses.replace(settings, data=data, hold_out=hold_out)


def _path(value: object, source: Path, is_from_file: bool) -> Path | None:
    if value is None:
        return None
    path = Path(str(value).strip())
    return beside(path, source) if is_from_file else path


def _require_consistent(
    settings: TrainSettings, given: Mapping[str, Any], stored: Mapping[str, Any]
) -> None:
    for key, value in stored.items():
        if getattr(settings, key) != value:
            raise SettingError(key, f"is {value} in the stored model, and cannot change")
    architecture = settings.architecture or Architecture.TRANSFORMER
    for key in sorted(FOREIGN_KEYS[architecture].intersection(given)):
        raise SettingError(key, f"is not a setting of the {architecture} architecture")
    if settings.mix is not None:
        parse_mix(settings.mix)


def _refuse_foreign_config(run: Path, source: Path) -> None:
    """A run writes its own config.yaml, which must never take the place of the user's."""
    path = run / run_files.CONFIG
    if path.exists() and (path.samefile(source) or "format_version" not in read_yaml(path)[0]):
        raise InputError("would be replaced by the run's own config; choose another --out", path)
