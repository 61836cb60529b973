"""A verdict is about everything that was given, or the output says what was left out."""

from pathlib import Path

import pytest

TANK = "MODULE main\nVAR fill : 0..{};\nDEFINE high := fill > {};\nLTLSPEC G !high\n"


@pytest.mark.parametrize(
    ("formulas", "flags", "verdict"),
    [
        (["G a", "F b"], [], "unknown"),
        (["G a", "F b"], ["--solutions", 3], "unknown"),
        (["G a", "F !a"], [], "unsat"),
        (["a | !a"], ["--valid"], "unknown"),
        (["G a"], ["--valid"], "invalid"),
    ],
)
def test_an_unreadable_line_leaves_only_a_verdict_that_it_cannot_change(
    ltlkit, formulas, flags, verdict
):
    Path("f.txt").write_text("\n".join(["G c ?", *formulas]))
    result = ltlkit("solve", "f.txt", "--all", "--json", "--engine", "classical", *flags)
    _, together = result.records
    assert result.code == 2 and together.get("verdict", together["status"]) == verdict
    if verdict == "unknown":
        assert together["answer"] is None and "line 1 cannot be read" in together["message"]


def test_convert_writes_no_conjunction_of_only_some_lines(ltlkit):
    result = ltlkit("convert", "-f", "a", "-f", "b ?", "--all")
    assert (result.code, result.out) == (2, "")


def test_no_note_is_hidden_and_each_record_has_its_own(ltlkit):
    Path("f.txt").write_text("".join(f"v{n} > 1 & v{n} < 2\n" for n in range(15)) + "a U b U c\nd")
    result = ltlkit("solve", "f.txt", "--json")
    assert result.err.count("is read as a whole number") == 15
    *_, whole, grouped, plain = result.records
    assert "v14 is read" in whole["notes"][0] and "a U (b U c)" in grouped["notes"][0]
    assert "notes" not in plain
    assert len(ltlkit("solve", "f.txt", "--json", "--all").records[0]["notes"]) == 16


def test_a_counterexample_says_that_transitions_are_left_out(ltlkit):
    Path("m.smv").write_text(TANK.format(9, 5))
    assert "transitions are left out" in ltlkit("solve", "m.smv", "--valid").out.splitlines()[1]
    assert "transitions" in ltlkit("solve", "m.smv", "--valid", "--json").records[0]["notes"][0]
    assert "transitions" not in ltlkit("solve", "-f", "G a", "--valid").out


def test_equivalent_reads_each_model_with_its_own_definitions(ltlkit):
    for name, numbers in {"a": (9, 5), "b": (9, 6), "c": (5, 5), "d": (5, 6)}.items():
        Path(f"{name}.smv").write_text(TANK.format(*numbers))
    assert ltlkit("equivalent", "a.smv", "b.smv").out.startswith("different")
    assert ltlkit("equivalent", "c.smv", "d.smv").out == "equivalent\n"
    wider = ltlkit("equivalent", "a.smv", "d.smv")
    assert wider.code == 1 and "fill: declared in two ways" in wider.err
    assert "high: defined in a.smv" in ltlkit("equivalent", "a.smv", "G !high").err


@pytest.mark.parametrize(
    "pair", [("Fpay", "!G !pay"), ("!G !pay", "Fpay"), ("¬Gφ", "F¬φ"), ("pUq", "p U q")]
)
def test_each_side_of_equivalent_is_evidence_for_the_other(ltlkit, pair):
    assert ltlkit("equivalent", *pair).out == "equivalent\n"


@pytest.mark.parametrize("flags", [["--out", "x.parquet"], ["--out", "x.XLSX", "--to", "csv"]])
def test_convert_refuses_a_format_that_it_cannot_write(ltlkit, flags):
    result = ltlkit("convert", "-f", "G a", *flags)
    assert result.code == 2 and "cannot write" in result.err and not Path(flags[1]).exists()
