import bz2
import gzip
import lzma
import os
from itertools import count
from pathlib import Path

import pytest

from solvers.support import files
from solvers.support.errors import InputError
from solvers.support.files import read_bytes, read_lines, write_file, write_files
from tests.folders import contents

PACKERS = {".gz": gzip, ".xz": lzma, ".bz2": bz2}
each_suffix = pytest.mark.parametrize("suffix", PACKERS)


@each_suffix
def test_a_packed_file_reads_as_the_plain_one(tmp_path, suffix):
    path, pack = tmp_path / f"f.txt{suffix.upper()}", PACKERS[suffix].compress
    path.write_bytes(pack("\ufeffa\r\n".encode()) + pack("Zoë\r\n".encode()))  # as `cat` joins them
    assert read_lines(path) == ["a", "Zoë"]


@each_suffix
def test_a_file_is_written_packed_if_its_name_says_so(tmp_path, suffix):
    write_file(path := tmp_path / f"p.jsonl{suffix}", "text\n")
    assert PACKERS[suffix].decompress(path.read_bytes()) == b"text\n"


@each_suffix
def test_a_damaged_archive_is_named_as_such(tmp_path, suffix):
    whole = PACKERS[suffix].compress("\n".join(map(str, range(500))).encode())
    for data in (whole[:-9], whole[:12] + b"\xff" * 30 + whole[42:], b"a & b, not packed at all\n"):
        (path := tmp_path / f"f{suffix}").write_bytes(data)
        with pytest.raises(InputError, match=rf"f\{suffix}: this \{suffix} archive is damaged"):
            read_lines(path)
    with pytest.raises(InputError, match="cannot read it: No such file"):
        read_lines(tmp_path / f"absent{suffix}")


@each_suffix
def test_damage_in_a_later_stream_is_not_passed_over(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 7)
    whole, path = PACKERS[suffix].compress(b"a\n" * 50), tmp_path / f"f{suffix}"
    path.write_bytes(whole + bytes(20) + whole + bytes(4))
    assert read_lines(path) == ["a"] * 100
    for later in (whole[:-9], b"?" + whole[1:], whole[:12] + b"\xff" * 9 + whole[21:]):
        path.write_bytes(whole + later)
        with pytest.raises(InputError, match="archive is damaged"):
            read_lines(path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("r.xlsx", "a workbook"), ("r.ODS", "a workbook"), ("f.tar.gz", r"a \.tar archive")],
)
def test_a_container_is_refused_by_its_name(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"PK\x03\x04\0\0")
    with pytest.raises(InputError, match=cause):
        read_lines(tmp_path / name)


@pytest.mark.parametrize(
    ("unit", "limit", "most"),
    [
        (b"aa\n", "MAX_BYTES", "bytes"),
        (b"a\n", "MAX_LINES", "lines"),
        (b"a\r", "MAX_LINES", "lines"),
        (b"aa", "MAX_LINE_BYTES", "bytes in one line"),
    ],
)
def test_a_bomb_is_refused_before_its_end(tmp_path, monkeypatch, unit, limit, most):
    monkeypatch.setattr(files, limit, 1_200_000)
    (tmp_path / "f.gz").write_bytes(gzip.compress(unit * 2_000_000) + b"damage, never reached")
    with pytest.raises(InputError, match=f"past the limit of 1,200,000 {most} when unpacked"):
        read_bytes(tmp_path / "f.gz")
    (tmp_path / "f").write_bytes(unit * 2_000_000)
    assert read_bytes(tmp_path / "f") == unit * 2_000_000


def test_a_packed_cnf_is_solved(ltlkit):
    Path("f.cnf.gz").write_bytes(gzip.compress(b"1 2 0\n-1 0\n-2 0\n"))
    result = ltlkit("solve", "f.cnf.gz", "--engine", "classical", "--out", "p.jsonl.xz")
    assert result.code == 0 and "1 unsat" in result.err
    assert b'"status": "unsat"' in lzma.decompress(Path("p.jsonl.xz").read_bytes())


def test_a_mistyped_packed_file_is_no_proposition(ltlkit):
    assert "absent.cnf.gz: cannot read it" in ltlkit("equivalent", "absent.cnf.gz", "a").err


@pytest.mark.parametrize("fault", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("is_late", [False, True])
def test_files_are_replaced_whole_or_not_at_all(tmp_path, monkeypatch, fault, is_late):
    old, new = dict.fromkeys("abc", b"old"), dict.fromkeys("bcd", b"new")
    write_files({tmp_path / name: data for name, data in (old | {"notes": b"mine"}).items()})
    before = contents(tmp_path)

    def watched(real):
        def call(*arguments):
            # This is what a kill would leave.
            assert {b"old", b"new"} - {p.read_bytes() for p in tmp_path.glob("[a-d]")}
            if (is_fatal := next(moments) == fatal) and not is_late:
                raise fault
            real(*arguments)
            if is_fatal:
                raise fault

        return call

    monkeypatch.setattr(os, "replace", watched(os.replace))
    monkeypatch.setattr(os, "fsync", watched(os.fsync))
    for fatal in count():  # noqa: B007
        moments = count()
        try:
            write_files(
                {tmp_path / n: data for n, data in new.items()}, map(tmp_path.joinpath, old)
            )
            break
        except fault:
            assert contents(tmp_path) == before
    assert fatal == 9 and contents(tmp_path) == new | {"notes": b"mine"}
