import gzip
import pickle
import tracemalloc
from itertools import islice

import pytest
import torch
from torch.utils.data import DataLoader

import ltlkit
from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode
from data_gen.datasets import indexed, reader
from data_gen.datasets.folder import read_samples
from data_gen.splits import TRAIN
from data_gen.tasks import TASKS
from ltlkit import LtlkitError, Sample, Tokenizer
from ltlkit.data import streams
from solvers.compiled.rows import Rows

forks = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*use of fork")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Makes a small file take the path of a large one."""
    monkeypatch.setattr(indexed, "_LEAST_BYTES_ON_DISK", 100)
    monkeypatch.setattr(reader, "_BLOCK_LINES", 30)
    monkeypatch.setattr(streams, "_FIRST_DRAW", 100)


def unpadded(tokenizer, batches):
    rows = (pair for batch in batches for pair in zip(batch.source, batch.target, strict=True))
    return [Sample(*map(tokenizer.decode, pair)) for pair in rows]


@pytest.mark.parametrize("task", TASKS)
def test_every_task_loads_and_survives_its_tokenizer(datasets, task):
    split = ltlkit.load(datasets / task, "test")
    samples = read_samples(datasets / task / "test.txt", split.kind)
    assert list(split) == split[:] == samples and split[-1] == samples[-1]
    assert isinstance(split._samples.text, indexed._FileBytes)
    assert unpadded(split.tokenizer, DataLoader(split, 32, collate_fn=split.collate)) == samples
    assert split.tokenizer.tokens == ltlkit.load(datasets / task, "val").tokenizer.tokens


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom and comments": lambda text: "\ufeff# data\n" + text.replace("1\n", "1  # one\n"),
    "no last line end": lambda text: text + "a\na1",
    "spaces late in the file": lambda text: text + "& a b\na 1 b 1\n",
    "blank lines": lambda text: text.replace("0\n", "0\n\n\n"),
    "many symbols": lambda text: text + '&a"p30"\na1"p30"1\n',
}


@pytest.mark.parametrize("change", SAVED)
def test_a_file_as_people_save_it_loads_as_train_reads_it(datasets, tmp_path, change):
    text = SAVED[change]((datasets / "prop/test.txt").read_text())
    (path := tmp_path / "saved.txt").write_bytes(text.encode())
    (packed := tmp_path / "saved.txt.gz").write_bytes(gzip.compress(text.encode()))
    samples = read_samples(path, TASKS["prop"])
    assert list(ltlkit.load(path)) == list(ltlkit.load(packed)) == samples
    assert ltlkit.load(path).symbols == (31 if change == "many symbols" else 5)


def test_an_error_far_into_a_file_names_its_line(tmp_path):
    (path := tmp_path / "data.txt").write_text("Fa\n{a}\n" * 200 + "Fa\n{&a}\n" + "Fa\n{a}\n" * 9)
    with pytest.raises(LtlkitError, match=r"data\.txt, line 402: .* lacks 1 operand"):
        ltlkit.load(path)


@pytest.mark.parametrize(("task", "answer"), [("ltl", "{a}"), ("prop", "a1")])
def test_time_outs_are_left_out_and_unsatisfiable_samples_are_kept(tmp_path, task, answer):
    (path := tmp_path / "data.txt").write_text(f"b\n-\na\n{answer}\nc\n-\nd\n-\n&a!a\n{{0}}\n" * 30)
    split = ltlkit.load(path)
    assert list(split) == split[:] == [("a", answer), ("&a!a", "{0}")] * 30
    assert [split.number(index) for index in (0, 1, 2, -1)] == [2, 5, 7, 150]
    batch = split.collate(split[:2])
    assert (split.task, split.unsatisfiable, batch.satisfiable.tolist()) == (task, 30, [1, 0])
    assert unpadded(split.tokenizer, [batch]) == split[:2]


def test_a_split_keeps_no_text_in_memory_or_in_its_pickle(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_BLOCK_LINES", 400)
    monkeypatch.setattr("solvers.support.files._BLOCK_BYTES", 10_000)
    monkeypatch.setattr("data_gen.datasets.folder._LINES_TO_TELL_TASK", 400)
    (path := tmp_path / "data.txt").write_text(("X" * 40 + "1\n{1}\n") * 20_000)
    ltlkit.load(path)  # loads the kernel
    tracemalloc.start()
    split, (kept, peak) = ltlkit.load(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    pickled = pickle.dumps(split)
    assert max(kept, len(pickled)) < 10 * len(split) and peak < path.stat().st_size
    assert pickle.loads(pickled)[19_999] == split[0]
    path.write_text("a\n{a}\n")
    for stale in (split, pickle.loads(pickled)):
        with pytest.raises(LtlkitError, match="has changed since it was loaded"):
            stale[0]


@forks
@pytest.mark.parametrize(("context", "workers"), [("fork", 2), ("spawn", 1)])
def test_workers_give_each_sample_once(datasets, context, workers):
    split = ltlkit.load(datasets / "ltl", "val")
    options = {"num_workers": workers, "multiprocessing_context": context}
    loader = DataLoader(split, 16, shuffle=True, collate_fn=split.collate, **options)
    assert sorted(unpadded(split.tokenizer, loader)) == sorted(split)


@forks
def test_the_workers_of_a_stream_draw_disjoint_shards_of_the_training_split(datasets):
    stream = pickle.loads(pickle.dumps(ltlkit.stream(datasets / "ltl", seed=3)))
    options = {"num_workers": 2, "multiprocessing_context": "fork"}
    batches = list(islice(DataLoader(stream, 50, collate_fn=stream.collate, **options), 8))
    first, second = (unpadded(stream.tokenizer, batches[worker::2]) for worker in (0, 1))
    assert len(set(first)) > 150 and not set(first) & set(second)
    assert second == list(islice(ltlkit.stream(datasets / "ltl", seed=3, shard="1/2"), 200))

    hashes = fingerprints(Rows.of([encode(sample.problem) for sample in first + second]))
    tested = {sample.formula.canonical() for sample in ltlkit.load(datasets / "ltl", "test")}
    assert set(hashes.splits) == {TRAIN}
    assert tested.isdisjoint(sample.formula.canonical() for sample in first + second)
    assert all(TASKS["ltl"].is_correct(*sample) for sample in first[:50])


def test_a_stream_follows_its_seed_its_rank_and_its_hold_out(tmp_path, monkeypatch):
    def draw(**keywords):
        return list(islice(ltlkit.stream("prop", size="4..6", **keywords), 50))

    samples = draw()
    assert samples != draw(seed=1)
    (tmp_path / "held.txt").write_text(str(samples[0].formula))
    others = {sample.formula.canonical() for sample in draw(hold_out=tmp_path / "held.txt")}
    assert samples[0].formula.canonical() not in others
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert draw() == draw(shard="1/2") != samples


def test_a_stream_follows_a_dataset_that_was_made_to_order(tmp_path):
    (patterns := tmp_path / "patterns.ltl").write_text("G(p -> F q)\nG !p\nF p\n")
    data = ltlkit.generate(
        "ltl", tmp_path / "a", count=40, templates=patterns, unsat=0.5, size="14..18"
    )
    patterns.unlink()
    samples = list(islice(ltlkit.stream(data), 100))
    assert 30 < sum(sample.satisfiable for sample in samples) < 70
    assert not any("U" in sample.problem for sample in samples)


def test_a_stream_holds_out_a_users_own_test_set(tmp_path):
    seen = [sample.formula for sample in islice(ltlkit.stream("ltl", size="3..3"), 3)]
    (source := tmp_path / "own.ltl").write_text("\n".join(map(str, seen)))
    data = ltlkit.generate("ltl", tmp_path / "own", source=source, all_test=True)
    drawn = {x.formula.canonical() for x in islice(ltlkit.stream(data, mix="1 --size 3..3"), 30)}
    assert not ltlkit.load(data) and drawn.isdisjoint(formula.canonical() for formula in seen)


def test_reading_data_does_not_load_torch(python, datasets):
    script = f"""
import sys, ltlkit
split, stream = ltlkit.load({str(datasets / "prop")!r}), ltlkit.stream("copy")
split.tokenizer.arrays(split[:3]), split[0].formula.graph(), ltlkit.parse("F a"), next(iter(stream))
print("torch" in sys.modules)
"""
    assert python(script) == "False"


def test_problems_without_labels_collate_in_any_notation():
    tokenizer = Tokenizer("ltl")
    batch = tokenizer.collate(["a U b", "Uab", ltlkit.parse("a U b"), "a"])
    assert list(map(tokenizer.decode, batch.source)) == ["Uab", "Uab", "Uab", "a"]
    assert batch.padding.sum(1).tolist() == [0, 0, 0, 2]
    assert torch.equal(batch.to("cpu").target, torch.full((4, 1), tokenizer.start))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: ltlkit.load(data / "nothing"), "no such dataset"),
        (lambda data: ltlkit.load(data), "has no train.txt"),
        (lambda data: ltlkit.load(data / "ltl", "tset"), "split must be one of"),
        (lambda data: ltlkit.load(data / "ltl/val.txt", "test"), "has no split test"),
        (lambda data: ltlkit.load(data / "ltl", logic="prop"), "holds ltl"),
        (lambda data: ltlkit.load("grid", "train"), "is a test set"),
        (lambda data: ltlkit.load(5), "must be a path"),
        (lambda data: ltlkit.load(data / "ltl", "val")["formula"], "must be a whole number"),
        (lambda data: ltlkit.stream(data / "ltl", hard=True), "goes with the name of a task"),
        (lambda data: ltlkit.stream("ltl", count=5), "does not apply to a stream"),
        (lambda data: ltlkit.stream("ltl", hrad=True), "did you mean 'hard'"),
        (lambda data: ltlkit.stream("text"), "nothing to draw"),
        (lambda data: Tokenizer("ltl", 3).encode("F e"), "needs symbols=5"),
        (lambda data: Tokenizer("ltl").encode("F request"), "canonical"),
        (lambda data: Tokenizer("prop").encode("F a"), "temporal"),
        (lambda data: Tokenizer("ltl").decode([-100]), "is not an id"),
        (lambda data: Tokenizer("ltl").decode([[5]]), "must be a whole number"),
        (lambda data: Tokenizer("ltl").collate("Fa"), "must be a list"),
    ],
)
def test_bad_input_gets_a_clear_error(datasets, call, message):
    with pytest.raises(LtlkitError, match=message):
        call(datasets)
