import io
import json
import signal
from pathlib import Path

import pytest
import torch

from data_gen.datasets.folder import read_samples
from data_gen.tasks import TASKS
from ltlkit.models.transformer.adapter import TransformerModel
from ltlkit.models.transformer.beam_search import decoding_scale
from ltlkit.models.transformer.vocabulary import END, PAD, START
from ltlkit.runs.model_files import load_model
from solvers.portfolio import Portfolio
from tests.conftest import ROOT


@pytest.fixture
def model_says(monkeypatch):
    """Makes every model give these beams, to show what the engines do with them."""

    def script(*beams):
        monkeypatch.setattr(
            TransformerModel, "answer", lambda self, problems, *_: [list(beams)] * len(problems)
        )

    return script


def slow_beam_search(model, problem, beam):
    """One problem at a time, without a cache."""
    network, source = model.network.eval(), torch.tensor([model.vocabulary.encode(problem)])
    beams = [(0.0, [START])]
    while not all(ids[-1] == END for _, ids in beams):
        extended = [(score, ids) for score, ids in beams if ids[-1] == END]
        for score, ids in beams:
            if ids[-1] != END:
                outputs = network.decode(torch.tensor([ids]), network.encode(source))[0, -1]
                outputs[[PAD, START]] = -torch.inf
                steps = (decoding_scale(network) * outputs).log_softmax(0).tolist()
                extended += [(score + step, [*ids, token]) for token, step in enumerate(steps)]
        beams = sorted(extended, reverse=True)[:beam]
    return [model.vocabulary.decode(ids) for _, ids in beams]


@pytest.mark.parametrize(("logic", "beam"), [("ltl", 1), ("ltl", 3), ("prop", 4)])
def test_batched_cached_beam_search_agrees_with_the_slow_one(models, datasets, logic, beam):
    model = load_model(models / logic, torch.device("cpu"))
    problems = [s.problem for s in read_samples(datasets / logic / "val.txt", TASKS[logic])[:25]]
    with torch.no_grad():
        expected = [slow_beam_search(model, problem, beam) for problem in problems]
    assert (
        model.answer([*problems, "&at"], beam)[:-1] == expected
    )  # a wide neighbour changes nothing


@pytest.mark.parametrize("logic", ["ltl", "prop"])
def test_a_trained_model_solves_a_data_file_and_the_ground_truth_agrees(
    ltlkit, request, models, datasets, logic
):
    if logic == "ltl":
        request.getfixturevalue("needs_spot")
    command = ("solve", datasets / logic / "test.txt", "--model", models / logic, "--json")
    alone = ltlkit(*command, "--engine", "model", "--out", "alone.jsonl").records
    assert [r["id"] for r in alone] == list(range(1, 151)) and all("reference" in r for r in alone)
    verified = sum(record["verified"] for record in alone)
    report = json.loads(ltlkit("verify", "alone.jsonl", "--checker", "spot", "--json").out)
    assert report["correct"] == verified > 50 and report["exact"] > 0

    assert ltlkit(*command, "--out", "auto.jsonl").code == 0
    assert (
        json.loads(ltlkit("verify", "auto.jsonl", "--checker", "spot", "--json").out)["correct"]
        == 150
    )


def test_the_model_engine_gives_the_top_beam_and_auto_the_first_correct_one(
    ltlkit, models, model_says
):
    command = ("solve", "-f", "a & X b", "--model", models / "ltl", "--json")
    model_says("{a}", "a;{", "{&ab}")
    result = ltlkit(*command, "--engine", "model")
    assert result.code == 3
    assert (
        result.records[0].items()
        >= {"answer": "cycle{a}", "status": "unknown", "verified": False}.items()
    )
    (picked,) = ltlkit(*command).records
    assert picked.items() >= {"answer": "cycle{a & b}", "engine": "model", "candidate": 3}.items()

    model_says("a;{", "{a}", "{&&a!ab}")
    assert ltlkit(*command, "--engine", "model").records[0]["answer"] == "a;{"
    assert ltlkit(*command).records[0].items() >= {"engine": "classical", "verified": True}.items()


def test_complete_gives_each_proposition_one_value(ltlkit, models):
    formulas = ("-f", "1", "-f", "p | q", "-f", " | ".join("abcdefghij"))
    command = ("solve", *formulas, "--model", models / "prop", "--engine", "model", "--json")
    records = ltlkit(*command, "--complete", "--beam", 5).records
    assert [set(record["answer"]) for record in records] == [set(), {"p", "q"}, set("abcdefghij")]
    assert ltlkit("solve", "-f", "F a", "--model", models / "ltl", "--complete").code == 2


def test_a_model_gets_its_own_symbols_and_operators_and_the_user_their_names(
    ltlkit, models, monkeypatch
):
    answers = {"&U1ba": ["{&ba}"]}  # it never saw F; and `a` keeps its token
    monkeypatch.setattr(
        TransformerModel, "answer", lambda self, problems, *_: map(answers.get, problems)
    )
    command = ("solve", "-f", 'F "Door open" & a', "--model", models / "ltl", "--engine", "model")
    (record,) = ltlkit(*command, "--json").records
    assert record["formula"] == 'F "Door open" & a'
    assert record["answer"] == 'cycle{"Door open" & a}' and record["verified"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [(" & ".join(f"v{i}" for i in range(33)), "(d_beta) 6"), ("!" * 2000 + "a", "limit of 1024")],
    ids=["symbols", "size"],
)
def test_a_formula_beyond_the_model_goes_to_the_classical_solver(ltlkit, models, formula, message):
    command = ("solve", "-f", formula, "--model", models / "prop", "--json")
    alone = ltlkit(*command, "--engine", "model")
    assert alone.code == 2 and message in alone.err
    assert ltlkit(*command).records[0].items() >= {"engine": "classical", "status": "sat"}.items()


def test_renamings_are_distinct_and_really_run_through_the_network(ltlkit, models, model_says):
    command = ("solve", "-f", "req", "-f", "p & q", "-f", "a & b & c & d & e & f", "--renamings", 7)
    model_says("a1")
    records = ltlkit(*command, "--model", models / "prop", "--json", "--out", "p.jsonl").records
    variants = {n: [r for r in records if r["id"] == n and "renaming" in r] for n in (1, 2, 3)}
    assert [len({r["formula"] for r in group}) for group in variants.values()] == [5, 7, 7]
    assert all(set(r["renaming"].values()) == set("abcdef") for r in variants[3])
    # A model that always says `a` is right under one renaming only: no name was canonicalised.
    assert [r["verified"] for r in variants[1]] == [True, False, False, False, False]
    report = json.loads(ltlkit("verify", "p.jsonl", "--json").out)
    assert report["total"] == 3 and report["by_propositions"]["1"]["alpha_covariance"] == 0.75


def test_one_bad_line_loses_no_other_result(ltlkit):
    Path("f.txt").write_bytes(b"\xef\xbb\xbf# spec\r\na U b\r\n\r\na & (b\r\nG a & F !a\r\n")
    result = ltlkit("solve", "f.txt", "--json", "--out", "p.jsonl")
    assert result.code == 2 and "f.txt, line 4, column 5: this '(' is never closed" in result.err
    assert [record["status"] for record in result.records] == ["sat", "error", "unsat"]
    assert Path("p.jsonl").read_text() == result.out
    checked = ltlkit("verify", "p.jsonl", "--json")
    assert (checked.code, checked.records[0]["correct"], checked.records[0]["unknown"]) == (3, 2, 1)


def test_the_table_is_plain_text_when_piped(ltlkit, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b'a & !"[red]\x1b"\na & !a\n')))
    result = ltlkit("solve", "-", "--engine", "classical")
    assert result.out.splitlines() == [
        "#  formula           verdict  answer              found by",
        '1  a & !"[red]\\x1b"  sat      a=1, "[red]\\x1b"=0  classical (builtin)',
        "2  a & !a            unsat                        classical (builtin)",
    ]
    assert "standard input: 2 prop formulas in spot syntax" in result.err


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["-f", "a & !a"], 0),
        (["-f", "a & !a", "--expect", "unsat"], 0),
        (["-f", "a & !a", "--expect", "sat"], 1),
        (["-f", "a", "--expect", "unsat"], 1),
        (["-f", "X a", "--logic", "prop"], 2),
        (["-f", "X" * 3000 + "a & !a", "--timeout", "0.001"], 3),
    ],
    ids=str,
)
def test_exit_codes(ltlkit, arguments, code):
    assert ltlkit("solve", *arguments).code == code


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty.txt"], "empty.txt: has no formulas"),
        (["absent.txt"], "absent.txt: cannot read it"),
        (["-f", "a", "--model", "runs/none"], "runs/none: not a model: there is no such folder"),
        (["-f", "a", "--model", "ltl-papers"], "or name one of ltl, prop, ltl-looped-small"),
        (["-f", "a", "--out", "empty.txt"], "empty.txt: already exists"),
        ([], "give either a file"),
    ],
)
def test_bad_usage_names_place_and_cause(ltlkit, arguments, message):
    Path("empty.txt").touch()
    result = ltlkit("solve", *arguments)
    assert result.code == 2 and message in result.err and not result.out


def test_a_model_of_the_other_logic_is_refused_line_by_line_where_it_can_be(
    ltlkit, models, datasets
):
    mixed = ltlkit("solve", "-f", "a", "-f", "F a", "--model", models / "prop", "--json")
    assert [record["status"] for record in mixed.records] == ["sat", "error"]
    assert "is a model for ltl" in ltlkit("solve", datasets / "prop", "--model", models / "ltl").err


@pytest.mark.parametrize("formula", ["G a  # safety\n& F !a", "# both\n(Ga) & !(Fa)"])
def test_a_formula_on_the_command_line_is_read_whole_and_as_plain_text(ltlkit, formula):
    assert ltlkit("solve", "-f", formula, "--json").records[0]["status"] == "unsat"


def test_text_that_is_both_infix_and_polish_is_pointed_out(ltlkit):
    assert "--syntax polish" in ltlkit("solve", "-f", "Uab").err
    assert "--syntax polish" not in ltlkit("solve", "-f", "Xa").err


def test_a_termination_keeps_the_finished_results(ltlkit, monkeypatch):
    solve = Portfolio.solve

    def terminated_at_b(self, formula, *rest):
        if "b" in formula.names:
            signal.raise_signal(signal.SIGTERM)
        return solve(self, formula, *rest)

    monkeypatch.setattr(Portfolio, "solve", terminated_at_b)
    result = ltlkit("solve", "-f", "G a", "-f", "G b", "--engine", "classical", "--out", "p.jsonl")
    assert result.code == 130 and "partial" in result.err and "cycle{a}" in result.out
    assert json.loads(Path("p.jsonl").read_text())["answer"] == "cycle{a}"


def test_classical_work_loads_neither_torch_nor_a_solver_library(python, tmp_path):
    script = f"""
import contextlib, sys
from ltlkit.cli import main
for sys.argv[1:] in (
    ["--help"],
    ["solve", "{ROOT}/examples/formula.txt", "--engine=classical", "--out", "{tmp_path}/p.jsonl"],
    ["verify", "{tmp_path}/p.jsonl"],
    ["generate", "ltl", "--out", "{tmp_path}/d", "--count", "20", "--size", "9", "--workers", "1"],
):
    assert "llvmlite" not in sys.modules
    try:
        main()
    except SystemExit as stop:
        assert not stop.code
print(sorted({{"torch", "spot", "pysat"}} & set(sys.modules)))
"""
    assert python(script).endswith("[]")
