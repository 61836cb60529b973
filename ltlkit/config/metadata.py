"""What a model knows of its own training, and the options for how it answers."""

from dataclasses import dataclass, field

from solvers.support.options import SettingError

MAX_BEAM = MAX_SOLUTIONS = 1000
DEFAULT_ITERATIONS = 1024
QUICK_ITERATIONS = 64  # for validation, and where a classical solver stands by


@dataclass(frozen=True)
class TrainingMetadata:
    """What a model has been trained on, as far as using it depends on that."""

    symbols: int
    operators: list[str]  # the task's tokens that occurred in a problem
    longest_answer: int
    # The training region. Both are 0 if it is not known.
    most_names: int = 0
    largest_problem: int = 0
    unseen: list[int] = field(default_factory=list)  # among the `symbols`, those in no sample
    split_rules: list[int] = field(default_factory=list)  # of all its training data


@dataclass(frozen=True)
class Decoding:
    """The options for how a model answers. None leaves the choice to the model."""

    beam: int | None = None
    loops: int | None = None  # the iterations of a looped network, or the most drafts
    complete: bool = False  # whether a transformer must give every proposition a value
    seconds: float | None = None  # the time limit for each formula

    def __post_init__(self) -> None:
        if (self.beam or 0) > MAX_BEAM:
            raise SettingError("beam", f"is past the limit of {MAX_BEAM:,}")
