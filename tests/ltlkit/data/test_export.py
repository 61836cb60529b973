import json
from pathlib import Path

import pytest

import ltlkit as api
from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode
from data_gen.splits import SPLIT_RULES, TRAIN
from ltlkit.data import prompts, records, writers
from solvers.compiled.rows import Rows

# It has a tautology, a time-out, an unsatisfiable formula, and a line that starts with `->`.
AWKWARD = "1\n\nb\n-\n&a!a\n{0}\n->ab\nb1\n&a!c\na1c0\n"


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def answered(name, answer):
    lines = (json.dumps(record | {"answer": answer(record)}) + "\n" for record in read(name))
    Path("answers.jsonl").write_text("".join(lines))
    return "answers.jsonl"


@pytest.mark.parametrize("logic", ["ltl", "prop"])
def test_a_record_with_its_answer_is_scored_by_verify_and_evaluate(ltlkit, datasets, logic):
    flags = (datasets / logic, "--limit", 20)
    assert ltlkit("export", *flags, "--renamings", 3, "--prompts", "--out", "x.jsonl").code == 0
    assert not any({"answer", "status"} & record.keys() for record in read("x.jsonl"))
    file = answered("x.jsonl", lambda record: record["reference"])
    for command in (("verify", file), ("evaluate", *flags, "--predictions", f"labels={file}")):
        result = ltlkit(*command, "--json")
        (report,) = result.records
        assert (result.code, report["total"], report["exact"]) == (0, 20, 20)
        assert report["alpha_covariance"] == 1 and report["renamed"] > 15

    file = answered("x.jsonl", lambda record: "cycle{a}" if logic == "ltl" else "a=1")
    (report,) = ltlkit("verify", file, "--json").records
    assert report["correct"] < 20 and report["alpha_covariance"] < 0.9


def test_awkward_samples_keep_their_place_and_their_meaning(ltlkit):
    Path("data.txt").write_text(AWKWARD)
    ltlkit("export", "data.txt", "--prompts", "--out", "x.jsonl")
    assert [(r["id"], r["formula"], r["reference"], r["satisfiable"]) for r in read("x.jsonl")] == [
        (1, "1", "{}", True),
        (3, "a & !a", "unsat", False),
        (4, "a -> b", "b=1", True),
        (5, "a & !c", "a=1, c=0", True),
    ]
    (start,) = {record["prompt"].removesuffix(record["formula"]) for record in read("x.jsonl")}
    assert '"unsat"' in start and "Answer:" in start
    assert api.verify(answered("x.jsonl", lambda record: record["reference"])).correct == 4


@pytest.mark.parametrize("example", [prompts.TEMPORAL_EXAMPLE, prompts.PROPOSITIONAL_EXAMPLE])
def test_the_example_of_a_prompt_is_right_and_is_no_test_formula(example):
    assert api.check(example.formula, f"Answer: {example.answer}", extract=True).correct
    problem = api.parse(example.formula).canonical().polish
    for rule in SPLIT_RULES:
        assert fingerprints(Rows.of([encode(problem)]), rule).splits.tolist() == [TRAIN]


@pytest.mark.parametrize("name", ["x.jsonl", "x.jsonl.gz", "x.csv", "x.parquet"])
def test_pandas_and_hugging_face_load_the_files_as_they_are(ltlkit, name, monkeypatch):
    import datasets
    import pandas

    monkeypatch.setattr(writers, "_ROW_GROUP", 2)
    Path("data.txt").write_text(AWKWARD)
    for out in ("expected.jsonl", name):
        ltlkit("export", "data.txt", "--prompts", "--renamings", 3, "--out", out)
    kind = name.split(".")[1].removesuffix("l")
    frame = getattr(pandas, f"read_{kind}")(name, **{"lines": True} if kind == "json" else {})
    loaded = datasets.load_dataset(kind, data_files=name, cache_dir="cache", split="train")
    for rows in (frame.to_dict("records"), list(loaded)):
        for row, expected in zip(rows, read("expected.jsonl"), strict=True):
            renaming = json.loads(x) if isinstance(x := row["renaming"], str) else x
            assert (renaming if isinstance(renaming, dict) else None) == expected.pop("renaming")
            if kind == "csv":
                del expected["polish"], expected["polish_reference"]
            assert {key: row[key] for key in expected} == expected

    # The answers come back the way that a user of `datasets` would write them.
    loaded.add_column("answer", list(loaded["reference"])).to_json("answers.jsonl")
    report = api.verify("answers.jsonl")
    assert (report.total, report.correct, report.alpha_covariance, report.errors) == (4, 4, 1, [])


def test_the_grid_is_the_one_that_evaluate_scores(ltlkit):
    flags = ("grid", "--limit", 12)
    ltlkit("export", *flags, "--logic", "prop", "--out", "x.jsonl")
    file = answered("x.jsonl", lambda record: record["reference"])
    (report,) = ltlkit("evaluate", *flags, "--predictions", f"labels={file}", "--json").records
    assert (report["task"], report["total"], report["exact"]) == ("prop", 12, 12)


def test_variants_can_be_few_and_use_unseen_symbols(ltlkit, datasets):
    flags = ("--split", "val", "--renamings", 4, "--renamed", 2, "--symbols", 26)
    ltlkit("export", datasets / "ltl", *flags, "--out", "x.jsonl")
    originals = {r["id"]: r for r in read("x.jsonl") if r["renaming"] is None}
    assert [r["polish"] for r in originals.values()] == [
        sample.problem for sample in api.load(datasets / "ltl", "val")
    ]
    variants = [record for record in read("x.jsonl") if record["renaming"]]
    assert [record["propositions"] for record in variants].count(2) == 2 * 4
    assert max(name for record in variants for name in record["renaming"].values()) > "e"
    for record in variants:
        original = api.parse(originals[record["id"]]["formula"])
        assert original.rename(record["renaming"]) == api.parse(record["formula"])


def test_a_set_from_the_users_file_has_their_names(ltlkit):
    Path("spec.ltl").write_text("served: G(request -> F a) & request\nbroken: F fault & G !fault\n")
    ltlkit("generate", "ltl", "--from", "spec.ltl", "--all-test", "--workers", 1, "--out", "own")
    ltlkit("export", "own", "--renamings", 2, "--out", "x.jsonl")
    originals = {r["name"]: r for r in read("x.jsonl") if not r["renaming"]}
    assert originals["served"]["formula"] == "G(request -> F a) & request"
    assert originals["broken"]["reference"] == "unsat"
    file = answered("x.jsonl", lambda record: record["reference"])
    for command in (("verify", file), ("evaluate", "own", "--predictions", f"labels={file}")):
        (report,) = ltlkit(*command, "--json").records
        assert (report["total"], report["correct"], report["alpha_covariance"]) == (2, 2, 1)


def test_a_task_without_formulas_is_exported_line_by_line(ltlkit, datasets):
    ltlkit("export", datasets / "horn", "--limit", 1, "--renamings", 1, "--out", "x.jsonl")
    original, variant = read("x.jsonl")
    assert (original["formula"], original["reference"]) == api.load(datasets / "horn", "test")[0]
    assert variant["task"] == "horn" and variant["formula"] != original["formula"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("ltl --out x.xlsx", "must end in .jsonl"),
        ("ltl --out x.parquet.gz", "must end in .jsonl"),
        ("ltl --out x.csv --split tests", "split must be one of"),
        ("ltl --out x.csv --renamed 3", "needs --renamings"),
        ("ltl --out x.csv --renamings 99999", "past the limit"),
        ("copy --out x.csv --prompts", "are for formulas"),
        ("nothing --out x.csv", "no such dataset"),
    ],
)
def test_bad_usage_is_refused_and_leaves_nothing(ltlkit, datasets, flags, message):
    data, *rest = flags.split()
    result = ltlkit("export", datasets / data, *rest)
    assert result.code == 2 and message in result.err and not list(Path().iterdir())


def test_a_file_is_replaced_only_on_request_and_only_when_complete(ltlkit, datasets, monkeypatch):
    Path("x.parquet").write_text("old")
    command = ("export", datasets / "ltl", "--out", "x.parquet")
    assert "--overwrite" in ltlkit(*command).err

    def fail_late(*arguments):
        yield {"id": 1}
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(records, "export_records", fail_late)
    assert "x.parquet: No space left" in ltlkit(*command, "--overwrite").err
    monkeypatch.setattr(writers, "find_spec", lambda name: None)
    assert ".[parquet]" in ltlkit(*command, "--overwrite").err
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_lone_surrogate_is_exported_as_its_escape(tmp_path, suffix):
    writers.write_records([{"name": "cut \ud83d"}], path := tmp_path / f"x{suffix}")
    assert "cut \\ud83d" in path.read_text()
