from random import Random

import pytest

from data_gen.datasets import reader
from data_gen.datasets.folder import folder_task, read_samples
from data_gen.tasks import TASKS
from solvers.support.errors import InputError

STRAY_LINES = [
    "",
    " ",
    "# note",
    "-",
    "{0}",
    "{ 0 }",
    "&a",
    "a1",
    "a;{b}",
    '"req"',
    "& a b",
    "\x07",
]


def reading(path, task, block_lines, monkeypatch):
    monkeypatch.setattr(reader, "_BLOCK_LINES", block_lines)
    try:
        return read_samples(path, task)
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("name", TASKS)
def test_blocks_give_the_samples_and_errors_of_reading_pair_by_pair(
    datasets, tmp_path, monkeypatch, name
):
    rng, path, task = Random(0), tmp_path / "data.txt", folder_task(datasets / name)
    tidy, outcomes = (datasets / name / "train.txt").read_text().split("\n")[:40], set()
    for stray in STRAY_LINES * 6:
        lines, place = tidy.copy(), rng.randrange(len(tidy))
        lines[place : place + rng.randrange(2)] = [stray] * rng.choice([1, 1, 2, 12])
        path.write_text("\n".join([*lines, ""]))
        whole = reading(path, task, 1000, monkeypatch)
        assert reading(path, task, 10, monkeypatch) == whole, lines
        outcomes.add(type(whole))
    assert outcomes == {list, str}


@pytest.mark.parametrize("name", TASKS)
def test_a_tidy_file_is_not_read_pair_by_pair(datasets, monkeypatch, name):
    path, task = datasets / name / "train.txt", folder_task(datasets / name)
    expected = read_samples(path, task)
    monkeypatch.setattr(reader, "read_sample", None)
    assert reading(path, task, 40, monkeypatch) == expected


def test_a_missing_assignment_is_found_in_a_large_file(tmp_path):
    (path := tmp_path / "data.txt").write_text("|a!a\n\n" * 3000 + "|ab\n\n" + "a\na1\n" * 3000)
    with pytest.raises(InputError, match="line 6002: the answer to line 6001 is missing"):
        read_samples(path, TASKS["prop"])
