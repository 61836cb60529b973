import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

from solvers import portfolio
from solvers.backends.race import Member, Race
from solvers.backends.worker import Worker
from solvers.logic.formula import Logic
from solvers.portfolio import Checker, Portfolio
from solvers.support.budget import Budget, Undecided
from solvers.support.errors import ToolError
from solvers.syntax import infix


def pigeonhole(holes):
    pigeons = range(holes + 1)
    clauses = [" | ".join(f"p{p}_{h}" for h in range(holes)) for p in pigeons]
    clauses += [f"!p{p}_{h} | !p{q}_{h}" for h in range(holes) for p, q in combinations(pigeons, 2)]
    return infix.parse_formula(" & ".join(f"({clause})" for clause in clauses))


def test_a_worker_is_ended_at_the_limit_or_by_a_crash_and_then_starts_again():
    worker = Worker()
    first = worker.call("os", "getpid", seconds=30)
    with pytest.raises(Undecided, match="time limit"):
        worker.call("time", "sleep", 600, seconds=0.05)
    with pytest.raises(Undecided, match="died with status 7"):
        worker.call("os", "_exit", 7, seconds=30)
    last = worker.call("os", "getpid", seconds=30)
    worker.close()
    for pid in (first, last):
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("moment", ["start", "close"])
def test_an_interrupt_as_a_worker_starts_or_closes_leaves_no_process(monkeypatch, number, moment):
    processes = []

    class Interrupted(subprocess.Popen):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            processes.append(self)
            if moment == "start":
                signal.raise_signal(number)

        def kill(self):
            if moment == "close":
                signal.raise_signal(number)
            super().kill()

    monkeypatch.setattr("solvers.backends.worker.Popen", Interrupted)
    handler = signal.signal(number, signal.default_int_handler)
    try:
        worker = Worker()
        with pytest.raises(KeyboardInterrupt):
            worker.start(("time", "sleep", (30,)), seconds=30)
            worker.close()
        assert signal.getsignal(number) is signal.default_int_handler
    finally:
        signal.signal(number, handler)
    assert [process.returncode for process in processes] == [-signal.SIGKILL]


def test_a_worker_serves_a_thread_that_is_not_the_main_one():
    worker = Worker()
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(worker.call, "os", "getppid", seconds=30).result() == os.getpid()
        thread.submit(worker.close).result()


@pytest.mark.parametrize("checker", list(Checker))
def test_the_time_limit_holds_in_every_checker(checker):
    with Portfolio(checker, timeout=0.3) as limited, pytest.raises(Undecided, match="time limit"):
        limited.solve(pigeonhole(14), Logic.PROP)


def test_the_time_limit_holds_inside_spots_translation(needs_spot):
    formula = infix.parse_formula(" & ".join(f"G(r{i} -> X X F g{i})" for i in range(20)))
    with Portfolio(Checker.SPOT, 0.3) as limited, pytest.raises(Undecided, match="time limit"):
        limited.solve(formula, Logic.LTL)


def test_auto_hands_a_hard_formula_on():
    with Portfolio(timeout=60) as auto:
        assert auto.solve(pigeonhole(2), Logic.PROP) == portfolio.Solution(None, "builtin")
        assert auto.solve(pigeonhole(7), Logic.PROP) == portfolio.Solution(None, "pysat")


def test_spot_works_after_torch_was_imported(needs_spot, python):
    script = """
import torch
from solvers.syntax.infix import parse_formula
from solvers.logic.formula import Logic
from solvers.portfolio import Portfolio
with Portfolio("spot") as portfolio:
    solution = portfolio.solve(parse_formula("G a & F !a"), Logic.LTL)
print(solution.answer, solution.solver)
"""
    assert python(script) == "None spot"


@pytest.mark.parametrize("source", ["raise ImportError('GLIBCXX not found')", "unrelated = True"])
def test_a_spot_that_does_not_load_is_reported(source, tmp_path, monkeypatch, caplog):
    (tmp_path / "spot.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(portfolio, "_FIRST_STEPS", 0)
    monkeypatch.setitem(portfolio._MEMBERS, Logic.LTL, [("spot", "spot", 0)])
    formula = infix.parse_formula("F a")
    with Portfolio(Checker.SPOT) as strict, pytest.raises(ToolError, match=r"GLIBCXX|unrelated"):
        strict.solve(formula, Logic.LTL)
    with Portfolio(Checker.AUTO) as auto:
        assert auto.solve(formula, Logic.LTL).solver == "builtin"
    assert "could not load" in caplog.text


def test_a_missing_spot_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(portfolio, "find_spec", lambda name: None)
    with Portfolio(Checker.SPOT) as strict, pytest.raises(ToolError, match="conda-forge"):
        strict.solve(infix.parse_formula("F a"), Logic.LTL)


def test_a_race_is_won_by_the_first_answer_and_ends_the_others(caplog):
    race = Race()
    slow = race.worker("slow").call("os", "getpid", seconds=30)
    members = [
        Member("slow", "time", "sleep", (600,)),
        Member("crashing", "os", "_exit", (7,)),
        Member("broken", "no_such_module", "solve", ()),
        Member("quick", "math", "factorial", (4,), delay=1),
        Member("never", "math", "factorial", (5,), delay=600),
    ]
    assert race.run(members, Budget(seconds=60)) == (24, "quick")
    with pytest.raises(ProcessLookupError):
        os.kill(slow, 0)
    # A late entrant does not wait once the others have given up.
    assert race.run([members[2], members[1], members[4]], Budget(seconds=60)) == (120, "never")
    assert caplog.text.count("could not load") == 1
    with pytest.raises(Undecided, match="time limit"):
        race.run(members[:1], Budget(seconds=0.2))
    race.close()


def test_calls_can_share_one_time_limit():
    formula = infix.parse_formula("F a")
    with Portfolio(Checker.BUILTIN) as limited:
        with limited.shared_time_limit(0), pytest.raises(Undecided, match="time limit"):
            limited.solve(formula, Logic.LTL)
        assert limited.solve(formula, Logic.LTL).answer


def test_a_race_runs_with_over_a_thousand_files_open(python):
    script = """
import os, resource
from solvers.backends.race import Member, Race
from solvers.support.budget import Budget
resource.setrlimit(resource.RLIMIT_NOFILE, (2000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
held = [os.open(os.devnull, os.O_RDONLY) for _ in range(1100)]
print(*Race().run([Member("one", "math", "gcd", (12, 18))], Budget(seconds=60)))
"""
    assert python(script) == "6 one"
