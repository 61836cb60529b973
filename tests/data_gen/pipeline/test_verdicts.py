"""`--unsat` keeps a share of unsatisfiable formulas, and `inspect` scores trivial classifiers."""

import json
from collections import Counter
from pathlib import Path

import pytest

from data_gen.datasets.classifiers import verdict_baselines
from data_gen.datasets.folder import Sample
from data_gen.pipeline import generation, quotas
from data_gen.settings import DataSettings
from data_gen.tasks import TASKS
from ltlkit.config.settings import TrainSettings
from ltlkit.training.setup import open_data
from solvers.logic.formula import Logic
from solvers.syntax import polish
from tests.folders import contents, everything, manifest, read


def generate(ltlkit, line):
    result = ltlkit("generate", *line.split(), "--workers", 1, "--out", "d")
    assert result.code == 0, result.err


@pytest.mark.parametrize(("task", "share"), [("ltl", 0.5), ("prop", 0.25), ("prop", 1)])
def test_the_share_holds_at_every_size_of_every_split(ltlkit, task, share):
    generate(ltlkit, f"{task} --unsat {share} --count 1000 --size 16 --audit 40")
    splits = read("d", task)
    assert [len(samples) for samples in splits.values()] == [800, 100, 100]
    for samples in splits.values():
        surplus = Counter()
        for problem, answer in samples:
            surplus[polish.parse_formula(problem).size] += (answer == "{0}") - share
        assert max(map(abs, surplus.values())) < 1 and abs(surplus.total()) <= 2
    samples = everything("d", task)
    assert len({sample.problem for sample in samples}) == 1000
    assert manifest("d")["unsatisfiable"] == sum(not sample.has_answer for sample in samples)
    assert manifest("d")["audit"]["labels"] == 40


def test_the_number_of_propositions_does_not_give_a_hard_verdict_away(ltlkit):
    generate(ltlkit, "prop --unsat 0.5 --hard --count 100 --size 15..20 --audit 5")
    assert min(len(polish.names_in(sample.problem)) for sample in everything("d", "prop")) == 4


def test_an_interrupted_run_ends_with_the_same_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(quotas, "ROUND_CANDIDATES", 1000)
    monkeypatch.setattr(generation, "CHECKPOINT_SECONDS", 0)
    settings = DataSettings(count=300, unsat=0.3, size="15..20", audit=2)

    def interrupt(done, total):
        if done:
            assert done < total
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        generation.generate(TASKS["prop"], settings, tmp_path / "resumed", progress=interrupt)
    for name in ("resumed", "whole"):
        generation.generate(TASKS["prop"], settings, tmp_path / name)
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole")


def test_inspect_shows_that_size_gives_nothing_away_and_training_skips_the_marks(ltlkit, caplog):
    generate(ltlkit, "ltl --unsat 0.5 --count 1000 --size 11..20 --audit 1")
    scores = json.loads(ltlkit("inspect", "d", "--json").out)["classifiers"]["test"]
    assert scores["majority"] == scores["size"] == 0.5 and scores["constant_trace"] > 0.9
    assert "% of verdicts correct" in ltlkit("inspect", "d").out
    assert len(open_data(Path("d"), TrainSettings())[0].train) == 400
    assert "training skips the unsatisfiable formulas" in caplog.text


def test_each_classifier_finds_its_own_cue_and_is_fitted_on_the_known_samples_only():
    known = [Sample("&a!a", "{0}"), Sample("|a!a", ""), Sample("a", "a1"), Sample("b", "-")] * 20
    tested = [Sample("&b!b", "{0}"), Sample("|b!b", ""), Sample("&b!a", "a0b1"), Sample("c", "-")]
    scores = verdict_baselines(known, tested, Logic.PROP)
    assert scores == dict.fromkeys(scores, 2 / 3) and "constant_trace" not in scores
    scores = verdict_baselines([], known, Logic.PROP)
    perfect = {name for name, share in scores.items() if share == 1}
    assert perfect == {"token_counts", "first_tokens", "two_guesses"}
    assert verdict_baselines([], known[::2], Logic.PROP)["size"] == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ltl --unsat 50", "a share from 0 to 1, not 50"),
        ("ltl --unsat -0.1", "must be at least 0"),
        ("ltl --unsat 0.5 --from f.txt", "cannot go with --from"),
        ("copy --unsat 0.5", "unsat does not apply"),
    ],
)
def test_a_share_that_does_not_fit_is_named(ltlkit, line, message):
    result = ltlkit("generate", *line.split(), "--out", "d")
    assert result.code == 2 and message in result.err
