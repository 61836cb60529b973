"""Commands behave well when their input and output are pipes."""

import os
import subprocess
import sys
import threading
import time
from subprocess import PIPE

import pytest

from ltlkit.cli.heartbeat import heartbeat
from ltlkit.cli.terminal import progress_bar
from solvers.support.processes import job_runner
from tests.conftest import ROOT

LTLKIT = [sys.executable, "-m", "ltlkit"]
SOLVE = ["solve", "--engine", "classical", "-f", "a"]
BUFFERED = os.environ | {"PYTHONUNBUFFERED": ""}


@pytest.mark.parametrize(
    ("stream", "arguments"),
    [
        ("stdout", [*SOLVE, "--json"]),  # written at once
        ("stdout", [*SOLVE, "--valid"]),  # written at exit
        ("stdout", ["--help"]),
        ("stderr", ["solve", "absent.txt"]),
        ("stderr", ["solve", "--no-such-flag"]),
    ],
)
def test_a_closed_pipe_is_no_failed_verdict(stream, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": PIPE, "stderr": PIPE, stream: writer}
    result = subprocess.run([*LTLKIT, *arguments], cwd=ROOT, env=BUFFERED, text=True, **streams)
    os.close(writer)
    assert result.returncode == 141 and "Error" not in (result.stderr or "")


def test_a_command_that_waits_says_so_on_stderr():
    environment = os.environ | {"LTLKIT_PROGRESS_SECONDS": "0.05"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), PIPE)
    command = [*LTLKIT, "convert", "-"]
    with subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **streams) as process:
        line = process.stderr.readline()
        assert process.communicate("G a")[0].strip() == "G a"
    assert line.startswith("working: 0:00:0") and line.endswith(" elapsed\n")


def test_the_lines_follow_the_work_and_do_not_prevent_a_fork(monkeypatch, capfd):
    monkeypatch.setenv("LTLKIT_PROGRESS_SECONDS", "0.01")
    monkeypatch.setattr("solvers.support.processes._FreshContext", None)
    others = set(threading.enumerate()) - {threading.current_thread()}
    monkeypatch.setattr(threading, "enumerate", lambda real=threading.enumerate: {*real()} - others)
    err, deadline = "", time.monotonic() + 30
    with heartbeat(), progress_bar("solving") as update, job_runner(2) as run:
        update(500, 2000, "hard ones")
        assert list(run(abs, [-1])) == [1]
        while "solving: 25%, 500 of 2,000, hard ones, 0:00:" not in err:
            assert time.monotonic() < deadline
            time.sleep(0.01)
            err += capfd.readouterr().err


def test_a_quick_command_has_no_progress_line(monkeypatch, capfd):
    monkeypatch.delenv("LTLKIT_PROGRESS_SECONDS")
    with heartbeat(), progress_bar("solving") as update:
        update(1, 2)
    assert capfd.readouterr() == ("", "")


def test_a_command_without_stdout_still_gives_its_exit_code(ltlkit, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert ltlkit(*SOLVE).code == 0
