import json
from pathlib import Path
from random import Random

import pytest

import ltlkit as api
from ltlkit.records.values import restated
from solvers.portfolio import Portfolio
from solvers.syntax import infix

CASES = [
    ("G(load > 3)", "cycle{load = 7}", True),
    ("G(load > 3)", "load = 7; cycle{load == 3}", False),
    ("G(load > 3 & load != 5)", "cycle{load >= 6}", True),
    ("G(load > 3 & load != 5)", "cycle{load >= 5}", False),
    ("G(load > 3)", "cycle{load = 4 | load in 8..9}", True),
    ("G(load > 3)", "cycle{load = 4 & load = 5}", False),
    ("G(load > 3 & load < 4)", "cycle{load = 3.5}", False),
    ("G(load > 3.0 & load < 4)", "cycle{load = 3.5}", True),
    ("G(load > 3)", "cycle{load = 3.5}", True),
    ("G(load > 5 -> load > 3)", "cycle{1}", True),
    ("mode != off U (mode == run & ok)", "mode = idle; cycle{mode = run & ok = 1}", True),
    ("G(mode != off)", "cycle{mode = off}", False),
    ("G(low < high + 1)", "cycle{low = 2 & high = 2}", True),
    ("G(low < high + 1)", "cycle{low = 3 & high = 2}", False),
    ("G(x < y)", "cycle{x < 1 & y > 1}", True),
    ("G(x < y)", "cycle{x < 1}", False),
    ("G(x < y)", "cycle{y > x}", True),
    ("G(x < y & y < x)", "cycle{x < y & y < x}", False),
    ("F(x + 1 < x)", "cycle{x + 1 < x}", False),
    ("G(x < y)", "cycle{x < y & x = 2 & y = 1}", False),
    ("G(x = y)", "x = 1 & y = 1; cycle{x = 2 & y = 2}", True),
    ("G(next(x) = x)", "x = 1; cycle{x = 2}", False),
    ("G(next(x) = 1 - x)", "cycle{x = 0; x = 1}", True),
    ("G(x >= preInt(0, x))", "x = 1; cycle{x = 2}", True),
    ("G(x > preInt(0, x))", "x = 1; cycle{x = 2}", False),
    ("x < y", {"x": 0.5, "y": 0.7}, True),
    ("x < y", {"x": 5, "y": 3}, False),
    ("absReal(x-y) <= 1", {"x": 5, "y": 4.5}, True),
    ("x < y | y <= x", {}, True),
    ("x = y & y = z & u = v & v = w", dict.fromkeys("xyzuvw", 2), True),
    ('G "load > 3"', "cycle{load = 7}", True),
    ("G(n#1 > 3 & up#2)", "cycle{n#1 = 4 & up#2} # why", True),
    ("G(req -> Fack) & req", "cycle{req & ack}", True),
    ("load > 3 & ok", {"load": 7, "ok": True}, True),
    ("load > 3 & ok", {"load": 1, "ok": True}, False),
    ("load < 0.5 & mode = run", {"load": -2.5, "mode": "run"}, True),
    ("load > 5 -> load > 3", {}, True),
    ("load > 5 | load < 3", {"load > 5": True, "load < 3": True}, False),
]


@pytest.mark.parametrize(("formula", "answer", "is_correct"), CASES)
def test_an_answer_may_give_values(formula, answer, is_correct, ltlkit):
    report = api.verify([{"formula": formula, "answer": answer}])
    assert (report.correct, report.incorrect) == (is_correct, not is_correct)
    Path("f.txt").write_text(formula)
    Path("a.txt").write_text(answer if isinstance(answer, str) else json.dumps(answer))
    assert ltlkit("verify", "f.txt", "a.txt").code == (not is_correct)


FIXED = "".join(f'"{name} != {name}"1' for name in "abcde") + " # ="


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("formula", "answer"),
    [
        ("a & !a", '"a != a"1 # ='),
        ("(b | d) & !b & !d", FIXED),
        ("c & e", FIXED),
        ("x > 1 & a & !a", {"a != a": True}),
        ("x > 1 & a & !a", {"z": True, "z != z": True}),
        ("x > 1 & a & !a", {"y != y": True, "y": False}),
        ("a & x > 1", {"p = q": True, "q = r": True, "p != r": True, "p": True, "q": True}),
        ("G(a xor b)", "cycle{a != b}"),
        ("G(a <-> b)", "cycle{a = b}"),
        ("G(a <-> b)", "cycle{z = a & z = b}"),
        ("G(a xor b)", "cycle{a + b = 1 & a >= 0 & b >= 0}"),
        ("s = idle & s = busy", {"s = idle": True, "s = busy": True, "idle": 1, "busy": 1}),
        ("G(x > 0 xor y > 0)", "cycle{x * y < 0}"),
        ("x < y & y < x", {"x < y": True, "y < x": True}),
        ("x > 3", {"x = 5": False, "x": 5}),
        ("s != idle", {"s": float("inf")}),
    ],
)
def test_an_answer_without_real_values_earns_nothing(formula, answer, strict):
    assert api.check(formula, answer, strict=strict).status in ("incorrect", "malformed")


@pytest.mark.parametrize(
    ("formula", "answer"),
    [
        ("load > 3 & load < 4", {"load": 3.5}),
        ("G(load > 3 & load < 4)", "cycle{load > 3.2 & load < 3.8}"),
        ("G(load > 3 & load < 4 & y > 0.5)", "cycle{load = y & y > 3.2 & y < 3.8}"),
        ("x < y & y < x + 1", {"x": 0, "y": 0.5}),
        ("x > 3 & x < 4 & y > 0.5", {"x = y": True, "y": 3.5}),
        ("a & !a & x > 3 & x < 4 & y > 0", {"x = y": True, "y": 3.5}),
        ("x = p & x = q & y > 0", {"x = y": True, "p = y": True, "y = q": True, "p": 1}),
        ("2 * x = 1", {"x": 0.5}),
        ("G(x < y & y < x + 1)", "cycle{x = 0 & y > 0.1 & y < 0.9}"),
        ("G(x > 0 & x < 9 & next(x) > x) & X X G(x < 3)", "x = 1; x = 1.5; cycle{x > 2 & x < 3}"),
        ("x > 0 & x < 2 & next(x) > x & X(x < 2)", "x = 1; cycle{x = 1.5}"),
        ("x = p & y = q & x = y", dict.fromkeys("xypq", 1)),
        ("x = p & y = q & x = y", {"x = p": True, "y = q": True, "x = y": True, "p": 1}),
        ("G(x = p & y = q & x = y)", "cycle{x = 1 & y = 1 & p = 1 & q = 1}"),
        ("G(x = p & y = q & x = y)", "cycle{x = p & y = q & p = q}"),
        ("G(x = p & y = q & x = y)", "cycle{x = p & y = q & x = y & x = 1}"),
        ("G(x = p) & next(x) != x", "x = 1 & p = 1; cycle{x = 2 & p = 2}"),
    ],
)
def test_no_reading_of_an_answer_makes_an_unsatisfiable_formula_true(formula, answer):
    assert api.solve(formula, engine="classical").status == "unsat"
    assert api.check(formula, answer).status == "incorrect"
    for strict in (None, False):
        assert api.verify([{"formula": formula, "answer": answer}], strict=strict).incorrect == 1


def test_a_decimal_cannot_satisfy_a_part_that_no_whole_number_does():
    formula = "(x < y & y < x + 1) | a"
    assert not api.check(formula, {"x": 0, "y": 0.5}).correct
    assert api.check(formula, {"x": 0, "y": 1.5, "a": True}).correct
    assert api.check(formula.replace("1", "1.0"), {"x": 0, "y": 0.5}).correct


def test_a_long_trace_of_values_needs_no_lemmas():
    text = "; ".join(f"x = {n} & y = {n + 1}" for n in range(30)) + "; cycle{x = 30 & y = 40}"
    parsed = infix.read_formula("G(x < y & next(x) >= x)")
    formula, answer = restated(parsed.formula, parsed.atoms, {}, infix.parse_trace(text))
    with Portfolio() as portfolio:
        assert portfolio.check(formula, answer).correct
    assert not formula.theory.lemmas["ltl"]


@pytest.mark.parametrize("logic", ["ltl", "ltlf"])
def test_traces_of_values_agree_with_python(logic):
    rng, outcomes = Random(0), []
    for _ in range(30):
        values, start = rng.choices(range(3), k=rng.randint(1, 3)), 0
        steps = [f"(x = {value})" for value in values]
        if logic == "ltl":
            start = rng.randrange(len(values))
            steps[start:] = ["cycle{" + "; ".join(steps[start:]) + "}"]
        run = values + values[start:] * 3 * (logic == "ltl")
        left, sign = rng.choice(["next(x)", "preInt(1, x)"]), rng.choice(["<", "!=", ">="])
        others = run[1:] if left == "next(x)" else [1, *run[:-1]]
        truths = [eval(f"{a} {sign} {b}") for a, b in zip(others, run, strict=False)]
        truths += [False] * (logic == "ltlf" and left == "next(x)")
        op, holds = rng.choice([("G", all), ("F", any)])
        outcome = api.check(f"{op}({left} {sign} x)", "; ".join(steps), logic=logic)
        assert outcome.status == ("correct" if holds(truths) else "incorrect"), (op, left, steps)
        outcomes.append(outcome.correct)
    assert 5 < sum(outcomes) < 25


def test_a_huge_number_gets_an_outcome():
    assert api.check("x > 3", {"x": 10**1999}).correct
    outcome = api.check("x > 3", {"x": 10**5000})
    assert outcome.status == "malformed" and "2,000 digits" in outcome.reason


def test_a_counterexample_is_one_that_some_value_gives():
    report = api.verify([{"formula": "G(n > 3 & n > 5)", "answer": "cycle{n > 4}"}])
    assert report.failures[0]["counterexample"].startswith('"n > 3" & !"n > 5"')


def test_values_are_held_to_a_models_declarations(ltlkit):
    Path("f.smv").write_text(
        "MODULE main VAR n : 0..5; s : {a, b};\n" + "LTLSPEC n > 3 & s != a\n" * 2
    )
    Path("a.txt").write_text("n=4, s=b\nn=6, s=b\n")
    (report,) = ltlkit("verify", "f.smv", "a.txt", "--json").records
    assert report["correct"] == 1 and [failure["line"] for failure in report["failures"]] == [2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "id,formula,trace\n1,G a,cycle{a}\n#2,F b,cycle{!b}\n3,a & !a,unsat\n4,c,"),
        ("p.txt", 'LTL;Model;Prediction\nG a;m;"a; cycle{a}"\nF b;m;cycle{!b}\n0;m;unsat\nc;m;-'),
        ("p.tsv", "Ga\t{a}\nFb\t{!b}\n&a!a\t{0}\nXc\t-"),
        ("p.csv", 'formula,expected,answer\na|b,b=1,"a=1, b=0"\nb,,b=0\nn>2,,n=3\nc,,unknown'),
    ],
)
def test_verify_takes_a_table_of_formulas_and_answers(ltlkit, name, text):
    Path(name).write_text(text)
    (report,) = ltlkit("verify", name, "--json").records
    assert [report[key] for key in ("correct", "incorrect", "unknown", "errors")] == [2, 1, 1, []]


def test_a_row_that_is_wider_than_the_header_is_an_error(ltlkit):
    Path("p.tsv").write_text("formula\tnote\nG a\tx\tcycle{a}")
    assert "line 2: has more than the table's 2 cells" in ltlkit("verify", "p.tsv").err


def test_a_table_without_rows_is_refused(ltlkit):
    Path("p.csv").write_text("formula,answer")
    assert "only a header" in ltlkit("verify", "p.csv").err


def test_verify_names_the_expressions_that_it_cannot_interpret(ltlkit, caplog):
    Path("p.csv").write_text("formula,answer\nG(f(n) < m & n < m),cycle{n < 1}")
    ltlkit("verify", "p.csv")
    api.verify([{"formula": "G(P@cs & i < j)", "answer": "cycle{i < 1}"}])
    assert [message.rpartition(": ")[2] for message in caplog.messages] == ["f(n) < m", "P@cs"]
