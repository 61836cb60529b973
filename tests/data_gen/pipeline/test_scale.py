"""Interrupted runs, shards, and samples drawn for training."""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from data_gen.pipeline import file_sources, generation, quotas
from data_gen.pipeline.stream import FreshSamples
from data_gen.pipeline.writer import DatasetWriter
from data_gen.settings import DataSettings
from data_gen.tasks import TASKS
from tests.conftest import ROOT
from tests.folders import POLISH_TASKS, contents, everything, manifest, read, up_to_renaming


class Stop(Exception):
    pass


@pytest.fixture
def short_rounds(monkeypatch):
    monkeypatch.setattr(quotas, "ROUND_CANDIDATES", 500)
    monkeypatch.setattr(file_sources, "_GIVEN_PER_JOB", 4)
    monkeypatch.setattr(generation, "CHECKPOINT_SECONDS", 0)


def interrupt(settings, out, after):
    def progress(done, total):
        if done > after:
            raise Stop

    with pytest.raises(Stop):
        generation.generate(TASKS["prop"], settings, out, progress=progress)


def test_a_run_that_is_killed_goes_on_to_the_same_bytes(ltlkit):
    command = ["generate", "ltl", "--count", "400000", "--size", "20", "--audit", "20"]
    ltlkit(*command, "--out", "whole", "--workers", 1)

    script = """
from data_gen.pipeline import generation
from ltlkit.cli import main
generation.CHECKPOINT_SECONDS = 0
main()
"""
    out = Path("killed").absolute()
    arguments = [sys.executable, "-c", script, *command, "--out", str(out), "--workers", "2"]
    checkpoint = out / "unfinished" / "checkpoint.json"
    with subprocess.Popen(arguments, cwd=ROOT) as process:
        while not checkpoint.exists() or not json.loads(checkpoint.read_text())["tally"]:
            assert process.poll() is None
            time.sleep(0.01)
        assert "another run is writing here" in ltlkit(*command, "--out", out).err
        process.kill()
    with (out / "unfinished" / "train").open("ab") as file:
        file.write(b"&ab\n{&a")  # as a write that was cut off would leave it
    assert "is unfinished" in ltlkit("inspect", out).err

    assert ltlkit(*command, "--out", out, "--workers", 1).code == 0
    assert contents(out) == contents("whole")


@pytest.mark.parametrize("own_formulas", [False, True])
def test_a_rerun_keeps_what_was_done(tmp_path, datasets, short_rounds, own_formulas):
    source = datasets / "prop" / "train.txt" if own_formulas else None
    settings = DataSettings(count=1500, audit="20", perturbed=True, source=source)
    generation.generate(TASKS["prop"], settings, tmp_path / "whole")
    for after in (100, 700):
        interrupt(settings, tmp_path / "d", after)
    counts = []
    generation.generate(
        TASKS["prop"], settings, tmp_path / "d", progress=lambda n, _: counts.append(n)
    )
    assert counts[0] > 700 and contents(tmp_path / "d") == contents(tmp_path / "whole")


def test_a_run_that_stops_while_it_publishes_is_finished_by_the_next(ltlkit, monkeypatch):
    command = ("generate", "copy", "--count", 100, "--workers", 1, "--out")
    ltlkit(*command, "whole")
    rename = Path.replace

    def rename_or_stop(path, target):
        if Path(target).name == "test.txt":
            raise Stop
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(Stop):
        patch.setattr(Path, "replace", rename_or_stop)
        ltlkit(*command, "d")
    assert ltlkit(*command, "d").code == 0 and contents("d") == contents("whole")


def test_unfinished_work_is_not_mixed_with_other_settings(ltlkit, short_rounds):
    interrupt(DataSettings(count=1500), Path("d"), 100)
    command = ("generate", "prop", "--count", 50, "--workers", 1, "--out")
    refused = ltlkit(*command, "d")
    assert refused.code == 2 and "unfinished dataset with other settings" in refused.err
    assert "(count: 1500)" in refused.err
    ltlkit(*command, "d", "--overwrite")
    ltlkit(*command, "clean")
    assert contents("d") == contents("clean")


def test_an_old_dataset_stays_whole_until_its_replacement_is(ltlkit, short_rounds, monkeypatch):
    ltlkit("generate", "copy", "--count", 30, "--workers", 1, "--out", "d")
    before = contents("d")

    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(DatasetWriter, "append", full_disk)
    result = ltlkit("generate", "prop", "--workers", 1, "--out", "d", "--overwrite")
    assert result.code == 2 and "No space left" in result.err
    assert all(Path("d", name).read_bytes() == data for name, data in before.items())


def test_every_part_of_a_file_has_the_same_mix_of_sizes(ltlkit, short_rounds):
    ltlkit("generate", "prop", "--count", 6000, "--size", 12, "--workers", 1, "--out", "d")
    sizes = [len(sample.problem) for sample in read("d", "prop")["train"]]
    first, last = (sum(size <= 5 for size in half) for half in (sizes[:2400], sizes[2400:]))
    assert abs(first - last) < 4 * (first + last) ** 0.5 and first > 50


@pytest.mark.parametrize("numbers", [(0, 1, 2), (1, 2, 3)])
def test_shards_share_the_count_and_no_formula(ltlkit, numbers):
    for number in numbers:
        options = ("--count", 3001, "--size", 20, "--shard", f"{number}/3", "--audit", 5)
        assert ltlkit("generate", "ltl", "--out", number, "--workers", 1, *options).code == 0
    shards = [read(str(number), "ltl") for number in numbers]
    problems = [s.problem for shard in shards for split in shard.values() for s in split]
    assert len(problems) == len(set(problems)) == 3001
    sizes = Counter(map(len, problems))
    assert max(sizes[n] for n in range(7, 21)) - min(sizes[n] for n in range(7, 21)) <= 9
    shapes = [{up_to_renaming(s.problem) for shard in shards for s in shard[n]} for n in shards[0]]
    assert sum(map(len, shapes)) == len(set().union(*shapes))


def test_shards_divide_the_users_formulas(ltlkit, datasets):
    source = datasets / "prop" / "val.txt"
    for out, shard in (("0", "0/2"), ("1", "1/2"), ("all", "0/1")):
        ltlkit("generate", "prop", "--from", source, "--shard", shard, "--out", out, "--workers", 1)
    halves = everything("0", "prop") + everything("1", "prop")
    assert sorted(halves) == sorted(everything("all", "prop")) and len(halves) == 150
    assert 40 < sum(manifest("0")["counts"].values()) < 110


@pytest.mark.parametrize("task", POLISH_TASKS)
def test_fresh_samples_are_new_each_time_and_never_held_out(datasets, task):
    fresh, splits = FreshSamples(datasets / task), read(datasets / task, task)
    first, second = fresh.draw(3000, "a"), fresh.draw(3000, "b")
    assert len(first) == 3000 and first == fresh.draw(3000, "a") != second
    assert all(TASKS[task].is_correct(*sample) for sample in first)
    shapes = {up_to_renaming(sample.problem) for sample in first + second}
    held_out = {up_to_renaming(sample.problem) for sample in splits["val"] + splits["test"]}
    assert not shapes & held_out and shapes & {up_to_renaming(s.problem) for s in splits["train"]}


def test_workers_that_are_forked_or_started_anew_give_the_same_bytes(python, tmp_path):
    """With more than one thread, the process cannot safely be forked."""
    script = f"""
import threading, time
from pathlib import Path
from data_gen import settings, tasks
from data_gen.pipeline import generation
for name in ("forked", "anew"):
    chosen = settings.DataSettings(count=3000, audit="2000")
    generation.generate(tasks.TASKS["prop"], chosen, Path({str(tmp_path)!r}, name), workers=2)
    threading.Thread(target=time.sleep, args=[1000], daemon=True).start()
"""
    python(script)
    assert contents(tmp_path / "forked") == contents(tmp_path / "anew")


def test_a_worker_that_outlives_its_run_does_not_keep_the_folder(python, tmp_path):
    script = f"""
import multiprocessing, time
from pathlib import Path
from data_gen.pipeline.writer import DatasetWriter
out = Path({str(tmp_path)!r})
context = multiprocessing.get_context("fork")
started = context.Event()
with DatasetWriter(out, 1):
    context.Process(target=lambda: (started.set(), time.sleep(1000)), daemon=True).start()
    started.wait()
with DatasetWriter(out, 1):
    pass
"""
    python(script)
