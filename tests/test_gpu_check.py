"""`make gpu-check`, rehearsed on the CPU with only the libraries that a GPU host has."""

import os
import subprocess
import sys

import pytest

from benchmarks import gpu_check
from tests.conftest import ROOT

ABSENT = ("spot", "pysat", "pysolvers", "pytest", "transformers")
# It stands in for a training that needs two stages, and writes a report in each.
TRAINING = """
import pathlib, sys, time
log = pathlib.Path(sys.argv[1], "paper/metrics.jsonl")
is_resumed = log.exists()
log.parent.mkdir(exist_ok=True)
log.write_text("{}\\n" * (1 + is_resumed))
print("trained") if is_resumed else time.sleep(60)
"""


def test_a_rehearsal_passes_every_stage_without_spot_or_pysat(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys\nsys.modules.update(dict.fromkeys({ABSENT}))"
    )
    command = [sys.executable, ROOT / "benchmarks/gpu_check.py", "--rehearse"]
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    assert subprocess.run([sys.executable, "-c", "import pysat"], **options).returncode == 1
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    for stage, text in {
        "smoke": "The smoke test has passed",
        "train-speed": "| default | uncaptured",
        "answer-speed": "| paper-prop | 2 |",
        "paper-data": "160",
        "paper-train": "step 3",
        "paper-evaluate": "alpha-covariance",
    }.items():
        assert text in (tmp_path / f"out/gpu-rehearsal/{stage}.txt").read_text()


def test_a_later_call_continues_and_training_takes_as_many_stages_as_it_needs(tmp_path):
    commands = {"first": ["-c", "print('once')"], "train": ["-c", TRAINING, tmp_path]}
    gpu_check.check(commands, tmp_path, seconds=60, most=1)
    assert [path.name for path in tmp_path.iterdir()] == ["first.txt"]
    gpu_check.check(commands, tmp_path, seconds=3, most=1)
    assert not (tmp_path / "train.txt").exists()
    gpu_check.check(commands, tmp_path, seconds=60, most=None)
    assert [(tmp_path / f"{name}.txt").read_text() for name in commands] == ["once\n", "trained\n"]


@pytest.mark.parametrize(
    ("script", "seconds", "message"),
    [
        ("raise SystemExit(2)", 60, "stage failed with exit code 2"),
        ("import time; time.sleep(60)", 0.1, "stage ran out of time with nothing to resume"),
    ],
)
def test_a_stage_that_fails_or_gets_nowhere_ends_the_check(tmp_path, script, seconds, message):
    with pytest.raises(SystemExit, match=message):
        gpu_check.check({"stage": ["-c", script]}, tmp_path, seconds, most=None)
    assert not (tmp_path / "stage.txt").exists()
