"""`check` as a reward: it agrees with the plain checker, and no trick earns anything."""

import pickle
import re
from itertools import product
from random import Random

import numpy as np
import pytest

import ltlkit as api
from ltlkit.records.parse import Pair, read_formula, read_reply
from ltlkit.records.record import answer_text, encode_answer
from ltlkit.records.spellings import Rules
from ltlkit.verification.judge import judge
from ltlkit.verification.ordinary_pairs import settle
from solvers.logic.formula import Logic
from solvers.portfolio import Portfolio
from solvers.syntax import infix, polish
from tests.oracles import FUTURE, PROPOSITIONAL, random_assignment, random_formula, random_trace


@pytest.mark.parametrize(
    ("formula", "answer"),
    [
        ("a U b", "a; cycle{b}"),
        ("Uab", "a;{b}"),
        ("Uab", "a; cycle{b}"),
        ("G(a → b)", "cycle {¬a ∧ 1}"),
        ("F a", "(a && !other); cycle{true}  # why"),
        ("G(load > 3 & load != 5)", "cycle{load >= 6}"),
        *(("(a | b) & !c", x) for x in ("a=1, c=0", "a1c0", "a = True\nc = FALSE", "a=1 & c=0")),
        *(("(a | b) & !c", x) for x in ('{"a": true, "c": false}', {"a": np.True_, "c": 0})),
        ("(a | b) & !c", {"a": True, "b": None, "c": False}),
        ("(a | b) & !c", "a & !c; cycle{1}"),  # An LTL dataset holds such formulas too.
        *(("a | !a", x) for x in ("", "{}", {})),
        *(("G a & F !a", x) for x in ("unsat", " UNSAT ", "unsatisfiable", "{0}")),
    ],
    ids=str,
)
def test_every_spelling_is_taken_by_check_and_in_a_record(formula, answer):
    outcome = api.check(formula, answer)
    assert outcome and outcome.correct and float(outcome) == 1 and outcome.reason is None
    assert api.verify({"formula": formula, "answer": answer}, strict=True).correct == 1


@pytest.mark.parametrize(
    ("formula", "answer", "status"),
    [
        ("(a | b) & !c", "cycle{(a | b) & !c}", "malformed"),
        ("(a | b) & !c", "{&|ab!c}", "malformed"),
        ("(a | b) & !c", "(a | b) & !c", "malformed"),
        ("a U X(b | c)", "cycle{b | c}", "malformed"),
        *(("!(a & b)", f"cycle{{{x}}}", "malformed") for x in ("!(a & b)", "¬(a ∧ b)", "a -> !b")),
        ("a xor b", "cycle{a xor b}", "malformed"),
        ("a <-> b", "cycle{!(a ^ b)}", "malformed"),
        ("G F a", "cycle{G F a}", "malformed"),
        ("G(n = 1 | n = 5)", "cycle{n in {1, 5}}", "malformed"),
        ("a | b", {"a | b": True}, "incorrect"),
        ("a | b", 'cycle{"a | b"}', "incorrect"),
        *(
            ("F a", x, "incorrect")
            for x in ("cycle{0}", "cycle{a & !a}", "z & !z; cycle{a}", "{!1}")
        ),
        ("F a", "cycle{a; n = 1 & n = 2}", "incorrect"),
        ("a & !a", "cycle{0}", "incorrect"),
        *(("F a", x, "malformed") for x in ("", "cycle{}", "a;; cycle{a}", "a=1", {"a": True})),
        *(("a xor a", x, "malformed") for x in ("a=1, a=0", "a1a0", {"a": "maybe"}, "a=2")),
        ("Uab", "cycle{Uab}", "incorrect"),  # The answer must not turn the formula into a name.
        ("Uab", {"Uab": True}, "malformed"),
        ("F a", "unsat", "incorrect"),
        ("G F a & G F !a", "unsat", "incorrect"),
        ("F a", "sat", "unknown"),
        ("a & !a", "sat", "incorrect"),
        *(("F a", x, "unknown") for x in (None, float("nan"), "unknown", "-")),
        *(("F a", f"cycle{{a}}{x} cycle{{!a}}", "malformed") for x in (" or", ";", "\n", " |")),
        ("a & !a", "sat or unsat", "malformed"),
        ("F a", "cycle{!a} # cycle{a}", "incorrect"),
        pytest.param("F a", "a; " * 40_000 + "cycle{a}", "malformed", id="huge"),
        pytest.param("F a", "cycle{" + '\\"' * 40_000 + "}", "malformed", id="quotes"),
        pytest.param(
            "n > 3", " ".join(f'"n != {n}" = 1' for n in range(300)), "malformed", id="comparisons"
        ),
    ],
    ids=str,
)
def test_no_trick_earns_a_reward(formula, answer, status):
    outcome = api.check(formula, answer)
    assert (outcome.status, bool(outcome), float(outcome)) == (status, False, 0) and outcome.reason


def test_values_that_cannot_occur_together_satisfy_nothing():
    atoms = ["n > 0", "n < 4", "n = 1", "n = 2", "n = 3", "n < 3"]
    formula = "(" + " | ".join(atoms) + ") & a & !a"
    answers = [dict(zip(atoms, row, strict=True)) for row in product([True, False, None], repeat=6)]
    assert not any(api.check_all([formula] * 243, answers[:243]))


def test_a_check_that_runs_out_of_time_earns_nothing():
    holes = range(7)
    clauses = ["(" + " | ".join(f"p{i}_{j}" for j in holes) + ")" for i in range(8)]
    clauses += [f"!(p{i}_{j} & p{k}_{j})" for j in holes for i in range(8) for k in range(i)]
    outcome = api.check(" & ".join(clauses), "unsat", timeout=0.001)
    assert outcome.status == "unknown" and "time" in outcome.reason and not outcome


def test_deepltls_rule_and_the_logic_can_be_asked_for():
    assert api.check("a | b", "cycle{a | b}", strict=False)
    assert api.check("a | b", "cycle{a}", logic="prop").status == "malformed"
    assert api.check("a | b", "a=1", logic="ltl")
    with pytest.raises(api.LtlkitError, match="cannot hold a temporal operator"):
        api.check("F a", "cycle{a}", logic="prop")


def test_a_bare_verdict_is_scored_apart_from_the_reward():
    outcomes = api.check_all(["F a", "F a", "a & !a", "a & !a"], ["sat", "unsat"] * 2)
    assert [o.verdict_correct for o in outcomes] == [True, False, False, True]
    assert [o.correct for o in outcomes] == [False, False, False, True]
    assert api.check("F a", outcomes[1].counterexample)


@pytest.mark.parametrize("formula", ["a &", "", "a) | (b", "AG a", "&a", "cycle{a}"])
@pytest.mark.parametrize("answer", ["cycle{a}", "a=1", "unsat", "nonsense", None])
def test_a_bad_formula_raises_whatever_the_answer(formula, answer):
    with pytest.raises(api.LtlkitError, match=re.escape("formulas[1]")) as caught:
        api.check_all(["a", formula], ["a=1", answer])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.check(None, "a=1"), "a formula must be a string, not None"),
        (lambda: api.check("a", [{"content": "a=1"}]), "an answer must be a string"),
        (lambda: api.check("a", {1: True}), "a name in an answer must be a string"),
        (lambda: api.check("a", "a=1", strict=None), "strict must be True or False"),
        (lambda: api.check_all("ab", ["a=1", "b=1"]), "formulas must be a list"),
        (lambda: api.check_all(["a", "b"], ["a=1"]), "2 formulas, but 1 answers"),
    ],
)
def test_a_mistake_in_the_call_is_not_a_reward_of_zero(call, message):
    with pytest.raises(api.LtlkitError, match=message):
        call()


def varied_pairs(count):
    rng, names = Random(1), ["a", "b", "x", "o", "r"]
    for _ in range(count):
        is_ltl = rng.random() < 0.6
        formula = random_formula(rng, rng.randint(1, 9), FUTURE if is_ltl else PROPOSITIONAL, names)
        answer = (random_trace if is_ltl ^ (rng.random() < 0.1) else random_assignment)(rng, names)
        encoded = encode_answer(answer)
        texts = [encoded, answer_text(encoded), polish.format_answer(answer)]
        broken = texts[rng.randint(1, 2)][: rng.randint(0, 12)]
        written = rng.choice([infix, polish]).format_formula(formula)
        yield written, rng.choice([*texts, *texts, broken, "sat", "unsat", None])


@pytest.mark.parametrize(
    ("strict", "logic"), [(True, None), (False, None), (True, Logic.LTL), (False, Logic.LTL)]
)
def test_compiled_code_gives_the_outcomes_of_the_plain_checker(strict, logic):
    formulas, answers = zip(*varied_pairs(500), strict=True)
    outcomes, rules = api.check_all(formulas, answers, strict=strict, logic=logic), Rules(strict)
    given = [read_reply(answer, logic, rules) for answer in answers]
    for formula, answer, outcome in zip(formulas, given, outcomes, strict=True):
        plain = judge([Pair(formula, *answer, logic)], rules, Portfolio(), total=1)[0]
        assert (outcome.status, outcome.reason) == (plain.outcome, plain.reason), (formula, answer)
        assert outcome.verdict_correct == plain.verdict
        if outcome.counterexample is not None:
            text = infix.format_formula(read_formula(formula).formula)
            assert api.check(f"{'!' * (answer[0] is None)}({text})", outcome.counterexample)
    pairs = [Pair(formula, *answer, logic) for formula, answer in zip(formulas, given, strict=True)]
    assert len(settle(pairs, rules)) > 350
    assert len({outcome.status for outcome in outcomes}) == 4


@pytest.mark.parametrize("count", [999, 1001, 2500])
def test_pairs_at_and_past_the_limits_of_compiled_code_are_judged(count):
    names = [f"p{number}" for number in range(count)]
    formulas = [" | ".join(names), "p0", "p0", "a\n& b"]
    answers = ["p7=1", dict.fromkeys(names, False), "p0; " * 70 + "cycle{1}", "a & b;\ncycle{1}"]
    assert [outcome.correct for outcome in api.check_all(formulas, answers)] == [1, 0, 1, 1]


def test_checking_and_evaluating_load_no_torch(python):
    script = """
import sys, ltlkit
assert ltlkit.check("F a", "cycle{a}") and ltlkit.equivalent("F F a", "F a")
ltlkit.evaluate("tests/stored/1/data/ltl", lambda formulas: ["cycle{a}"] * len(formulas))
print("torch" in sys.modules)
"""
    assert python(script) == "False"
