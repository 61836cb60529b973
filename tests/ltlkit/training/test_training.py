import json
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
import torch

from data_gen.datasets.folder import Sample, read_samples
from data_gen.tasks import TASKS
from ltlkit.config.settings import TrainSettings
from ltlkit.models import rounds
from ltlkit.models.transformer import batches
from ltlkit.models.transformer.batches import Batches
from ltlkit.models.transformer.vocabulary import PAD, Vocabulary
from ltlkit.runs import model_files, run_files
from ltlkit.training.trainer import Trainer
from solvers.support.files import locked
from tests.ltlkit.models.drafting.test_training import SMALL as DRAFTING
from tests.ltlkit.models.with_drafts.test_drafting import SMALL as WITH_DRAFTS
from tests.trivial import best_baseline

CPU = torch.device("cpu")
SMALL = {"width": 32, "heads": 2, "encoder_layers": 1, "decoder_layers": 1, "random_width": 8}
SMALL |= {"batch_size": 32, "validation_samples": 20, "device": "cpu", "precision": "fp32"}
FLAGS = [part for key, value in SMALL.items() for part in (f"--{key.replace('_', '-')}", value)]
LOOPED = TrainSettings("looped", 16, 48, batch_size=16, validation_samples=0)


def metrics(run):
    return [json.loads(line) for line in (Path(run) / "metrics.jsonl").read_text().splitlines()]


def weights(run):
    return model_files.read_tensors(Path(run) / run_files.WEIGHTS)[0]


def resumed_as_unbroken(ltlkit, settings):
    """Train the run `whole`, and require the same weights of `broken`, which is stopped halfway."""
    settings, halfway = replace(settings, report_seconds=0), settings.steps // 2
    whole = Trainer(settings, Path("whole"))
    whole.train()

    def stop(report):
        if report.step == halfway:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Trainer(settings, Path("broken")).train(on_report=stop)
    result = ltlkit("train", settings.data, "--out", "broken", "--resume")
    assert result.code == 0 and f"resuming at step {halfway}" in result.err
    torch.testing.assert_close(weights("broken"), weights("whole"), rtol=0, atol=0)
    assert [line["step"] for line in metrics("broken")] == list(range(1, settings.steps + 1))
    return whole


@pytest.mark.parametrize(
    ("task", "design"),
    [
        ("prop", TrainSettings(**SMALL)),
        ("prop", TrainSettings(**SMALL, embedding="alpha-renaming", dropout=0.1)),
        *product(["ltl", "prop"], [DRAFTING, WITH_DRAFTS]),
        ("ltl", replace(LOOPED, teacher="labels")),
        ("ltl", replace(LOOPED, mix="1 --size 9; 1 --operators all")),
        ("ltl", replace(LOOPED, teacher="solver", revision=2)),
    ],
    ids=lambda value: getattr(value, "architecture", value),
)
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(
    ltlkit, datasets, monkeypatch, task, design
):
    monkeypatch.setattr(rounds, "_FRESH_SAMPLES", 40)
    resumed_as_unbroken(ltlkit, replace(design, data=datasets / task, steps=12))
    resume = ("train", datasets / task, "--out", "broken", "--resume")
    assert "spent its budget" in ltlkit(*resume).err
    ltlkit(*resume, "--steps", 14)
    assert metrics("broken")[-1]["step"] == 14


def test_a_dual_part_model_copies_symbols_that_it_never_saw_and_a_plain_one_cannot(
    datasets, tmp_path
):
    unseen = [
        s.problem.translate(str.maketrans("abcde", "fghij"))
        for s in read_samples(datasets / "copy/test.txt", TASKS["copy"])
    ]
    copied = {}
    for embedding in ("dual-part", "plain"):
        settings = TrainSettings(data=datasets / "copy", steps=700, embedding=embedding, **SMALL)
        Trainer(settings, tmp_path / embedding).train()
        assert metrics(tmp_path / embedding)[-1]["val_correct"] > 0.5 > best_baseline(settings.data)
        answers = model_files.load_model(tmp_path / embedding, CPU).answer(unseen)
        copied[embedding] = sum(a == [p] for p, a in zip(unseen, answers, strict=True)) / len(
            unseen
        )
    assert copied["dual-part"] > 0.5 and copied["plain"] < 0.1


@pytest.mark.parametrize(
    "flags",
    [
        "--embedding plain --no-normalize-rows --no-normalize-features",
        "--embedding alpha-renaming --symbols 10 --optimizer adamw",
        "--random-method normal --no-tie --no-normalize-parts --dropout 0.1",
        "--random-method neighbours --no-tree-context --precision bf16",
    ],
)
def test_every_variant_learns_and_then_takes_more_symbols(ltlkit, datasets, flags):
    command = ("train", datasets / "ltl", "--out", "run", "--steps", 40, *FLAGS, *flags.split())
    # AdaCos rescales its loss as it goes, so only cross-entropy can be compared between steps.
    each_step = ("--loss", "cross-entropy", "--report-seconds", 0, "--validation-samples", 0)
    assert ltlkit(*command, *each_step).code == 0
    losses = [line["loss"] for line in metrics("run")]
    assert len(losses) == 40 and sum(losses[-5:]) < 0.8 * sum(losses[:5])
    twelve = " & ".join("abcdefghijkl")
    (record,) = ltlkit(
        "solve", "-f", twelve, "--model", "run", "--engine", "model", "--json"
    ).records
    assert record["engine"] == "model" and record["status"] != "error"


def test_a_time_budget_ends_training_and_flags_win_over_yaml(ltlkit, datasets):
    Path("c.yaml").write_bytes(
        f"\ufeffdata: {datasets / 'ltl'}\r\nminutes: 0.01 # short\r\nWidth: 64\r\n"
        "learning-rate: 1e-3\r\nembedding: Plain\r\n".encode()
    )
    result = ltlkit("train", "c.yaml", "--out", "run", *FLAGS)
    assert result.code == 0 and "verified on validation" in result.out
    settings = run_files.read_config(Path("run")).settings
    assert (settings.width, settings.learning_rate, settings.embedding) == (32, 0.001, "plain")
    assert metrics("run")[-1]["seconds"] >= 0.6


def test_init_starts_from_the_stored_model_and_may_add_symbols(ltlkit, datasets):
    ltlkit("train", datasets / "ltl", "--out", "base", "--steps", 3, "--embedding", "plain", *FLAGS)
    tune = ("--init", "base", "--steps", 1, "--learning-rate", 0, "--seed", 1, "--symbols", 8)
    assert ltlkit("train", datasets / "ltl", "--out", "tuned", *tune).code == 0
    base, tuned = weights("base"), weights("tuned")
    table = "embeddings.0.learned"
    assert len(tuned[table]) == len(base[table]) + 3
    del base["loss.scale"]
    assert all(torch.equal(tuned[name][: len(value)], value) for name, value in base.items())

    assert (
        "width is 32 in the stored"
        in ltlkit("train", datasets / "ltl", "--out", "x", *tune, "--width", 64).err
    )
    assert "the model is for ltl" in ltlkit("train", datasets / "prop", "--out", "x", *tune).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: d\n\nwidht: 3\n", "c.yaml, line 3: unknown key 'widht'; did you mean 'width'?"),
        ("data: d\nwidth: wide\n", "c.yaml, line 2: width must be a whole number, not 'wide'"),
        ("data: d\nloss: l2\n", "c.yaml, line 2: loss must be one of adacos, cross-entropy"),
        ("width: 30\nheads: 4\n", "c.yaml, line 1: width (30) must be a multiple"),
        ("seed: 1\nseed: 2\n", "c.yaml, line 2: 'seed' is already set on line 1"),
        ("seed: 1\n  steps: 2\n", "c.yaml, line 2: not valid YAML"),
        ("seed: 1\ndata: d\n", "c.yaml, line 2: there is no dataset folder d"),
        ("seed: 1\n", "c.yaml: names no dataset"),
        ("", "c.yaml: the file is empty"),
    ],
)
def test_a_bad_config_names_line_and_cause(ltlkit, text, message):
    Path("c.yaml").write_text(text)
    result = ltlkit("train", "c.yaml", "--out", "run")
    assert result.code == 2 and message in result.err and not Path("run").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--random-width 2", "5 symbols need random_width (d_beta) 3"),
        ("--device cuda:99", "device 'cuda:99' is not available"),
        ("--symbols 2", "symbols is 2, but the data uses 5"),
        ("--learning-rate 1e30 --steps 5", "training diverged"),
        ("--learning-rate 1e30 --steps 5 --revision 1", "training diverged"),
    ],
)
def test_impossible_settings_are_named(ltlkit, datasets, flags, message):
    result = ltlkit("train", datasets / "ltl", "--out", "run", *flags.split())
    assert result.code == 2 and message in result.err


def test_a_run_is_not_replaced_unasked_and_damage_is_named(ltlkit, datasets):
    command = ("train", datasets / "ltl", "--out", "run", "--steps", 1, *FLAGS)
    ltlkit(*command)
    assert "already holds a run" in ltlkit(*command).err
    assert ltlkit(*command, "--overwrite").code == 0
    for name in (run_files.CHECKPOINT, run_files.WEIGHTS):
        Path("run", name).write_bytes(Path("run", name).read_bytes()[:5000])
    assert "checkpoint.safetensors: is cut off" in ltlkit(*command, "--resume").err
    assert "model.safetensors: is cut off" in ltlkit("solve", "-f", "a", "--model", "run").err


def test_a_failed_run_leaves_what_it_was_to_overwrite(ltlkit, datasets):
    command = ("train", datasets / "ltl", "--out", "run", "--steps", 5, *FLAGS)
    ltlkit(*command)
    before = weights("run")
    assert ltlkit(*command, "--overwrite", "--init", "run", "--learning-rate", 1e30).code == 2
    torch.testing.assert_close(weights("run"), before)


def test_a_users_config_in_the_run_folder_is_never_replaced(ltlkit, datasets):
    text = f"data: {datasets / 'ltl'}\nsteps: 1\n"
    Path("config.yaml").write_text(text)
    for source in ("config.yaml", datasets / "ltl"):
        assert "choose another --out" in ltlkit("train", source, "--out", ".", "--overwrite").err
    assert Path("config.yaml").read_text() == text


def test_an_epoch_has_each_sample_once_in_batches_of_like_length():
    vocabulary = Vocabulary(())
    samples = [Sample("ab" * length, "a" * length) for length in range(1, 21) for _ in range(4)]
    batches = Batches(samples, vocabulary, batch_size=4, seed=0, like_lengths=True)
    epoch = [batches.get(step) for step in range(20)]
    assert not any((batch.source == PAD).any() for batch in epoch)
    assert sorted(batch.source.shape[1] for batch in epoch) == list(range(2, 41, 2))


def test_alpha_renaming_renames_problem_and_answer_alike():
    vocabulary = Vocabulary(["&", "1"])
    batch = Batches([Sample("&ab", "b1a1")] * 200, vocabulary, 200, 0).get(0, rename_among=9)
    problems = [vocabulary.decode(row) for row in batch.source.tolist()]
    assert set("".join(problems)) == set("&abcdefghi")
    answers = [vocabulary.decode(row) for row in batch.target.tolist()]
    assert answers == [f"{b}1{a}1" for _, a, b in problems]


def test_training_on_fresh_samples_needs_no_train_file_and_resumes_exactly(
    ltlkit, datasets, monkeypatch
):
    monkeypatch.setattr(batches, "_FRESH_SAMPLES", 96)
    shutil.copytree(datasets / "ltl", "d")
    for split in ("train", "test"):
        Path(f"d/{split}.txt").write_text("not to be read")
    settings = TrainSettings(data=Path("d"), fresh=True, steps=8, report_seconds=0, **SMALL)
    whole = resumed_as_unbroken(ltlkit, settings)
    rows = [
        tuple(row[row > 0].tolist()) for n in range(9) for row in whole.objective.batches.get(n)[0]
    ]
    assert len(set(rows)) > 2 * 96


def test_fresh_samples_are_refused_where_they_could_be_test_formulas(ltlkit, datasets):
    shutil.copytree(datasets / "ltl", "d")
    Path("d/dataset.yaml").unlink()
    result = ltlkit("train", "d", "--fresh", "--out", "run")
    assert result.code == 2 and "could draw its test formulas" in result.err


@pytest.mark.parametrize(("every", "changes"), [(1, [1, 2, 3, 4, 5]), (3, [3]), (0, [])])
def test_the_random_parts_are_redrawn_as_often_as_asked(datasets, tmp_path, every, changes):
    sizes = SMALL | {"steps": 6, "report_seconds": 0, "validation_samples": 1}
    trainer = Trainer(TrainSettings(data=datasets / "copy", redraw_every=every, **sizes), tmp_path)
    table, draws = trainer.model.network.embeddings[0], []
    trainer.train(on_step=lambda loss: draws.append(table.random_parts))
    assert [n for n in range(1, 6) if not torch.equal(draws[n], draws[n - 1])] == changes
    stored = model_files.load_model(tmp_path, CPU).network.eval().embeddings[0].random_parts
    assert torch.equal(stored, draws[0]) == (every == 0)


def test_tensorboard_reads_the_log_of_a_resumed_run(ltlkit, datasets):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    command = (
        "train",
        datasets / "copy",
        "--out",
        "run",
        "--resume",
        "--report-seconds",
        0,
        *FLAGS,
    )
    for steps in (2, 4):
        ltlkit(*command, "--steps", steps)
    log = EventAccumulator("run").Reload()
    for tag, key in (("train/loss", "loss"), ("validation/correct", "val_correct")):
        assert [event.step for event in log.Scalars(tag)] == [1, 2, 3, 4]
        values = [event.value for event in log.Scalars(tag)]
        assert values == pytest.approx([line[key] for line in metrics("run")])


def test_two_runs_cannot_share_a_folder(ltlkit, datasets):
    Path("run").mkdir()
    with locked(Path("run")):
        result = ltlkit("train", datasets / "copy", "--out", "run", "--steps", 1, *FLAGS)
    assert result.code == 2 and "another run is writing here" in result.err
    assert not list(Path("run").iterdir())
