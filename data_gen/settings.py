"""The settings of `generate`."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from data_gen.options import SettingError, coerce_fields, option
from data_gen.symbols import MAX_SYMBOLS
from solvers.reasoner import DEFAULT_TIMEOUT

MAX_DRAWN_SIZE = 300


class Labels(StrEnum):
    SHORTEST = "shortest"
    SPOT = "spot"


@dataclass(frozen=True)
class DataSettings:
    count: int = option(10_000, "Samples in total, split 80/10/10.", minimum=1)
    aps: str = option("5", "Propositions to draw from; with M..N, at least M of N in each formula.")
    size: str = option("1..35", "Sizes in Polish tokens, MIN..MAX, spread evenly.")
    seed: int = option(0, "Seed of the draw.")
    operators: str | None = option(
        None,
        "Operators and their weights, as in '! X U & |:0.5 0 1', or 'all'. Default: DeepLTL's.",
    )
    labels: Labels = option(Labels.SHORTEST, "Shortest answers, or Spot's and PySAT's own.")
    perturbed: bool = option(
        False, "Rename each training sample in order of first appearance in its answer."
    )
    source: Path | None = option(None, "Label this file's formulas instead.", flag="--from")
    timeout: float = option(DEFAULT_TIMEOUT, "Seconds for one label by Spot or PySAT.", 0.001)

    def __post_init__(self) -> None:
        coerce_fields(self)
        if self.sizes.start < 1:
            raise SettingError("size", "must start at 1 or more")
        _ = self.name_counts

    @property
    def sizes(self) -> range:
        return _span("size", self.size, 1, MAX_DRAWN_SIZE)

    @property
    def name_counts(self) -> range:
        """How many distinct names a problem may have."""
        return _span("aps", self.aps, 0, MAX_SYMBOLS)


def _span(key: str, text: str, default_low: int, limit: int) -> range:
    match = re.fullmatch(r"(?:([0-9]{1,9})\s*(?:\.\.|-)\s*)?([0-9]{1,9})", text)
    if not match:
        raise SettingError(key, f"must be a number or a range such as 5..10, not {text!r}")
    low, high = int(match[1] or default_low), int(match[2])
    if not 1 <= high <= limit:
        raise SettingError(key, f"must end between 1 and the limit of {limit}, not at {high}")
    if low > high:
        raise SettingError(key, f"must run upwards, not from {low} to {high}")
    return range(low, high + 1)
