"""Systems that are not ltlkit's models get the same report, from a file or as a function."""

import csv
import json
from pathlib import Path

import pytest

import ltlkit as api
from tests.ltlkit.evaluation.test_evaluate import COUNTS, Page

MIXED = "Fa\n{a}\n&GaF!a\n{0}\nUab\n{b}\n&a!a\n{0}\n"


def read(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture
def answered(ltlkit, datasets):
    """Exports 30 propositional formulas with variants, and answers each with its label."""
    ltlkit("export", datasets / "prop", "--out", "e.jsonl", "--limit", 30, "--renamings", 3)
    return [record | {"answer": record["reference"]} for record in read("e.jsonl")]


def test_a_file_gets_the_score_of_verify_in_any_order(ltlkit, datasets, answered):
    for record in answered[::5]:
        record["answer"] = "a=1, b=0"
    write("p.jsonl", answered[::-1])
    command = ("evaluate", datasets / "prop", "--limit", 30, "--json")
    result = ltlkit(*command, "--predictions", "mine=p.jsonl")
    (found,), (expected,) = result.records, ltlkit("verify", "p.jsonl", "--json").records
    assert (result.code, found["model"]) == (0, "mine") and 0 < found["correct"] < 30
    assert [found[key] for key in COUNTS] == [expected[key] for key in COUNTS]
    assert 0 < found["alpha_covariance"] == pytest.approx(expected["alpha_covariance"])
    assert found["missing"] == found["extra"] == found["repeated"] == found["errors"] == []
    assert found["baselines"] and found["cells"] and found["intervals"]["correct"]


def test_records_that_do_not_fit_are_named_and_earn_nothing(ltlkit, datasets, answered):
    first, second, *others = [record for record in answered if not record["renaming"]]
    extra = {"id": "stray", "formula": "p | q", "answer": "p=1"}
    write("p.jsonl", [second | {"answer": None}, second, extra, {"formula": "a &", "answer": ""}])
    Path("p.jsonl").write_text(Path("p.jsonl").read_text() + "\n".join(map(json.dumps, others)))
    command = ("evaluate", datasets / "prop", "--limit", 30, "--predictions", "x=p.jsonl")
    result = ltlkit(*command, "--json")
    (found,) = result.records
    assert (result.code, found["total"], found["correct"], found["unknown"]) == (2, 30, 28, 2)
    assert found["missing"] == [{"id": first["id"], "formula": first["formula"]}]
    for words in (
        f"record {first['id']} ({first['formula']}) is missing",
        f"p.jsonl, line 2: record {second['id']} ({second['formula']}) is repeated",
        "p.jsonl, line 3: record stray (p | q) is extra",
        "p.jsonl, line 4: ",
    ):
        assert words in result.err
    write("p.jsonl", [second, *others])
    assert ltlkit(*command).code == 3


def test_a_limit_makes_no_record_extra_and_twins_need_a_record_each(ltlkit):
    Path("d.txt").write_text("Fa\n{a}\nFa\n{a}\nGb\n{b}\nXc\n{c}\n")
    twin = {"formula": "F a", "answer": "cycle{a}"}
    records = [twin | {"id": 2}, {"id": 4, "formula": "Xc", "answer": "{c}"}]
    assert [r["id"] for r in api.evaluate("d.txt", records).json["missing"]] == [1, 3]
    assert api.evaluate("d.txt", [twin, twin]).json["repeated"] == []
    records += [twin | {"id": 1}, {"id": 3, "formula": "G b", "answer": "cycle{b}"}]
    result = api.evaluate("d.txt", records, limit=2)
    assert (result.total, result.correct, result.problems) == (2, 1, [])


def test_what_pandas_arrow_and_spreadsheets_make_of_records_is_read(ltlkit, datasets, answered):
    padding = dict.fromkeys("abcde")
    padded = [r | {"renaming": r["renaming"] and padding | r["renaming"]} for r in answered]
    write("padded.jsonl", padded)
    floats = {"format_version": 1.0, "candidate": float("nan")}
    write("nan.jsonl", [r | floats | {"renaming": r["renaming"] or float("nan")} for r in answered])
    with Path("p.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, answered[0])
        writer.writeheader()
        writer.writerows(
            r | {"renaming": r["renaming"] and json.dumps(r["renaming"])} for r in answered
        )
    for name in ("padded.jsonl", "nan.jsonl", "p.csv"):
        for score in (
            api.evaluate(datasets / "prop", name, limit=30).json,
            ltlkit("verify", name, "--strict", "--json").records[0],
        ):
            assert (score["exact"], score["total"], score["alpha_covariance"]) == (30, 30, 1), name
            assert not score["errors"] and not score.get("helped")


def test_a_function_stands_beside_a_model_in_the_whole_report(ltlkit, datasets):
    batches = []

    def solver(formulas):
        batches.append(len(formulas))
        return api.solve_each(formulas, engine="classical")

    systems = {"solver": solver, "fixed": lambda formulas: ["a=1"] * len(formulas)}
    settings = {"limit": 20, "renamings": 3, "renamed": 2, "batch_size": 8}
    result = api.evaluate(datasets / "prop", systems, models="prop", out="r", **settings)
    assert list(result.scores) == ["solver", "fixed", "prop"] and max(batches) == 8
    assert (result.correct, result.alpha_covariance) == (1, 1)
    assert result.scores["fixed"]["alpha_covariance"] < 1 > result.scores["fixed"]["correct"] / 20
    assert "baseline: everything true" in str(result)
    assert json.loads(Path("r/report.json").read_text())["models"][1]["model"] == "fixed"
    assert "a Python function" in Page("r/report.html").texts


def test_records_may_have_the_names_of_the_users_own_file(ltlkit):
    Path("f.txt").write_text("G(req -> F ack) & req\nb U (go & X a)\n")
    ltlkit("generate", "ltl", "--from", "f.txt", "--all-test", "--out", "d")
    ltlkit("export", "d", "--out", "e.jsonl", "--renamings", 3)
    records = [record | {"answer": record["reference"]} for record in read("e.jsonl")]
    assert any("req" in record["formula"] for record in records)
    result = api.evaluate("d", records)
    assert (result.json["exact"], result.alpha_covariance, result.problems) == (2, 1, [])


def test_a_loaded_split_and_the_grid_are_test_sets(datasets):
    def nothing(formulas):
        return [None] * len(formulas)

    split = api.load(datasets / "prop", "val")
    assert api.evaluate(split, nothing, renamings=0).json["unknown"] == len(split)
    assert api.check(split[0].formula, split[0].answer) and api.equivalent(*[split[0].formula] * 2)
    assert api.solve(split[0].formula, engine="classical").verified
    with pytest.raises(api.LtlkitError, match="there are two grids"):
        api.evaluate("grid", nothing)


def test_the_strict_rule_is_the_default_and_free_text_can_be_scored(ltlkit):
    Path("d.txt").write_text("G|ab\n{a}\nFa\n{a}\n")
    answers = {"G(a | b)": "Answer: cycle{a | b}", "F a": "I say `cycle{a}`."}
    write(
        "p.jsonl", [{"formula": f, "answer": a, "engine": "classical"} for f, a in answers.items()]
    )
    command = ("evaluate", "d.txt", "--predictions", "p.jsonl", "--json")
    results = [ltlkit(*command, *x) for x in ([], ["--extract"], ["--extract", "--no-strict"])]
    scores = [result.records[0] for result in results]
    assert [(s["correct"], s["lenient"]) for s in scores] == [(0, 0), (1, 0), (2, 1)]
    assert "a classical solver gave, or a checker picked, 2 of" in results[0].err


def test_verdicts_are_scored_beside_trivial_classifiers(ltlkit):
    Path("d.txt").write_text(MIXED)

    def classifier(formulas):
        return ["unsat" if formula.startswith("&") else "sat" for formula in formulas]

    systems = {
        "classifier": classifier,
        "hopeful": lambda formulas: ["cycle{a & b}"] * len(formulas),
    }
    result = api.evaluate("d.txt", systems, notation="polish", renamings=0)
    verdicts = [score["verdicts"]["correct"] for score in result.scores.values()]
    assert verdicts == [4, 2] and [score["correct"] for score in result.scores.values()] == [2, 2]
    assert result.baselines["always_unsat"] == result.json["classifiers"]["majority"] == 0.5
    assert "trivial classifier: majority" in str(result)


@pytest.mark.parametrize(
    ("system", "options", "message"),
    [
        (lambda formulas: "cycle{a}", {}, "given a list of formulas, what system returns must be"),
        (lambda formulas: ["cycle{a}"], {}, "gave 1 answers to 4 formulas"),
        (3, {}, "must be a function, a path or a list of records"),
        (None, {}, "name at least one model"),
        ({"ltl": []}, {"models": ["ltl"]}, "both a model and an outside system"),
        ([], {"limt": 3}, "did you mean 'limit'"),
        ([], {"logic": "prop"}, "holds ltl, but"),
    ],
)
def test_bad_usage_is_named(ltlkit, system, options, message):
    Path("d.txt").write_text(MIXED)
    with pytest.raises(api.LtlkitError, match=message):
        api.evaluate("d.txt", system, **options)
