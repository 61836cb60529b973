"""Logs as tables, as JSON and as XES."""

import json

import pytest

from ltlkit import LtlkitError
from solvers.logs import formats

XES = """\
<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0" xmlns="http://www.xes-standard.org/">
  <global scope="event"><string key="concept:name" value="__INVALID__"/></global>
  <trace>
    <event><string key="concept:name" value="pay"/><date key="time:timestamp" value="2024-01-02"/>
    </event>
    <event><date key="time:timestamp" value="2024-01-01"/><int key="cost" value="7"/>
      <string key="concept:name" value="order"><string key="concept:name" value="inner"/></string>
    </event>
    <string key="concept:name" value="R&amp;D"/><int key="limit" value="9"/>
  </trace>
  <trace>
    <string key="concept:name" value="R&amp;D"/><int key="limit" value="2"/>
    <event><string key="concept:name" value="order"/><int key="cost" value="3"/>
      <date key="time:timestamp" value="2023-01-01"/></event>
  </trace>
</log>
"""
ROWS = [
    {"ask": True, "door": {"open": False}, "load": [0.1]},
    {"door": {"open": True}, "ask": False, "load": [7], "note": None},
]


@pytest.mark.parametrize("batch", [1, 100])
def test_each_trace_of_xes_is_a_case(check, monkeypatch, batch):
    monkeypatch.setattr(formats, "_BATCH", batch)
    started, paid = check(["Init[order]", "Response[order, pay]"], XES)
    assert started and (paid.case, paid.failed_cases, paid.line) == ("R&D", 1, 14)
    [cheap] = check("G(activity = order -> cost < limit)", XES)
    assert cheap.values == {"activity": "order", "cost": "3", "limit": "2"}


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(map(json.dumps, ROWS)),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        f"```json\n// a run\n{json.dumps(ROWS)}\n```",
    ],
    ids=["lines", "array", "indented", "fenced"],
)
def test_json_is_a_log_even_with_as_many_rows_as_formulas(ltlkit, tmp_path, text):
    (tmp_path / "spec.ltl").write_text("G(ask -> X door.open)\nG(load[0] + 0.2 = 0.3)")
    (tmp_path / "run.jsonl").write_text(text)
    report = json.loads(ltlkit("verify", "spec.ltl", "run.jsonl", "--json").out)
    assert [x["row"] for x in report["findings"]] == [None, 2] and report["satisfied"] == 1


def test_assignments_in_json_are_still_answers(ltlkit, tmp_path):
    (tmp_path / "formulas.txt").write_text("a & b\n!a")
    (tmp_path / "answers.jsonl").write_text('{"a": true, "b": true}\n{"a": false}')
    assert (
        json.loads(ltlkit("verify", "formulas.txt", "answers.jsonl", "--json").out)["correct"] == 2
    )


@pytest.mark.parametrize("batch", [1, 100])
def test_a_key_that_a_row_lacks_is_an_empty_cell(check, monkeypatch, batch):
    monkeypatch.setattr(formats, "_BATCH", batch)
    found = check(["G a", "G b", "G c"], '{"a": 1, "c": 1}\n{"b": 1, "c": "yes"}')
    assert "line 2: the column 'a' has an empty" in found[0].reason
    assert "line 1: the column 'b' has an empty" in found[1].reason and found[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a,note\n1,"warm\n0,hot\n', "line 2: a quote in this row is never closed"),
        ('a,note\n1,"warm\n0,"hot\n', "line 2: a cell of this row goes on after its closing"),
        ('a,note\n1,"warm\n0,a pipe of 5"\n', "line 2: a quote in this row is closed only in"),
        ("note,a\nx,1\n# 2 restarted,0\n", "line 3: this may be a comment or a row"),
        ("a,note\n1,x\na,note\n0,y\n", "line 3: the titles come again"),
        ('{"a": 1}\n{"a": 0\n{"a": 1}', "line 2: not valid JSON"),
        ('{"a": 1}\n{"a": 0, "a": 1}', "line 2: the key 'a' occurs twice"),
        ('{"a": 1}\n3', "line 2: a row of a log must be a JSON object"),
        ('[{"a": 1},\n{"a": 1}', "line 2: the array is cut off"),
        (XES[:-20], "not valid XML"),
        (XES.replace("</log>", "<trace/></log>"), "line 17: this trace has no events"),
        (XES.replace("</log>", "<event/></log>"), "line 17: this event is not directly in a trace"),
        ('<!DOCTYPE log [<!ENTITY a "b">]><log/>', "no declarations of entities"),
        ('<?xml version="1.0"?><html/>', "XES starts with <log>"),
    ],
    ids=range(14),
)
def test_no_row_is_dropped_or_guessed_at(check, text, cause):
    with pytest.raises(LtlkitError, match=cause):
        check("G a", text)


@pytest.mark.parametrize(
    "text",
    [
        'note,a\nstart,1\n"# 2 restarted",0\n',
        'note,a\n# the 5" pipe,"x\nstart,1\nend,0\n',
        '"note" , "a" \n"two\n# lines","1"\n"say ""a"" , b" , "0"\n',
    ],
)
def test_quotes_keep_a_cell_whole(check, text):
    assert check("G a", text)[0].row == 2


def test_a_row_of_named_values_is_not_taken_for_the_titles(check):
    log = "state,before,mode\nidle,busy,run\nbusy,idle,run\n"
    assert check("state = idle & X state = busy", log)[0]
