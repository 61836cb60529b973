"""Bringing what earlier releases stored up to date as it is loaded.

Every reader of a run, an experiment file or a journal of `solve` passes through here, so that no
other code needs to know an earlier form.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from data_gen.settings import DataSettings
from data_gen.splits import ORDERED_RULE
from ltlkit.config.settings import Architecture
from ltlkit.config.shipped import FORMER_NAMES, new_name
from solvers.portfolio import DEFAULT_TIMEOUT


def model_name(stored: str) -> str:
    """Give today's name for the run or shipped model that a stored file names."""
    return new_name(stored) or stored


def journal_names(model: str | None) -> list[str | None]:
    """List the names under which an unfinished `solve` may have begun with this model."""
    return [model, *(former for former, name in FORMER_NAMES.items() if name == model)]


def run_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The first runs named no architecture. Any other setting that is missing has its default."""
    settings = {**stored}
    settings["architecture"] = settings.get("architecture") or Architecture.TRANSFORMER
    if isinstance(init := settings.get("init"), str):
        settings["init"] = model_name(init)
    return settings


def run_metadata(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A run that recorded no split rules was trained when there was only the first."""
    return {"split_rules": [ORDERED_RULE], **stored}


def training_report(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A measure that a checkpoint's report lacks was not taken."""
    return {"collapse": None, "val_samples": None, **stored}


def experiment_data(stored: DataSettings) -> DataSettings:
    """An experiment's work is filed under hashes in which this time limit counts as none."""
    return replace(stored, timeout=None) if stored.timeout == DEFAULT_TIMEOUT else stored
