"""Files as each format version wrote them. Never make them anew: every release must open them."""

import shutil
from pathlib import Path

import pytest
import torch

from data_gen.datasets.folder import folder_task, read_samples
from ltlkit import load_model
from ltlkit.runs import model_files, run_files
from solvers.support.options import read_yaml
from tests.folders import manifest

STORED = Path(__file__).parent / "stored" / "1"


@pytest.mark.parametrize("folder", sorted(STORED.glob("data/*")), ids=lambda path: path.name)
def test_a_dataset_opens_whole(ltlkit, folder):
    task = folder_task(folder)
    assert task.name == folder.name
    for split, count in manifest(folder)["counts"].items():
        samples = read_samples(folder / f"{split}.txt", task)
        assert len(samples) == count > 0
        assert task.name == "text" or all(task.is_correct(*sample) for sample in samples)


@pytest.mark.parametrize(("name", "total"), [("ltl", 5), ("prop", 3), ("clash", 1)])
def test_predictions_verify(ltlkit, name, total):
    (report,) = ltlkit("verify", STORED / f"{name}.jsonl", "--json").records
    assert report["total"] == report["correct"] == total


@pytest.mark.parametrize(
    ("name", "loss"), [("transformer", 12.27394), ("decoder", 3.86772), ("paper", 10.12926)]
)
def test_weights_mean_what_they_did(name, loss):
    model = model_files.load_model(STORED / "runs" / name, torch.device("cpu"))
    samples = read_samples(STORED / "data" / model.task.name / "test.txt", model.task)
    assert model.loss_on(samples) == pytest.approx(loss, rel=1e-4)


def test_a_drafting_run_encodes_as_it_did():
    features, padding = load_model(STORED / "runs/drafting").features(["&aXb", "U!aXXc"])
    expected = [-2.15533, 0.02458, 0.55664, -1.83055, -0.31285, 1.07735]
    assert features[~padding][:, 0].tolist() == pytest.approx(expected, abs=1e-4)


def test_a_looped_run_answers_as_it_did(ltlkit):
    """The run has had three steps of training, so every value depends on every weight."""
    flags = ("--model", STORED / "runs/looped", "--engine", "model", "--loops", 32, "--json")
    (record,) = ltlkit("solve", "-f", "G(a -> X b) & (c U a)", *flags).records
    assert record["answer"] == (
        "a & c; a & b & c; a & b & !c; a & b & c; !a & b & c; a & b & c; a & b & c; a & b & !c;"
        " a & b & !c; a & b & c; a & b & !c; cycle{a & b & !c; a & b & c; a & b & c; a & b & c;"
        " a & !b & c; !a & b & !c; !a & b & c; a & !b & c; !a & b & c; !a & b & c; a & !b & !c;"
        " a & b}"
    )


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.glob("runs/*")))
def test_a_run_resumes(ltlkit, name):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    run = Path("runs", name)
    data = run_files.read_config(run).settings.data
    flags = ("--resume", "--steps", 5, "--report-seconds", 3600)
    assert "resuming at step 3" in ltlkit("train", data, "--out", run, *flags).err
    assert [report["step"] for report in run_files.read_metrics(run)] == [3, 5]


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("data/ltl/dataset.yaml", "inspect data/ltl"),
        ("ltl.jsonl", "verify ltl.jsonl"),
        ("runs/looped/config.yaml", "solve -f Fa --model runs/looped"),
        ("runs/looped/model.safetensors", "solve -f Fa --model runs/looped"),
        ("runs/looped/checkpoint.safetensors", "train data/ltl --out runs/looped --resume"),
    ],
)
def test_a_newer_version_is_refused_and_left_alone(ltlkit, file, command):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    newer = Path(file).read_bytes()
    for key in (b"format_version", b'format_version"', b'format_version\\"'):
        newer = newer.replace(key + b": 1", key + b": 2")
    Path(file).write_bytes(newer)
    result = ltlkit(*command.split())
    assert result.code == 2 and file in result.err and "newer" in result.err
    assert Path(file).read_bytes() == newer


@pytest.mark.parametrize("name", ["looped", "transformer", "decoder"])
def test_a_run_is_written_with_the_released_names_and_only_its_own_settings(ltlkit, name):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    run, released = Path("runs", name), STORED / "runs" / name
    ltlkit(
        "train", run_files.read_config(run).settings.data, "--out", run, "--resume", "--steps", 4
    )
    for file in (run_files.WEIGHTS, run_files.CHECKPOINT):
        new, old = (model_files.read_tensors(folder / file)[0] for folder in (run, released))
        assert new.keys() == old.keys()
    keys = read_yaml(run / run_files.CONFIG)[0]["settings"].keys()
    own = {"looped": "teacher", "transformer": "tree_context", "decoder": "head_start"}
    assert keys & own.values() == {own[name]} and ("embedding" in keys) == (name != "looped")
