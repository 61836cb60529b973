"""A user's own files may be packed, and flags that do not apply to them are noted."""

import gzip
import lzma
from pathlib import Path

import pytest

from data_gen.datasets.folder import file_task, open_for_training
from data_gen.datasets.origins import NAMES, Origin, read_origins
from solvers.support.errors import InputError
from tests.folders import manifest, read, up_to_renaming


@pytest.mark.parametrize(
    ("line", "noted"),
    [
        (
            "ltl --count 10000 --aps 3 --size 2..3 --operators &",
            "count aps size operators",
        ),
        ("ltl --seed 1 --timeout 5 --perturbed", ""),
        ("text --count 5 --audit 3 --timeout 1 --context 8", "count timeout audit"),
    ],
)
def test_a_flag_that_from_ignores_is_noted(ltlkit, caplog, line, noted):
    Path("f.txt.gz").write_bytes(gzip.compress(b"a U b\nG c & F d\n" * 9))
    result = ltlkit("generate", *line.split(), "--from", "f.txt.gz", "--workers", 1, "--out", "d")
    assert result.code == 0
    notes = [message.partition(" has no effect with --from")[0] for message in caplog.messages]
    assert notes == [f"--{flag}" for flag in noted.split()]


def test_a_dataset_with_packed_splits_reads_as_before(ltlkit):
    def readings():
        return ltlkit("inspect", "d", "--json").out, open_for_training(Path("d"))

    ltlkit("generate", "lookup", "--count", 50, "--workers", 1, "--out", "d")
    before = readings()
    for path in list(Path("d").glob("*.txt")):
        Path(f"{path}.xz").write_bytes(lzma.compress(path.read_bytes()))
        path.unlink()
    assert readings() == before and len(before[1].val) == 5
    assert file_task(Path("d/test.txt.xz")).name == "lookup"


def test_own_names_and_titles_are_kept_and_everything_can_be_test(ltlkit):
    rows = ["name,formula", "served,G(req -> F ack)", "again,G(call -> F b)", "never,G c & F !c"]
    Path("f.csv").write_text("\n".join(rows))
    flags = ("--from", "f.csv", "--all-test", "--workers", 1, "--out", "d")
    assert ltlkit("generate", "ltl", *flags).code == 0
    assert [len(samples) for samples in read("d", "ltl").values()] == [0, 0, 2]
    assert read_origins(Path("d")) == {
        "G->aFb": [
            Origin("G->aFb", 2, "served", {"a": "req", "b": "ack"}),
            Origin("G->aFb", 3, "again", {"a": "call", "b": "b"}),
        ],
        "&GcF!c": [Origin("&GcF!c", 4, "never", {"c": "c"})],
    }
    assert ltlkit("inspect", "d").code == 0
    Path("d", NAMES).write_text('{"problem": "a", "line": 1, "name": null, "names": []}')
    with pytest.raises(InputError, match="line 1: expected a JSON object"):
        read_origins(Path("d"))


def test_a_drawn_set_that_is_all_test_has_only_problems_of_the_test_split(ltlkit, datasets):
    flags = ("--count", 200, "--size", "3..8", "--all-test", "--workers", 1, "--out", "d")
    assert ltlkit("generate", "copy", *flags).code == 0
    assert manifest("d")["counts"] == {"train": 0, "val": 0, "test": 200}
    ours = {up_to_renaming(sample.problem) for sample in read("d", "copy")["test"]}
    theirs = read(datasets / "copy", "copy")
    assert [s for s in theirs if ours & {up_to_renaming(x.problem) for x in theirs[s]}] == ["test"]
    assert manifest(datasets / "copy")["settings"]["all_test"] is False
