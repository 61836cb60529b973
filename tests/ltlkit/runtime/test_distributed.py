"""Training under `torchrun`, with two processes on this machine's loopback interface."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from data_gen.datasets.folder import read_samples
from data_gen.tasks import TASKS
from ltlkit.runs import model_files
from tests.ltlkit.training.test_training import FLAGS, metrics, weights

# One launch does all the runs, since most of its time goes to starting.
SCRIPT = """
import sys
from pathlib import Path
from ltlkit.cli import app
from ltlkit.runtime.distributed import process_group
with process_group() as group:
    for line in sys.argv[1:]:
        app(line.split(), standalone_mode=False)
        group.gather("done")
# A thread that outlives its group sometimes aborts the exit.
assert not any("gloo" in name.read_text() for name in Path("/proc/self/task").glob("*/comm"))
"""


def torchrun(*arguments):
    launch = "--nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0"
    command = [sys.executable, "-m", "torch.distributed.run", *launch.split()]
    command += ["--local-addr", "127.0.0.1", *map(str, arguments)]
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=300)


@pytest.mark.parametrize("architecture", ["transformer", "decoder"])
def test_two_processes_make_the_update_of_one_on_the_joint_batch(ltlkit, datasets, architecture):
    # 65 samples: an epoch of the decoder ends on a batch with no row for the second process.
    samples = read_samples(datasets / "ltl/train.txt", TASKS["ltl"])[:65]
    Path("d").mkdir()
    for split in ("train", "val"):
        Path(f"d/{split}.txt").write_text("".join(f"{p}\n{a}\n" for p, a in samples))
    at = FLAGS.index("--encoder-layers")
    flags = FLAGS if architecture == "transformer" else FLAGS[:at] + FLAGS[at + 2 :]
    flags = ("--architecture", architecture, *flags)
    command = ("train", "d", "--steps", 6, "--report-seconds", 0, *flags, "--out")
    assert ltlkit(*command, "one").code == 0
    result = torchrun("-m", "ltlkit", *command, "two")
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("two: step 6") == result.stderr.count("2 processes") == 1

    torch.testing.assert_close(weights("two"), weights("one"), rtol=1e-3, atol=1e-4)
    for key in ("step", "samples", "loss", "scale", "val_correct"):
        one, two = ([line[key] for line in metrics(run)] for run in ("one", "two"))
        torch.testing.assert_close(two, one, rtol=1e-3, atol=0)


def test_a_looped_run_of_two_processes_resumes_with_both_pools_or_as_one(ltlkit, datasets):
    Path("script.py").write_text(SCRIPT)
    model = "--architecture looped --revision 1 --width 16 --batch-size 15"
    train = f"train {datasets / 'prop'} {model} --validation-samples 5 --out"
    lines = [f"{train} run --minutes 0.005 --steps 50", f"{train} run --resume --steps 60"]
    result = torchrun("script.py", *lines)
    assert result.returncode == 0 and "resuming at step" in result.stderr, result.stderr
    tensors = model_files.read_tensors(Path("run/checkpoint.safetensors"))[0]
    assert not torch.equal(tensors["lessons/tokens"], tensors["lessons1/tokens"])

    steps = metrics("run")[-1]["step"] + 2
    assert ltlkit(*train.split(), "run", "--resume", "--steps", steps).code == 0
    assert metrics("run")[-1]["step"] == steps
