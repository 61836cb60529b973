"""A kill, a full disk or a dying worker leaves what was finished, and a clear message."""

import errno
import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from solvers.backends import worker
from solvers.support.files import locked
from tests.folders import contents

TINY = "--width 16 --heads 1 --encoder-layers 1 --decoder-layers 1 --random-width 4 --batch-size 8"
TRAIN = f"train d --out out --steps 3 --report-seconds 0 --validation-samples 0 {TINY}"
EXPERIMENT = """
task: copy
data: {count: 50, size: 2..5}
train: {steps: 2, width: 16, heads: 1, random_width: 4, encoder_layers: 1, decoder_layers: 1,
        validation_samples: 0, precision: fp32}
evaluate: {renamings: 0, draws: 1}
models: {ours: {}}
"""

# Runs a command once for each change that it makes to the disk, and sends it SIGKILL at that
# change. Each is a fork, since a new interpreter would take seconds to load torch.
KILLER = """
import contextlib, io, itertools, os, signal, sys
from ltlkit.cli import app
from ltlkit.solving.journal import Journal

def run(line, folder, fatal=None):
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    moments = itertools.count()
    def watched(function):
        def call(*arguments, **options):
            if next(moments) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)
        return call
    os.replace, Journal.add = watched(os.replace), watched(Journal.add)
    os.unlink = lambda path, real=os.unlink: (watched(real) if os.path.exists(path) else real)(path)
    with contextlib.redirect_stdout(io.StringIO()):
        os._exit(app(line.replace(" out", f" {folder}").split(), standalone_mode=False) or 0)

line = sys.argv[1]
if line.startswith("experiment"):
    from ltlkit.reports import figures
    figures.heatmaps = figures.learning_curves = lambda shown: b"image"
with contextlib.redirect_stdout(io.StringIO()):
    app(line.replace(" out", " whole").split(), standalone_mode=False)
for fatal in itertools.count():
    if (status := run(line, f"killed{fatal}", fatal)) == 0:
        break
    assert status == -signal.SIGKILL and run(line, f"killed{fatal}") == 0, fatal
print(fatal)
"""


def killed_at_every_moment(line):
    """Return the outputs of runs that were killed and run again. An unbroken one is in `whole`."""
    result = subprocess.run([sys.executable, "-c", KILLER, line], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    assert int(result.stdout) >= 5
    return [Path(f"killed{moment}") for moment in range(int(result.stdout))], result.stderr


@pytest.fixture
def data(ltlkit):
    ltlkit("generate", "prop", "--count", 60, "--size", "4..9", "--workers", 1, "--out", "d")


def test_generate_survives_a_kill_at_any_moment(ltlkit):
    outs, _ = killed_at_every_moment("generate copy --count 100 --workers 1 --out out")
    assert all(contents(out) == contents("whole") for out in outs)


def test_train_survives_a_kill_at_any_moment(data):
    outs, log = killed_at_every_moment(f"{TRAIN} --precision fp32 --resume")
    whole = contents("whole")
    for out in outs:
        assert contents(out).keys() == whole.keys()
        assert contents(out)["model.safetensors"] == whole["model.safetensors"]
    assert "resuming at step 1" in log and "resuming at step 2" in log


@pytest.mark.parametrize("flags", ["--engine classical", "--solutions 2", "--renamings 2"])
def test_solve_survives_a_kill_at_any_moment(data, flags):
    outs, log = killed_at_every_moment(f"solve d/test.txt --out out {flags}")
    assert all(out.read_bytes() == Path("whole").read_bytes() for out in outs)
    assert "going on after 4 formulas" in log and not list(Path().glob("*.unfinished"))


def test_an_experiment_survives_a_kill_at_any_moment(ltlkit):
    def results(out):
        (run,) = out.glob("runs/*")
        return (run / "model.safetensors").read_bytes(), (out / "reports/e/cells.csv").read_text()

    Path("e.yaml").write_text(EXPERIMENT)
    outs, _ = killed_at_every_moment("experiment e.yaml --out out")
    assert all(results(out) == results(Path("whole")) for out in outs)


def interrupted_solve(ltlkit, monkeypatch, *flags):
    from ltlkit.solving.solver import Solver

    def checked(self, record, *rest, real=Solver.checked):
        if record.id == 3:
            raise KeyboardInterrupt
        return real(self, record, *rest)

    Path("f.txt").write_text("a\na & b\n!c\n")
    with monkeypatch.context() as patch:
        patch.setattr(Solver, "checked", checked)
        ltlkit("solve", "f.txt", "--out", "p", *flags)
    assert len(Path("p").read_text().splitlines()) == 2


def test_unfinished_predictions_go_on_only_with_the_same_command(ltlkit, monkeypatch):
    interrupted_solve(ltlkit, monkeypatch)
    for other in (["f.txt", "--valid"], ["-f", "b"]):
        assert "unfinished results of another command" in ltlkit("solve", *other, "--out", "p").err
    assert "going on after 2" in ltlkit("solve", "f.txt", "--out", "p").err
    assert len(Path("p").read_text().splitlines()) == 3
    assert "already exists" in ltlkit("solve", "f.txt", "--out", "p").err


def test_an_unfinished_answer_is_checked_again(ltlkit, monkeypatch):
    interrupted_solve(ltlkit, monkeypatch)
    journal = Path("p.unfinished")
    journal.write_text(journal.read_text().replace('"b": true', '"b": false'))
    records = ltlkit("solve", "f.txt", "--out", "p", "--overwrite", "--json").records
    assert [record["verified"] for record in records] == [True, False, True]


def test_two_runs_cannot_share_a_predictions_file(ltlkit):
    Path("p.unfinished").touch()
    with locked(Path("p.unfinished")):
        assert "another run is writing here" in ltlkit("solve", "-f", "a", "--out", "p").err


@contextmanager
def disk_of(size):
    """A write past this size fails, as it does on a full disk."""
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("generate copy --count 500 --workers 1 --out out", "--seed 1 --overwrite"),
        (TRAIN, "--resume --steps 5"),
        (TRAIN, "--seed 1 --overwrite"),
        ("solve d/train.txt --engine classical --out out/p", "--valid --overwrite"),
    ],
)
def test_a_full_disk_is_named_and_leaves_the_old_results(ltlkit, data, first, second):
    def results():
        files = (path for path in Path("out").iterdir() if path.suffix != ".unfinished")
        return {path.name: path.read_bytes() for path in files if path.is_file()}

    assert ltlkit(*first.split()).code == 0
    before = results()
    with disk_of(3000):
        result = ltlkit(*first.split(), *second.split())
    assert result.code == 2 and result.err.splitlines()[-1].startswith("error: out")
    assert results() == before
    assert ltlkit(*first.split(), *second.split()).code in (0, 1)
    assert results() != before


@pytest.mark.parametrize("flags", ["--resume --steps 5", "--seed 1 --overwrite"])
def test_a_run_is_unchanged_if_its_last_file_cannot_be_written(ltlkit, data, monkeypatch, flags):
    def fsync(descriptor):
        if list(Path("out").glob(".metrics.*")):
            raise OSError(errno.ENOSPC, "No space left on device")

    ltlkit(*TRAIN.split())
    Path("out/notes.txt").write_text("mine")
    before = contents("out")
    monkeypatch.setattr(os, "fsync", fsync)
    result = ltlkit(*TRAIN.split(), *flags.split())
    assert result.code == 2 and "out/metrics.jsonl: No space left" in result.err
    assert contents("out") == before


def test_a_report_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch):
    from ltlkit.reports import csv_files, figures, folder, html_page

    def write(text, sections):
        monkeypatch.setattr(csv_files, "render", lambda *_: text)
        monkeypatch.setattr(figures, "heatmaps", lambda _: text.encode())
        monkeypatch.setattr(html_page, "render", lambda *_: text * 2000)  # the last, and largest
        folder.write_report(tmp_path, SimpleNamespace(sections=range(sections), models=[]), text)

    mine = dict.fromkeys(("notes.txt", "heatmaps-1-annotated.png"), b"mine")
    for name, data in mine.items():
        (tmp_path / name).write_bytes(data)
    write("old", sections=2)
    before = contents(tmp_path)
    with disk_of(3000), pytest.raises(OSError, match=r"report\.html"):
        write("new", sections=1)
    assert contents(tmp_path) == before
    write("new", sections=1)
    after = contents(tmp_path)
    assert before.keys() - after.keys() == {"heatmaps-2.png"}
    assert {name: data for name, data in after.items() if b"new" not in data} == mine


def test_a_dataset_that_fails_as_it_is_published_leaves_the_old_one(ltlkit):
    line = "generate copy --count 50 --workers 1 --out out --overwrite"
    ltlkit(*line.split())
    Path("out/train.txt").unlink()
    Path("out/train.txt").mkdir()  # No file can be renamed to this.
    before = {path: path.read_bytes() for path in Path("out").iterdir() if path.is_file()}
    assert ltlkit(*line.split(), "--seed", 1).code == 2
    assert before == {path: path.read_bytes() for path in Path("out").iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "generate copy --count 50 --out file/out",
        TRAIN.replace(" out ", " file/out "),
        "solve -f a --out file/out",
        "evaluate d --model prop --out file/out",
        "experiment e.yaml --out file/out",
    ],
)
def test_a_folder_that_cannot_be_written_is_named(ltlkit, data, line):
    Path("e.yaml").write_text(EXPERIMENT)
    Path("file").write_text("mine")  # permissions would not stop root
    result = ltlkit(*line.split())
    assert result.code == 2 and "error: file" in result.err and Path("file").read_text() == "mine"


def test_a_loss_that_turns_nan_leaves_the_last_good_checkpoint(ltlkit, data, monkeypatch):
    from ltlkit.models.transformer.losses import AdaCos

    ltlkit(*TRAIN.split())
    before = contents("out")
    monkeypatch.setattr(AdaCos, "forward", lambda self, cosines, _: cosines.sum() * float("nan"))
    result = ltlkit(*TRAIN.split(), "--resume", "--steps", 9)
    assert result.code == 2 and "training diverged by step" in result.err
    assert contents("out") == before


def test_a_spot_worker_that_dies_costs_one_formula(ltlkit, needs_spot, monkeypatch):
    def start(self, *arguments, real=worker.Worker.start):
        real(self, *arguments)
        if not started:
            os.kill(self._process.pid, signal.SIGKILL)
        started.append(self)

    started = []
    monkeypatch.setattr(worker.Worker, "start", start)
    flags = ("--checker", "spot", "--engine", "classical", "--json")
    result = ltlkit("solve", "-f", "F a", "-f", "G b", *flags)
    assert result.code == 3 and [x["status"] for x in result.records] == ["unknown", "sat"]
    assert "process died" in json.dumps(result.records[0])
