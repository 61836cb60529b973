import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

from ltlkit.cli import main
from solvers.portfolio import Checker, Portfolio

ROOT = Path(__file__).parents[1]

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # compiled code checks no index unless asked to
os.environ["OMP_NUM_THREADS"] = "1"  # the tests themselves run side by side
os.environ["HF_HUB_OFFLINE"] = "1"  # they build their own language models
os.environ["LTLKIT_PROGRESS_SECONDS"] = "0"  # a slow machine must not change what is printed
os.environ["LTLKIT_CACHE_DIR"] = str(ROOT / ".pytest_cache" / "kernels")


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def ltlkit(monkeypatch, capsys, tmp_path):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ltlkit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def python():
    """Runs a script in a fresh interpreter, and returns what it prints."""

    def run(script, **options):
        result = subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT, **options
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run


def run_checks(module, *arguments, **variables):
    """Run a module of checks that need a process of their own."""
    command = [sys.executable, "-m", module, *arguments]
    options = {"cwd": ROOT, "env": os.environ | variables}
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    assert result.stdout.endswith("all checks have passed\n")


@pytest.fixture
def three_threads():
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def needs_spot():
    if find_spec("spot") is None:
        assert not os.environ.get("LTLKIT_REQUIRE_SPOT"), "Spot is required, but not installed"
        pytest.skip("Spot is not installed")


@pytest.fixture(scope="session")
def ground_truth():
    with Portfolio(Checker.SPOT) as portfolio:
        yield portfolio


@pytest.fixture(scope="session")
def datasets(tmp_path_factory):
    """A small dataset folder for each task."""
    from data_gen.pipeline.generation import generate
    from data_gen.settings import DataSettings
    from data_gen.tasks import TASKS
    from tests.swaps import PATTERN, swaps, write_pairs

    root = tmp_path_factory.mktemp("data")
    for name, task in TASKS.items():
        own = {"source": ROOT / "LICENSE", "context": 40} if name == "text" else task.defaults
        if name == "pairs":
            own = {"source": write_pairs(root / "swaps.jsonl", swaps(1500)), "symbols": PATTERN}
        generate(task, DataSettings(count=1500, **own or {"size": "3..8"}), root / name)
    return root


@pytest.fixture(scope="session")
def models(tmp_path_factory, datasets):
    """A small, briefly trained run for each logic."""
    from ltlkit.config.settings import TrainSettings
    from ltlkit.training.trainer import Trainer

    root = tmp_path_factory.mktemp("runs")
    for name in ("ltl", "prop"):
        settings = TrainSettings(
            data=datasets / name,
            steps=400,
            batch_size=32,
            width=32,
            heads=2,
            feed_forward=64,
            encoder_layers=2,
            decoder_layers=1,
            random_width=5,
            precision="fp32",
        )
        Trainer(settings, root / name).train()
    return root
