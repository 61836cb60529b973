from pathlib import Path

import pytest

from solvers.support import reservation
from solvers.support.errors import InputError
from solvers.support.reservation import reserved


@pytest.mark.parametrize("command", ["export data.txt", "convert -f a"])
def test_a_file_that_another_run_is_about_to_write_is_refused(ltlkit, command):
    Path("data.txt").write_text("Uab\nb;{1}\n")
    with reserved(Path("one.jsonl"), overwrite=False):
        result = ltlkit(*command.split(), "--out", "one.jsonl")
        assert result.code == 2 and "error: one.jsonl: another run is writing" in result.err
        assert ltlkit(*command.split(), "--out", "other.jsonl").code == 0
    assert ltlkit(*command.split(), "--out", "one.jsonl").code == 0
    assert {path.name for path in Path().iterdir()} == {"data.txt", "one.jsonl", "other.jsonl"}


def test_a_file_that_appears_just_before_the_lock_is_kept(tmp_path, monkeypatch):
    def locked(marker, real=reservation.locked):
        (tmp_path / "out").write_text("theirs")
        return real(marker)

    monkeypatch.setattr(reservation, "locked", locked)
    with pytest.raises(InputError, match="already exists"), reserved(tmp_path / "out", False):
        (tmp_path / "out").write_text("ours")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_the_lock_file_of_a_killed_run_blocks_nothing(tmp_path):
    (tmp_path / ".out.lock").touch()
    with reserved(tmp_path / "out", False):
        (tmp_path / "out").touch()
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
