"""Spot's labels: the limit on work, replacements, and progress."""

from collections import Counter
from pathlib import Path

import pytest
import yaml

from data_gen.pipeline import generation, relabelling
from data_gen.pipeline.stream import draw_split
from data_gen.settings import DataSettings
from data_gen.tasks import TASKS
from tests.folders import contents, everything, manifest, read

LARGE_AUTOMATON = "X&X!UUXXe!b&eXXXXXX&dXaU1c"  # past the limit on work, yet done within a second
ENDLESS = "!X!U!UXd&!aUXXcU!eaUU1bXc"  # a small automaton, which Spot is very slow to prune
SMALL = {"count": 200, "size": "10..14", "labels": "spot", "audit": "5"}


class Stop(Exception):
    pass


def gives_up_on(monkeypatch, is_difficult):
    """Stand in for the tool, with a made-up label that no audit sees."""

    def label_job(logic, solver, seconds, problems):
        return ["-" if is_difficult(problem) else "a1" for problem in problems]

    monkeypatch.setattr(relabelling, "_label_job", label_job)
    monkeypatch.setattr(generation.Postprocessor, "_audit", lambda *arguments: None)


def test_workers_do_not_change_the_bytes_and_replacements_keep_the_sizes(ltlkit, needs_spot):
    command = ("generate", "ltl", "--count", 400, "--size", "33..35", "--audit", 5)
    ltlkit(*command, "--out", "shortest", "--workers", 1)
    for workers in (1, 2):
        result = ltlkit(*command, "--labels", "spot", "--out", workers, "--workers", workers)
    assert contents("1") == contents("2")
    replaced = manifest("1")["replaced"]
    assert result.code == 0 and 0 < replaced < 20 and f"replaced {replaced} formula" in result.err
    ours, theirs = read("shortest", "ltl"), read("1", "ltl")
    for split, samples in theirs.items():
        assert Counter(len(x.problem) for x in samples) == Counter(
            len(x.problem) for x in ours[split]
        )
    new = dict(everything("1", "ltl")).keys() - dict(everything("shortest", "ltl")).keys()
    assert 0 < len(new) <= replaced


@pytest.mark.parametrize(
    ("problem", "timeout", "can_replace", "is_labelled"),
    [
        (LARGE_AUTOMATON, None, True, False),
        (LARGE_AUTOMATON, None, False, True),
        (LARGE_AUTOMATON, 10, True, True),
        (ENDLESS, None, True, True),
        ("!UXUeXXdXX!UUdXXeXXXU!eUdb", 0.1, True, False),
    ],
)
def test_which_limit_applies(needs_spot, problem, timeout, can_replace, is_labelled):
    task, settings = TASKS["ltl"], DataSettings(labels="spot", timeout=timeout)
    (labels,) = relabelling.tool_labels(task, settings, [problem, "Xa"], can_replace, map)
    assert labels[1] == "1;a;{1}"
    assert task.is_correct(problem, labels[0]) if is_labelled else labels[0] == "-"


@pytest.mark.parametrize("more", [{}, {"unsat": 0.5}, {"shard": "1/2", "seed": 1}])
def test_a_resumed_run_replaces_as_a_whole_one_does(tmp_path, monkeypatch, more):
    gives_up_on(monkeypatch, lambda problem: problem.count("a") == 3)
    monkeypatch.setattr(generation, "CHECKPOINT_SECONDS", 0)
    task, settings, seen = TASKS["prop"], DataSettings(**SMALL, **more), []
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    generation.generate(task, settings, whole, progress=lambda done, _: seen.append(done))
    samples = everything(whole, "prop")
    assert len(dict(samples)) == settings.shard_size == seen[-1] and seen == sorted(seen)
    assert manifest(whole)["replaced"] > 5 and not manifest(whole)["timed_out"]
    assert manifest(whole)["unsatisfiable"] == settings.unsat * len(samples)

    def interrupt(done, total):
        if done == total:
            raise Stop

    with pytest.raises(Stop):
        generation.generate(task, settings, parts, progress=interrupt)
    generation.generate(task, settings, parts)
    assert contents(parts) == contents(whole)


def test_progress_moves_within_a_round(tmp_path, monkeypatch):
    gives_up_on(monkeypatch, lambda problem: False)
    settings, seen = DataSettings(count=2000, labels="spot"), []
    generation.generate(TASKS["prop"], settings, tmp_path, progress=lambda n, _: seen.append(n))
    assert 0 < seen[1] < 400


def test_a_stream_gets_its_count_too(monkeypatch):
    gives_up_on(monkeypatch, lambda problem: problem.count("a") == 3)
    samples = draw_split(TASKS["prop"], DataSettings(**SMALL), "train", 100)
    assert len(samples) == 100 and all(sample.has_answer for sample in samples)


def test_formulas_are_marked_if_no_replacement_helps_or_they_are_the_users(ltlkit, monkeypatch):
    gives_up_on(monkeypatch, lambda problem: True)
    command = ("generate", "prop", "--labels", "spot", "--workers", 1)
    assert ltlkit(*command, "--count", 20, "--size", "10..14", "--out", "drawn").code == 3
    assert manifest("drawn")["timed_out"] == 20 == manifest("drawn")["replaced"]
    Path("own.txt").write_text("a & b\n")
    assert ltlkit(*command, "--from", "own.txt", "--out", "own").code == 3
    assert everything("own", "prop") == [("&ab", "-")]


def test_a_dataset_from_before_the_limit_on_work_is_still_recognised(ltlkit, needs_spot):
    command = ("generate", "ltl", "--count", 10, "--labels", "spot", "--workers", 1, "--out", "d")
    assert ltlkit(*command, "--timeout", 10).code == 0
    assert "--overwrite" in ltlkit(*command).err
    older = manifest("d")
    del older["replaced"]
    Path("d/dataset.yaml").write_text(yaml.safe_dump(older))
    result = ltlkit(*command)
    assert result.code == 0 and "left as it is" in result.err
