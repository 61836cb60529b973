import os
import sys
from importlib import import_module

import pytest

from tests.conftest import ROOT

# Like BLACK, this takes no flag after the file's name.
STAND_IN = f"""#!{sys.executable} -S
import sys
text = sys.stdin.read()
if sys.argv[-1] != "-" or "crash" in text or "--finite" in sys.argv and {{is_broken}}:
    sys.exit("unrecognised argument")
print("UNSAT" if "!a" in text or "--finite" in sys.argv else "SAT")
"""


@pytest.fixture
def benchmark(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def with_black(is_broken=False):
        (tmp_path / "black").write_text(STAND_IN.format(is_broken=is_broken))
        (tmp_path / "black").chmod(0o755)
        return import_module("satisfiability")

    return with_black


def test_black_gets_its_flag_for_finite_traces_before_the_file(benchmark, tmp_path):
    module = benchmark()
    (tmp_path / "f.pltl").write_text("G X (b)")
    cases = [module.Case(tmp_path / "f.pltl", name, "", None) for name in ("future", "finite")]
    assert [module.cold_verdict("BLACK", case, 60) for case in cases] == ["SAT", "UNSAT"]


def test_a_solver_that_fails_is_never_taken_for_a_slow_one(benchmark):
    module = benchmark(is_broken=True)
    with pytest.raises(module.Failure, match="status 1: unrecognised argument"):
        module.verdict("BLACK", "crash", 60)
    assert module.is_there("BLACK", {"future"})
    with pytest.raises(SystemExit, match="BLACK does not work"):
        module.is_there("BLACK", {"finite"})
