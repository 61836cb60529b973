import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from ltlkit.records.parse import pair_of, parse_record
from ltlkit.records.record import encode_answer
from ltlkit.records.spellings import Rules
from ltlkit.verification.ordinary_pairs import settle
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.syntax import infix
from tests.oracles import FUTURE, PROPOSITIONAL, random_assignment, random_formula, random_trace


@pytest.fixture
def verify(ltlkit):
    def run(*records, flags=()):
        Path("p.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        result = ltlkit("verify", "p.jsonl", "--json", *flags)
        return result.code, json.loads(result.out)

    return run


@pytest.mark.parametrize(
    ("record", "outcome", "code"),
    [
        (
            {"formula": "a & !b", "answer": "!b & a; cycle{1}", "reference": "a & !b; cycle{1}"},
            "exact",
            0,
        ),
        ({"formula": "a | b", "answer": {"a": True}, "reference": {"a": True}}, "exact", 0),
        ({"formula": "a | b", "answer": {"b": True}, "reference": {"a": True}}, "correct", 0),
        ({"formula": "a | !a", "answer": {}}, "correct", 0),
        ({"formula": "G a & F !a", "answer": None, "status": "unsat"}, "correct", 0),
        ({"formula": "a", "answer": {"a": False}, "reference": {"a": False}}, "incorrect", 1),
        (
            {"formula": "a & b", "answer": {"a": True}, "status": "sat", "verified": True},
            "incorrect",
            1,
        ),
        ({"formula": "F a", "answer": "cycle{a & !a}"}, "incorrect", 1),
        ({"formula": "F a", "answer": None, "status": "unsat"}, "incorrect", 1),
        ({"formula": "F a", "answer": "cycle{a}", "status": "unsat"}, "incorrect", 1),
        ({"formula": "F a", "answer": "a; a"}, "malformed", 1),
        ({"formula": "F a", "answer": {"a": True}}, "malformed", 1),
        ({"formula": "a", "answer": {"a": "no"}}, "malformed", 1),
        ({"formula": "a", "answer": "a1a", "logic": "prop"}, "malformed", 1),
        ({"formula": "F a", "answer": None, "status": "sat", "verified": True}, "unknown", 3),
    ],
    ids=str,
)
def test_each_outcome_and_its_exit_code(verify, record, outcome, code):
    counts = dict.fromkeys(["exact", "correct", "incorrect", "malformed", "unknown"], 0)
    counts |= {outcome: 1, "correct": int(outcome in ("exact", "correct")), "total": 1}
    actual_code, report = verify(record)
    assert actual_code == code and report.items() >= counts.items()


def test_a_wrong_answer_comes_with_a_counterexample_and_counts_in_its_groups(verify, ltlkit):
    _, report = verify(
        {"formula": "a", "answer": {"a": 1}}, {"formula": "a & b", "answer": {"a": 1}}
    )
    assert (
        report["failures"][0].items()
        >= {"line": 2, "counterexample": {"a": True, "b": False}}.items()
    )
    assert {size: row["correct"] for size, row in report["by_size"].items()} == {"1": 1, "3": 0}
    assert {n: row["incorrect"] for n, row in report["by_propositions"].items()} == {"1": 0, "2": 1}
    assert "counterexample  a=1, b=0" in ltlkit("verify", "p.jsonl").out


def test_alpha_covariance_undoes_renamings_and_needs_two_variants(verify):
    def variant(number, p, q, answer):
        return {
            "id": number,
            "formula": f"F({p} | {q})",
            "answer": answer,
            "renaming": {"p": p, "q": q},
        }

    code, report = verify(
        {"id": 1, "formula": "F(p | q)", "answer": "cycle{p}"},
        variant(1, "a", "b", "cycle{a & !b}"),
        variant(1, "b", "a", "cycle{!a & b}"),
        variant(1, "c", "d", "cycle{c & !d}"),
        variant(1, "d", "c", "cycle{c & !d}"),
        variant(2, "a", "b", "cycle{a}"),
    )
    assert (code, report["total"]) == (0, 1)
    assert report["alpha_covariance"] == pytest.approx(1 - 1 / 3)
    assert verify({"formula": "a", "answer": {"a": True}})[1]["alpha_covariance"] is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"formula": "F a", "answer": "cycle{a}', "the record is cut off"),
        ("formula,answer", "not valid JSON"),
        ("[1]", "expected one JSON object"),
        ("[" * 100_000, "nests too deeply"),
        ('{"formula": "a"}', 'the record has no "answer"'),
        ('{"formula": "a &", "answer": {}}', 'in "formula", at its character 4'),
        (
            '{"formula": "a", "answer": {}, "logic": "ctl"}',
            '"logic" must be one of ltl, ltlf',
        ),
        ('{"formula": "a", "answer": {}, "id": 1, "renaming": [1]}', '"renaming" must map'),
        ('{"formula": "a", "answer": {}, "format_version": 2}', "version 2 is newer"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_record_is_named_and_the_others_are_scored(ltlkit, line, message):
    Path("p.jsonl").write_text('\ufeff{"formula": "a", "answer": {"a": true}}\r\n\n' + line)
    result = ltlkit("verify", "p.jsonl", "--json")
    assert result.code == 2 and "p.jsonl, line 3" in result.err and message in result.err
    assert result.records[0]["correct"] == result.records[0]["total"] == 1


def test_a_bad_optional_field_does_not_hide_a_wrong_answer(verify):
    wrong = {"formula": "F a", "answer": "cycle{1}"}
    code, report = verify(wrong | {"status": "timeout"}, wrong | {"reference": "cycle{"})
    assert (code, report["incorrect"], len(report["errors"])) == (2, 2, 1)


def test_a_json_array_is_read_unless_it_is_cut_off(ltlkit):
    Path("p.json").write_text(json.dumps([{"formula": "a", "answer": {}}], indent=1))
    assert ltlkit("verify", "p.json", "--json").records[0]["failures"][0]["line"] == 2
    Path("p.json").write_text(
        '[{"formula": "a", "answer": {"a": true}}, {"formula": "b", "answer": {}},'
    )
    assert "p.json, line 1: the array is cut off" in ltlkit("verify", "p.json").err
    Path("p.json").write_text(Path("p.json").read_text()[:-1] + "]")
    assert "because         b is false" in ltlkit("verify", "p.json").out


def test_an_empty_file_is_not_a_pass(ltlkit):
    Path("p.jsonl").touch()
    result = ltlkit("verify", "p.jsonl")
    assert result.code == 2 and "p.jsonl: has no records" in result.err


def test_a_step_may_list_alternatives_by_default_and_be_any_formula_on_request(verify, ltlkit):
    records = [
        {"formula": "(a | b) & !c", "answer": "cycle{(a | b) & !c}"},
        {"formula": "(a | b) & !c", "answer": "cycle{a & !c | b & !c}"},
        {"formula": "Uab", "answer": "cycle{Uab}"},
        {"formula": "F!Gship", "answer": "cycle{!ship}"},
        {"formula": "G a", "answer": "cycle{a | b}"},
        {"formula": "G a", "answer": "cycle{a}"},
    ]
    counts = [
        [verify(*records, flags=flags)[1][key] for key in ("correct", "lenient", "malformed")]
        for flags in (["--no-strict"], [], ["--strict"])
    ]
    assert counts == [[4, 3, 0], [3, 2, 1], [1, 0, 3]]
    assert "2 of the correct answers would fail under --strict" in ltlkit("verify", "p.jsonl").out


@pytest.mark.parametrize("count", [1, 200])
@pytest.mark.parametrize(
    ("formula", "echo"),
    [
        ("(a | b) & (b xor c)", "cycle{(a | b) & (b xor c)}"),
        ("G((a <-> b) & (c | d))", "cycle{(a <-> b) & (c | d)}"),
        ("a -> b", "cycle{a -> b}"),
        ("!(a | b)", "cycle{!(a | b)}"),
        ("a | b & (c | d)", "cycle{a | b & (c | d)}"),
        ("!&ab", "{!&ab}"),
    ],
)
def test_an_echo_of_the_formula_is_correct_only_on_request(verify, formula, echo, count):
    records = [{"formula": formula, "answer": echo}] * count
    assert verify(*records)[1]["malformed"] == verify(*records, flags=["--no-strict"])[1]["correct"]
    assert verify(*records)[1]["malformed"] == count


def test_spots_labels_are_correct_by_default(ltlkit, needs_spot):
    flags = ("--labels", "spot", "--size", "8..14", "--count", 300, "--workers", 1, "--out", "d")
    ltlkit("generate", "ltl", *flags)
    (report,) = ltlkit("verify", "d/train.txt", "--json").records
    assert report["correct"] == report["total"] == 240 and report["lenient"] > 0


def test_a_name_that_could_be_polish_stays_a_name_in_our_own_records(ltlkit):
    ltlkit("solve", "-f", "(Run)", "--engine", "classical", "--out", "p.jsonl")
    assert ltlkit("verify", "p.jsonl").code == 0
    Path("p.jsonl").write_text(Path("p.jsonl").read_text().replace('"Run": true', '"Run": false'))
    assert "because         Run is false" in ltlkit("verify", "p.jsonl").out


def test_the_results_of_the_papers_own_code_are_judged_again(ltlkit):
    """Its `trace` is the label, and its own `result` is not trusted."""
    rows = [("Xa", "1;a;{1}", "1;a;{1}"), ("Ubc", "b;c;{1}", "c;{1}"), ("&ab", "a;{1}", "&ab;{1}")]
    rows += [("&ab", "&a;{1}", "&ab;{1}"), ("|ab", "a1", "a1")]
    keys = ("formula", "prediction", "trace")
    records = [{"result": "exact match", **dict(zip(keys, row, strict=True))} for row in rows]
    Path("evaluation.json").write_text(json.dumps(records, indent=4))
    (report,) = ltlkit("verify", "evaluation.json", "--json").records
    assert [report[key] for key in ("correct", "exact", "incorrect", "malformed")] == [3, 2, 1, 1]


def test_the_strict_rule_judges_an_answer_as_written_and_not_as_restated(ltlkit):
    Path("f.txt").write_text("G(n > 3 & (n > 5 -> n != 4))\n" * 2)
    Path("a.txt").write_text("cycle{n >= 4}\ncycle{n = 4 | n = 9}\n")
    command = ("verify", "f.txt", "a.txt", "--json")
    (lenient,), (strict,) = ltlkit(*command).records, ltlkit(*command, "--strict").records
    assert (lenient["correct"], lenient["lenient"]) == (2, 1)
    assert (strict["correct"], strict["malformed"]) == (1, 1)


def test_bare_verdicts_have_a_count_of_their_own(verify, ltlkit):
    claims = [("F a", "sat"), ("a & !a", "unsat"), ("a & !a", "SAT")]
    _, report = verify(*({"formula": formula, "answer": claim} for formula, claim in claims))
    assert (report["verdicts"]["correct"], report["correct"], report["unknown"]) == (2, 1, 1)
    assert "Of 3 bare verdicts (sat or unsat), 2 true" in ltlkit("verify", "p.jsonl").out


def test_a_verdict_that_cannot_be_checked_in_time_counts_as_not_true(verify, monkeypatch):
    def give_up(*_):
        raise Undecided("out of time")

    monkeypatch.setattr(Portfolio, "solve", give_up)
    code, report = verify({"formula": "a & !a", "answer": "unsat"})
    assert (code, report["unknown"]) == (3, 1)
    assert (report["verdicts"]["total"], report["verdicts"]["correct"]) == (1, 0)


def varied_records(count):
    rng, names = Random(0), ["a", "b", "Grant", "x y"]
    oddities = [
        {"status": "unsat"},
        {"status": "SAT", "logic": "LTL"},
        {"logic": "prop"},
        {"logic": "ltl"},
        {"answer": None},
        {"answer": "a;"},
        {"answer": {"a": 1, "é": False}},
        {"answer": {'a"&"b': True}},
        {"answer": {"a": "yes"}},
        {"answer": [1]},
        {"formula": "F a", "answer": {"a": True}},
        {"formula": "a && b # note"},
        {"formula": 3},
        {"Answer": "cycle{1}"},
        {"reference": "cycle{"},
        {"reference": {}},
        {"engine": "Model", "candidate": 2},
        {"engine": "model"},
        {"engine": ["x"], "solution": {}},
        {"answer": "unsat"},
        {"answer": "sat"},
        {"answer": "a=1, b=0", "reference": "a1b0"},
        {"formula": "Uab", "answer": "a;{|ab}", "reference": "unsat"},
        {"formula": "Uab", "answer": "cycle{Uab}"},
        {"formula": "!Ua&bc", "answer": "cycle{!Ua & bc}"},
        {"formula": "&a!b", "answer": "a1b0", "reference": "{a}"},
        {"formula": "Fship", "answer": "cycle{ship}"},
        {"format_version": 2},
        {"format_version": True},
        {"renaming": {"a": "b", "b": "a"}},
    ]
    for number in range(count):
        is_ltl = rng.random() < 0.6
        formula = random_formula(rng, rng.randint(1, 9), FUTURE if is_ltl else PROPOSITIONAL, names)
        draw = random_trace if is_ltl else random_assignment
        answer, other = (encode_answer(draw(rng, names)) for _ in "12")
        record = {"id": number, "formula": infix.format_formula(formula), "answer": answer}
        record |= rng.choice([{}, {"reference": answer}, {"reference": other}])
        yield record | (rng.choice(oddities) if rng.random() < 0.2 else {})


@pytest.mark.parametrize("flags", [(), ("--strict",), ("--no-strict",)])
def test_batches_give_the_report_that_single_checks_give(verify, monkeypatch, flags):
    records = list(varied_records(1200))
    batched_code, batched = verify(*records, flags=flags)
    with monkeypatch.context() as patch:
        patch.setattr("ltlkit.verification.judge.COMPILED_FROM", 10_000)
        code, single = verify(*records, flags=flags)
    refutations = []
    for ours, theirs in zip(batched["failures"], single["failures"], strict=True):
        example, other = ours.pop("counterexample"), theirs.pop("counterexample")
        assert (example is None) == (other is None)
        if ours["reason"] == "it allows a counterexample":
            formula = parse_record(json.dumps(ours), Rules("--strict" in flags)).formula_text
            refutations.append({"formula": f"!({formula})", "answer": example})
    assert verify(*refutations)[1]["correct"] == len(refutations) > 150
    assert (batched_code, batched) == (code, single)
    assert min(single[key] for key in ("exact", "incorrect", "malformed", "unknown")) > 5


def test_ordinary_records_are_settled_in_batches():
    def left(records):
        pairs = [pair_of(record, Rules()) for record in records]
        return len(pairs) - len(settle(pairs, Rules()))

    assert 100 < left([r for r in varied_records(1000) if isinstance(r["formula"], str)]) < 250
    right = {"formula": "a U b", "answer": "a; cycle{b}"}
    records = [right, right | {"reference": "cycle{b}"}, {"formula": "a", "answer": {"a": True}}]
    records += [{"formula": "Uab", "answer": "a;{b}", "reference": "{b}"}]
    assert left([*records, {"formula": "xorab", "answer": "a1b0", "reference": "b1a0"}]) == 0


def test_a_name_that_the_locale_lacks_is_spelled_out(tmp_path):
    path = tmp_path / "answers.jsonl"
    path.write_text(json.dumps({"formula": '"Zoë"', "answer": {"Zoë": False}}))
    command = [sys.executable, "-m", "ltlkit", "verify", path]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = subprocess.run(command, capture_output=True, text=True, env=ascii_only)
    assert "Zo\\xeb" in result.stdout and not result.stderr
