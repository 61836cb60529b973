"""Settling a run's settings from a config file, flags, and any run that it continues."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_gen.options import SettingError, build, read_yaml
from ltlkit import runs
from ltlkit.settings import MODEL_KEYS, TrainSettings
from solvers.errors import InputError

# Stored weights fit whatever these are set to.
_CHANGEABLE = ("symbols", "dropout")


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
    fixed = [key for key in MODEL_KEYS if key not in _CHANGEABLE]
    if resume and (run / runs.CHECKPOINT).exists():
        inherited = dataclasses.asdict(runs.read_config(run).settings)
        fixed += ["symbols", "optimizer"]
        if "minutes" in given or "steps" in given:
            inherited |= {"minutes": None, "steps": None}
    elif not overwrite and any((run / name).exists() for name in (runs.WEIGHTS, runs.CHECKPOINT)):
        hint = "it has no checkpoint to resume" if resume else "pass --resume to continue it"
        raise InputError(f"already holds a run; {hint}, or --overwrite to replace it", run)
    elif given.get("init"):
        base = runs.read_config(Path(str(given["init"]))).settings
        inherited = {key: getattr(base, key) for key in MODEL_KEYS}

    settings = build(TrainSettings, inherited | given, source, lines)
    for key in fixed:
        if key in inherited and getattr(settings, key) != inherited[key]:
            error = SettingError(key, f"is {inherited[key]} in the stored model, and cannot change")
            raise error.at(source, lines[key]) if key in lines else error
    if settings.data is None:
        raise InputError("names no dataset; add 'data: FOLDER', or pass --data", source)
    if not settings.data.exists():
        if "data" not in lines or not (source.parent / settings.data).exists():
            place = (source, lines["data"]) if "data" in lines else ()
            raise InputError(f"there is no dataset folder {settings.data}", *place)
        settings = dataclasses.replace(settings, data=source.parent / settings.data)
    return settings


def _refuse_foreign_config(run: Path, source: Path) -> None:
    """A run writes its own config.yaml, which must never take the place of the user's."""
    path = run / runs.CONFIG
    if path.exists() and (path.samefile(source) or "format_version" not in read_yaml(path)[0]):
        raise InputError("would be replaced by the run's own config; choose another --out", path)
