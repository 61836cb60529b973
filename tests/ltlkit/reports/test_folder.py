from pathlib import Path

import pytest

from ltlkit.reports import folder

EVALUATE = ("evaluate", "test.txt", "--predictions", "replies.jsonl", "--out", "report")


@pytest.fixture
def replies(ltlkit):
    Path("test.txt").write_text("Uab\nb;{1}\n")
    Path("replies.jsonl").write_text('{"id": 1, "formula": "a U b", "answer": "b; \\ud83d"}\n')


def test_half_of_a_surrogate_pair_is_written_as_its_escape(ltlkit, replies):
    assert ltlkit(*EVALUATE).code == 0
    for name in ("failures.csv", "report.html", "report.json"):
        assert "b; \\ud83d" in Path("report", name).read_text()


def test_a_report_that_another_run_finishes_first_is_kept(ltlkit, replies, monkeypatch):
    def require_free(*arguments, real=folder.require_free):
        real(*arguments)
        Path("report", folder.PAGE).write_text("theirs")

    monkeypatch.setattr(folder, "require_free", require_free)
    result = ltlkit(*EVALUATE)
    assert result.code == 2 and "already exists" in result.err
    assert [path.read_text() for path in Path("report").iterdir()] == ["theirs"]
