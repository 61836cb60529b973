"""`--engine auto` keeps close to the quicker of two solvers, here on a simulated clock."""

from types import SimpleNamespace

import pytest

from ltlkit.records.record import Record
from ltlkit.solving import pacing
from solvers.logic.formula import Logic, conjunction

FORMULA = conjunction((f"p{index}", True) for index in range(10))
LOAD = 3.0


@pytest.mark.parametrize("slowdown", [1, 5])
@pytest.mark.parametrize(
    ("classical", "model", "is_loaded"),
    [
        ([3e-4] * 2000, 2e-4, False),
        ([3e-4] * 50_000, 5e-4, False),
        ([10.0] + [3e-4] * 5000, 3e-4, False),
        ([5e-3] * 10_000, 3e-4, True),
        ([2e-3] * 30_000, 4e-3, True),
        ([3e-4] * 10_000 + [1e-2] * 10_000, 3e-4, True),
    ],
    ids=["few", "easy", "one hard", "wide", "slow model", "harder later"],
)
def test_the_time_is_close_to_the_better_solver_s(
    monkeypatch, classical, model, is_loaded, slowdown
):
    now, loads = [0.0], []

    def solver(seconds_of):
        def solve(records):
            for record in records:
                now[0] += seconds_of(record.id)
                yield record

        return SimpleNamespace(options=SimpleNamespace(solutions=1), solve=solve)

    def load():
        now[0] += LOAD
        loads.append(now[0])
        return solver(lambda _: model)

    monkeypatch.setattr(pacing, "monotonic", lambda: now[0] * slowdown)
    monkeypatch.setattr(pacing, "process_time", lambda: now[0])
    pending = [Record(index, Logic.PROP, FORMULA) for index in range(len(classical))]
    assert list(pacing.quickest_first(solver(classical.__getitem__), load, pending)) == pending
    assert len(loads) == is_loaded
    if classical[0] < 1:
        assert now[0] < 1.5 * min(sum(classical), LOAD + model * len(classical))
