"""Workers start wherever a user's program may call for them."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.folders import contents

# It has no `__main__` guard. Its thread rules out forking, as macOS always does.
SCRIPT = f"""
import multiprocessing, pathlib, sys, threading
sys.path.insert(0, {str(ROOT)!r})
import ltlkit
print("started", flush=True)

def make(out, count=300, workers=2):
    return ltlkit.generate("copy", out, count=count, workers=workers).counts["train"]

make("alone", workers=1)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(make, ["pool"]).get(60))
    try:
        pool.apply_async(make, ["bad", 0]).get(60)
    except ltlkit.LtlkitError as error:
        print(error)

threading.Thread(target=threading.Event().wait, daemon=True).start()
sys.path.insert(0, "mine")
print(make("unguarded"))
"""


def test_generate_works_in_a_pool_and_in_a_script_without_a_guard(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/solvers.py").touch()  # The workers must not take it for our package.
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "script.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    expected = ["started", "240", "count must be at least 1, not 0", "240"]
    assert result.stdout.splitlines() == expected, result.stderr
    assert "cannot start 2 of its own, so it works alone" in result.stderr
    alone, *others = (contents(tmp_path / name) for name in ("alone", "pool", "unguarded"))
    assert others == [alone, alone]


@pytest.mark.parametrize("other_threads", [0, 1], ids=["forked", "spawned"])
def test_workers_and_their_parent_warn_once_between_them(other_threads):
    script = f"""
import threading, time
from solvers.support.processes import job_runner, warn_once
for _ in range({other_threads}):
    threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
with job_runner(2) as run:
    list(run(warn_once, ["from a worker"] * 8))
warn_once("from the parent")
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT
    )
    assert result.stderr == "from a worker\n"
