"""The settings of `ltlkit export`."""

from dataclasses import dataclass

from data_gen.symbols import MAX_SYMBOLS
from solvers.logic.formula import Logic
from solvers.support.options import SettingError, coerce_fields, option

MAX_RENAMINGS = 10_000


@dataclass(frozen=True)
class ExportSettings:
    split: str | None = option(None, "train, val or test, of a dataset folder. Default: test.")
    logic: Logic | None = option(None, "The logic of the grid. Default: ltl.")
    limit: int | None = option(None, "Write only so many samples, evenly spaced.", minimum=1)
    renamings: int = option(0, "Renamed variants of a formula, for alpha-covariance.", minimum=0)
    renamed: int | None = option(
        None, "Formulas to rename, for each number of propositions. Default: all.", minimum=1
    )
    symbols: int | None = option(
        None, "Rename onto the first so many symbols. Default: those of the data.", minimum=1
    )
    prompts: bool = option(False, "Add a prompt for a language model.", flag="--prompts")

    def __post_init__(self) -> None:
        coerce_fields(self)
        for key, most in (("renamings", MAX_RENAMINGS), ("symbols", MAX_SYMBOLS)):
            if (getattr(self, key) or 0) > most:
                raise SettingError(key, f"is past the limit of {most:,}")
        for key in ("renamed", "symbols"):
            if getattr(self, key) and not self.renamings:
                raise SettingError(key, "needs --renamings")
