"""A user's own files may be packed, and flags that do not apply to them are noted."""

import gzip
import lzma
from pathlib import Path

import pytest

from data_gen.datasets.folder import file_task, open_for_training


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
