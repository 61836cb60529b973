"""Files as each format version wrote them. Never make them anew: every release must open them."""

import json
import shutil
from itertools import islice
from pathlib import Path

import pytest
import torch

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode_lines
from data_gen.datasets.folder import MANIFEST, folder_task, read_manifest, read_samples
from data_gen.pipeline.stream import FreshSamples
from data_gen.splits import ORDERED_RULE, SPLIT_RULE, TRAIN
from data_gen.tasks import TASKS
from ltlkit import load_model, stream
from ltlkit.evaluation.samples import draw_grid
from ltlkit.runs import model_files, run_files
from solvers.support.options import read_yaml
from tests.folders import contents, manifest

STORED = Path(__file__).parent / "stored" / "1"
OLD_RULE = STORED / "splits"  # work under the first split rule, and in `draws.json` what it drew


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


def problems(samples):
    return [sample.problem for sample in samples]


def test_draws_keep_to_the_stored_split_rule():
    drawn = json.loads((OLD_RULE / "draws.json").read_text())
    for name, expected in drawn["fresh"].items():
        assert problems(FreshSamples(OLD_RULE / name).draw(4, "0")) == expected
    mixed = FreshSamples(OLD_RULE / "own", "1 --size 8..9; 1 --patterns --size 10..14")
    assert problems(mixed.draw(10, "0")) == drawn["mix"]
    assert problems(islice(stream(OLD_RULE / "hard"), 10)) == drawn["stream"]
    assert problems(draw_grid(TASKS["prop"], 10, ORDERED_RULE).samples) == drawn["grid"]


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("family", "ltl --family philosophers --scale 3 --count 20"),
        ("hard", "prop --hard --size 10..12 --count 40"),
        ("horn", "horn --depth 1 --size 1 --count 40"),
        ("own", "ltl --from own.ltl"),
    ],
)
def test_a_dataset_keeps_its_splits_until_it_is_overwritten(ltlkit, name, flags):
    shutil.copytree(OLD_RULE, ".", dirs_exist_ok=True)
    command = ("generate", *flags.split(), "--audit", 5, "--workers", 1, "--out", name)

    def overlap():
        (report,) = ltlkit("inspect", name, "--json").records
        return sum(pair["up_to_renaming"] for pair in report["overlap"])

    again = ltlkit(*command)
    assert again.code == 0 and "left as it is" in again.err and "old split rule" in again.err
    assert contents(name) == contents(OLD_RULE / name)
    assert bool(overlap()) == (name != "hard")  # Hard formulas are too many for forty to clash.
    assert "old split rule" not in ltlkit(*command, "--overwrite").err
    assert manifest(name)["split_rule"] == SPLIT_RULE and overlap() == 0


def test_an_unfinished_dataset_is_finished_under_its_split_rule(ltlkit):
    shutil.copytree(OLD_RULE / "interrupted", "d")
    flags = ("--hard", "--count", 100, "--size", "10..12", "--audit", 5, "--workers", 1)
    assert ltlkit("generate", "prop", *flags, "--out", "d").code == 0
    ours, theirs = contents("d"), contents(OLD_RULE / "uninterrupted")
    assert ours | {MANIFEST: b""} == theirs | {MANIFEST: b""}
    assert manifest("d") == read_manifest(OLD_RULE / "uninterrupted")


def test_a_run_on_fresh_samples_resumes_under_its_split_rule(ltlkit, monkeypatch):
    shutil.copytree(OLD_RULE, ".", dirs_exist_ok=True)
    draw, drawn = FreshSamples.draw, []

    def recorded(*arguments):
        drawn.extend(samples := draw(*arguments))
        return samples

    monkeypatch.setattr(FreshSamples, "draw", recorded)
    result = ltlkit("train", "hard", "--out", "fresh-run", "--resume", "--steps", 5)
    assert result.code == 0 and "resuming at step 3" in result.err
    rows = encode_lines(TASKS["prop"], problems(drawn))
    assert set(fingerprints(rows, ORDERED_RULE).splits) == {TRAIN} != set(fingerprints(rows).splits)


def test_a_finished_experiment_stays_finished_and_grows_under_its_split_rule(ltlkit):
    shutil.copytree(OLD_RULE, ".", dirs_exist_ok=True)
    text = Path("experiment.yaml").read_text()

    def rules_after(experiment):
        Path("experiment.yaml").write_text(experiment)
        result = ltlkit("experiment", "experiment.yaml", "--out", "experiment")
        assert result.code == 0
        folders = Path("experiment/data").iterdir()
        return result.err, sorted(manifest(folder)["split_rule"] for folder in folders)

    said, rules = rules_after(text)
    assert "1 of 1 runs are finished already" in said and rules == [1]
    assert rules_after(text + "tests: {more: {count: 20, size: 6..7, audit: 1}}\n")[1] == [1, 1]
    assert rules_after(text.replace("steps: 3", "steps: 2"))[1] == [1, 1, 2]
