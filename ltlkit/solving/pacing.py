"""This module decides, while `--engine auto` works through many formulas, who goes first.

Whether a model saves time depends on the formulas, so it is measured. The classical solvers start.
The model is loaded only if they are so slow that it may repay its loading, and from then on each
turn goes to whichever has been quicker.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from time import monotonic, process_time

from ltlkit.records.record import Record
from ltlkit.solving.enumeration import enumerate_answers
from ltlkit.solving.solver import Solver, size_of

# What a shipped model takes on one core, with a margin: its first use compiles kernels.
_LOAD_SECONDS = 5.0
_PROPOSITIONAL_PACE = 30e-6  # seconds for each operator and name
_TEMPORAL_PACE = 100e-6

_TURN_SECONDS = 1.0
_OUTLIER_SECONDS = 0.25  # One formula counts for no more, since it says little about the others.
_MODEL_TURN_TOKENS = 1 << 14
_MODEL_TURNS_IN_A_ROW = 8  # Then the classical solvers are timed again, as the formulas may change.


@dataclass
class _Pace:
    """The time that a solver took, and for how many tokens. Earlier turns count ever less."""

    seconds: float = 0
    tokens: float = 0

    def add(self, seconds: float, tokens: int) -> None:
        self.seconds, self.tokens = self.seconds / 2 + seconds, self.tokens / 2 + tokens

    def seconds_for(self, tokens: int) -> float:
        return tokens * self.seconds / self.tokens if self.tokens else 0


def quickest_first(
    classical: Solver, load_model_first: Callable[[], Solver], pending: Sequence[Record]
) -> Iterator[Record]:
    """Yield the answers to `pending` in order, each from the solver that promises to be quicker."""
    model_first: Solver | None = None
    classical_pace, model_pace = _Pace(), _Pace()
    done, remaining, model_turns = 0, sum(map(size_of, pending)), 0
    slowdown = 1.0  # On a busy machine, the model would be slower too.
    while done < len(pending):
        expected_pace = _TEMPORAL_PACE if pending[done].logic.is_temporal else _PROPOSITIONAL_PACE
        untried = (_LOAD_SECONDS + expected_pace * remaining) * slowdown
        with_model = model_pace.seconds_for(remaining) if model_first else untried
        seconds, tokens, start = 0.0, 0, done
        if (
            with_model < classical_pace.seconds_for(remaining)
            and model_turns < _MODEL_TURNS_IN_A_ROW
        ):
            model_first = model_first or load_model_first()
            while done < len(pending) and tokens < _MODEL_TURN_TOKENS:
                done, tokens = done + 1, tokens + size_of(pending[done])
            seconds = yield from _timed(enumerate_answers(model_first, pending[start:done]))
            model_pace.add(seconds, tokens)
            model_turns += 1
        else:
            wall_before, cpu_before = monotonic(), process_time()
            while done < len(pending) and seconds < _TURN_SECONDS:
                taken = yield from _timed(enumerate_answers(classical, [pending[done]]))
                seconds += min(taken, _OUTLIER_SECONDS)
                done, tokens = done + 1, tokens + size_of(pending[done])
            classical_pace.add(seconds, tokens)
            slowdown = max(1, (monotonic() - wall_before) / max(process_time() - cpu_before, 1e-3))
            model_turns = 0
        remaining -= tokens


def _timed(records: Iterator[Record]) -> Generator[Record, None, float]:
    """Yield the records, and return the seconds that they took, without the caller's own."""
    seconds, started = 0.0, monotonic()
    for record in records:
        seconds += monotonic() - started
        yield record
        started = monotonic()
    return seconds
