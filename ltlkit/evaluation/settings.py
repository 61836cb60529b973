"""The settings of `ltlkit evaluate`, which are also the `evaluate` block of an experiment."""

from dataclasses import dataclass

from ltlkit.config.metadata import DEFAULT_ITERATIONS, MAX_SOLUTIONS, Decoding
from solvers.portfolio import DEFAULT_TIMEOUT, Checker
from solvers.support.options import SettingError, coerce_fields, option


@dataclass(frozen=True)
class EvaluationSettings:
    beam: int | None = option(
        None,
        "Beam width; only the top beam is scored. Default: 1 for a drafting or looped model, and "
        "otherwise the task's.",
        minimum=1,
    )
    loops: int | None = option(
        None,
        "The most drafts of a drafting model, or iterations of a looped one, for each formula. "
        f"Default: the run's --drafts, or at least {DEFAULT_ITERATIONS} iterations.",
        minimum=1,
    )
    complete: bool = option(
        False, "Make a propositional transformer set every proposition.", flag="--complete"
    )
    limit: int | None = option(None, "Score only so many samples, evenly spaced.", minimum=1)
    renamings: int = option(20, "Renamings of a formula for alpha-covariance; 0 skips it.", 0)
    renamed: int = option(50, "Formulas to rename, for each number of propositions.", minimum=1)
    draws: int = option(
        10, "Random embeddings to try; the one of median validation loss is scored.", minimum=1
    )
    spread: int = option(500, "Samples to score under every draw; 0 skips it.", minimum=0)
    solutions: int = option(
        0, "Also score this many distinct answers to each of --spread formulas.", minimum=0
    )
    ciphers: int = option(100, "Samples of text to encipher, for a model that has a probe.", 0)
    strict: bool | None = option(
        None,
        "Allow only literals in a step, or any formula. Default: only literals if there are "
        "--predictions, and otherwise alternatives of literals too.",
    )
    checker: Checker = option(Checker.AUTO, "The checker of answers, as for verify.")
    timeout: float = option(DEFAULT_TIMEOUT, "Seconds for each check.", minimum=0.001)
    device: str = option("auto", "cpu, cuda, cuda:1, ...; auto takes CUDA where it can gain.")

    def __post_init__(self) -> None:
        coerce_fields(self)
        _ = self.decoding  # which checks its own limits
        if self.solutions > MAX_SOLUTIONS:
            raise SettingError("solutions", f"is past the limit of {MAX_SOLUTIONS:,}")

    @property
    def decoding(self) -> Decoding:
        return Decoding(self.beam, self.loops, self.complete)
