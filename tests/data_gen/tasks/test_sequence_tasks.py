import json
from collections import defaultdict
from pathlib import Path
from random import Random

import pytest

from data_gen.pipeline import generation, sources
from data_gen.pipeline.stream import FreshSamples
from data_gen.settings import DataSettings
from data_gen.tasks import TASKS
from data_gen.tasks.horn import HornTask
from tests.folders import contents, everything, manifest, read

DRAWN = ["horn", "stories", "lookup", "permutation"]


def shape(task, problem):
    tokenizer = TASKS[task].tokenizer
    renaming = dict(zip(tokenizer.names_in(problem), tokenizer.symbols, strict=False))
    return tokenizer.rename(problem, renaming)


@pytest.mark.parametrize("task", DRAWN)
def test_samples_are_correct_and_never_in_two_splits_even_renamed(datasets, task):
    splits = read(datasets / task, task)
    assert [len(samples) for samples in splits.values()] == [1200, 150, 150]
    splits["train"] += FreshSamples(datasets / task).draw(500, "more")
    assert all(TASKS[task].is_correct(*s) for samples in splits.values() for s in samples)
    shapes = [{shape(task, sample.problem) for sample in split} for split in splits.values()]
    assert sum(map(len, shapes)) == len(set().union(*shapes))


@pytest.mark.parametrize(
    ("task", "problem", "right", "wrong"),
    [
        ("horn", "a. a -> b. b -> c. c?", ["b c true"], ["true", "c true", "b false", "b c", ""]),
        ("horn", "a. a -> b. a -> c. d?", ["b c false", "c b false"], ["b false", "b c d true"]),
        ("horn", "a. a & b -> c. c?", ["false"], ["c true", "a false"]),
        (
            "stories",
            "Alla takes the key. Cala meets Alla. the latter hands over everything. "
            "Alla hands everything to Dola. who held the key?",
            ["Alla Cala"],
            ["Alla", "Alla Dola", "Cala Alla", "Alla Cala Dola"],
        ),
        ("lookup", '"A->2 C->4 C->"', ['"4"'], ['"2"', '""', "4"]),
        ("permutation", '"A2C->CA 4BD->"', ['"D4"'], ['"4D"', '"D"']),
    ],
)
def test_the_checkers_take_every_right_answer_and_no_other(task, problem, right, wrong):
    assert [x for x in right + wrong if TASKS[task].is_correct(problem, x)] == right


def test_a_horn_query_needs_exactly_the_chosen_depth():
    task, rng = HornTask(), Random(0)
    for _ in range(100):
        problem, answer = task.draw_sample(DataSettings(aps=20, depth=5), rng)
        rules, query = task._parse(task.tokenizer.tokenize(problem))
        known, levels = set(), []
        while new := {head for premises, head in rules if known >= set(premises)} - known:
            known |= new
            levels.append(new)
        assert len(levels) == 1 + 5
        assert (query in levels[-1]) == (query in known) == answer.endswith("true")


def test_nothing_near_a_horn_query_gives_the_verdict_away():
    def surroundings(rules, atom, reach):
        own = [premises for premises, head in rules if head == atom]
        inner = (
            tuple(sorted(surroundings(rules, premise, reach - 1) for premise in premises))
            for premises in own
        )
        uses = sum(atom in premises for premises, _ in rules)
        return repr((uses, sorted(inner) if reach else [] in own))

    def accuracy(depth):
        task, rng, cases = HornTask(), Random(0), []
        for _ in range(3000):
            problem, answer = task.draw_sample(DataSettings(aps=20, size="1..2", depth=depth), rng)
            rules, query = task._parse(task.tokenizer.tokenize(problem))
            cases.append((surroundings(rules, query, 1), answer.endswith("true")))
        votes = defaultdict(int)
        for features, verdict in cases[:2000]:
            votes[features] += 1 if verdict else -1
        return sum((votes[features] > 0) == verdict for features, verdict in cases[2000:]) / 1000

    assert accuracy(depth=1) > 0.8  # here, one step back is the whole proof
    assert 0.45 < accuracy(depth=2) < 0.55


def test_a_wrong_horn_verdict_is_caught_by_the_audit(ltlkit, monkeypatch):
    assert (
        "PySAT confirmed 50 labels" in ltlkit("generate", "horn", "--count", 50, "--out", "a").err
    )
    write = HornTask.draw_sample
    for truth, lie in (("true", "false"), ("false", "true")):

        def lying(*arguments, truth=truth, lie=lie):
            problem, answer = write(*arguments)
            return problem, answer.replace(truth, lie)

        monkeypatch.setattr(HornTask, "draw_sample", lying)
        result = ltlkit("generate", "horn", "--count", 50, "--out", "b", "--workers", 1)
        assert result.code == 2 and "the audit failed" in result.err


@pytest.mark.parametrize("task", ["horn", "stories"])
def test_skipped_symbols_give_a_test_set_of_unseen_ones(ltlkit, datasets, task):
    ltlkit("generate", task, "--count", 300, "--aps", 100, "--skip-symbols", 20, "--out", "d")
    seen, unseen = (
        {
            name
            for s in everything(folder, task)
            for name in TASKS[task].tokenizer.names_in(s.problem)
        }
        for folder in (datasets / task, "d")
    )
    assert (len(seen), len(unseen), seen & unseen) == (20, 100, set())


def test_an_interrupted_run_goes_on_to_the_same_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_SEQUENCES_PER_JOB", 20)
    monkeypatch.setattr(sources, "_SEQUENCE_JOBS_PER_ROUND", 2)
    monkeypatch.setattr(generation, "CHECKPOINT_SECONDS", 0)
    task, settings = TASKS["lookup"], DataSettings(count=300, size="4..10")

    def stop(done, total):
        if done > 100:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        generation.generate(task, settings, tmp_path / "broken", progress=stop)
    for name in ("broken", "whole"):
        generation.generate(task, settings, tmp_path / name)
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


def test_text_is_cut_up_whole_and_its_splits_do_not_depend_on_the_context(ltlkit):
    rng = Random(0)
    text = "".join(rng.choices('abc #"\\\n{;é', k=1999)) + "."
    Path("book.txt").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    splits = []
    for context in (20, 50):
        ltlkit("generate", "text", "--from", "book.txt", "--context", context, "--out", context)
        windows = {
            split: ["".join(map(json.loads, sample)) for sample in samples]
            for split, samples in read(str(context), "text").items()
        }
        assert "".join(sorted(sum(windows.values(), []), key=text.index)) == text  # noqa: RUF017
        splits.append("".join(sorted(windows["test"], key=text.index)))
    assert splits[0] == splits[1] and manifest("50")["counts"]["test"] == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("text", "name a text file"),
        ("text --from other.txt", "other.txt, line 2: '中'"),
        ("horn --depth 8", "aps must be at least 22"),
        ("horn --hard", "hard does not apply to the horn task"),
        ("stories --skip-symbols 990", "past the limit of 1000"),
        ("lookup --size 27", "there are 26"),
        ("ltl --depth 2", "depth does not apply to the ltl task"),
    ],
)
def test_bad_settings_are_named(ltlkit, arguments, message):
    Path("other.txt").write_text("some plain words\n中文\n")
    result = ltlkit("generate", *arguments.split(), "--out", "d")
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize(
    ("task", "line"), [("horn", "a. a -> ?"), ("stories", "Alla takes Bela."), ("lookup", "A->")]
)
def test_a_damaged_line_is_placed(ltlkit, task, line):
    ltlkit("generate", task, "--count", 20, "--out", "d")
    assert ltlkit("inspect", "d", "--json").records[0]["splits"]["train"]["samples"] == 16
    lines = Path("d/val.txt").read_text().splitlines()
    Path("d/val.txt").write_text("\n".join([*lines[:2], line, lines[3]]))
    result = ltlkit("inspect", "d")
    assert result.code == 2 and "val.txt, line 3: expected" in result.err
