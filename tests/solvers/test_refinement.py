import os
import signal
import subprocess
import sys
import threading
from random import Random

import pytest

from ltlkit.solving.queries import QueryBuilder
from solvers.logic.formula import Logic
from solvers.logic.theory import ArithmeticFormula, with_lemmas
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from tests.conftest import ROOT
from tests.verdicts import is_satisfiable, read


def formula_of(text, logic=Logic.LTL):
    (record,) = QueryBuilder(logic).each(read(text, logic=logic), False)
    return record.formula


def verdict(text, logic=Logic.LTL, timeout=10):
    with Portfolio(timeout=timeout) as portfolio:
        try:
            return "sat" if portfolio.is_satisfiable(formula_of(text, logic), logic) else "unsat"
        except Undecided:
            return "unknown"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("G(x < y & y < x)", "unsat"),
        ("F(x + 1 < x)", "unsat"),
        ("x < y & X(y < x)", "sat"),
        ("G(x < y) & G(x > 5) & F(y < 3)", "unsat"),
        ("x < y & y < x + 1", "unsat"),
        ("x < y & y < x + 1.0", "sat"),
        ("x > 3 & x < 4 & y = x + 0.5", "sat"),
        ("x = y & y = 1 & x = 2", "unsat"),
        ("x = y & x = z & y + z > 1", "sat"),
        ("x & x + y = y", "unsat"),
        ("x-y > 0 & y > x", "unsat"),
        ("x * x = 2", "unsat"),
        ("x * x = 2.0", "sat"),
        ("max(x, y) < x | min(x, y) > y | abs(-x) < x", "unsat"),
        ("y = sqrt(x) & x = 4 & y != 2", "unsat"),
        ("x / y > 1 & y = 0", "unsat"),
        ("x / 2 > 1", "sat"),
        ("x / 2 = 1 & x = 3", "unknown"),
        ("x mod 2 = 1 & x mod 4 = 2", "unsat"),
        ("(x & 4) = 4 & x = 3", "unsat"),
        ("P@cs & Q@cs & P@cs + Q@cs <= 1", "unsat"),
        ("len(q) > 0 & len(q) < 1 | len(q) < 0", "unsat"),
        ("f(x) > f(y) & x = y", "unsat"),
        ("a[i] > 3 & a[1] < 2 & i = 1", "unsat"),
        ("a[i] > 3 & a[1] < 2", "sat"),
        ("a[i] = idle & a[i] = busy", "unsat"),
        ("sin(x) > 2", "unsat"),
        ("y = cos(x)", "sat"),
        ("sin(x) > 0.5 & x = 3", "unknown"),
        ("pow(x, 2) < 0", "unknown"),
        ("pow(x, 2) < 0 | a", "sat"),
        ("absReal(x - y) <= 1 & x > y + 2", "unsat"),
        ("absReal(x) > 0 & absReal(x) < 1", "sat"),
        ("ite(x > 0, x, 0 - x) < 0", "unsat"),
        ("preReal(0.0, x) > 1", "unsat"),
        ("X(preReal(0.0, x) > 1) & X G(x < 1)", "sat"),
        ("G(x < 1) & F(preReal(0.0, x) > 1)", "unsat"),
        ("G(x = preInt(0, x) + 1) & X X(x != 3)", "unsat"),
        ("G(next(x) > x & y > x)", "sat"),
        ("G(x = y & next(y) != y)", "sat"),
        ("x = 0 & G(next(x) = 1 - x)", "sat"),
        ("x = 0 & G(next(x) = x + 1) & F(x = 5)", "sat"),
        ("x = 0 & G(next(x) = x + 1 & x < 10)", "unsat"),
        ("G(next(x) < x & x > 0)", "unknown"),
        ("G(next(s) = s) & s = idle & F(s = busy)", "unsat"),
    ],
)
def test_arithmetic_is_decided_or_unknown(text, expected):
    assert verdict(text) == expected


def test_a_comparison_is_false_where_it_reads_past_the_end():
    assert verdict("G(next(x) > x)", Logic.LTLF) == "unsat"
    assert verdict("G(last | next(x) > x) & X X 1", Logic.LTLF) == "sat"


def random_text(rng, logic):
    def term(depth):
        if not depth or rng.random() < 0.4:
            return rng.choice(["x", "y", "x", "y", "1", "2", *["next(x)"] * (logic == Logic.LTL)])
        return f"({term(depth - 1)} {rng.choice('+-*')} {term(depth - 1)})"

    def formula(depth):
        if not depth:
            return f"({term(1)} {rng.choice(['=', '!=', '<', '>='])} {term(1)})"
        op = rng.choice(["&", "&", "|", "!", *["G", "F", "X", "U"] * logic.is_temporal])
        left = "" if op in "!GFX" else formula(depth - 1)
        return f"({left} {op} {formula(depth - 1)})"

    return f"{formula(2)} & {formula(2)}"


@pytest.mark.parametrize("logic", list(Logic))
def test_verdicts_agree_with_splitting_small_ranges_into_their_cases(logic):
    rng, found = Random(0), []
    ranges = "G" * logic.is_temporal + "(x >= 0 & x <= 2 & y >= -1 & y <= 1)"
    for _ in range(30):
        text = random_text(rng, logic)
        split = formula_of(f"MODULE main VAR x : 0..2; y : -1..1;\nLTLSPEC {text}", logic)
        if not isinstance(split, ArithmeticFormula):
            with Portfolio() as portfolio:
                found.append("sat" if portfolio.is_satisfiable(split, logic) else "unsat")
            assert verdict(f"{ranges} & {text}", logic) == found[-1], text
    assert found.count("sat") > 5 < found.count("unsat")


def test_the_lemmas_prove_unsat_without_arithmetic():
    formula = formula_of("G(x < y) & G(y < z) & F(z < x)")
    assert is_satisfiable(with_lemmas(formula, Logic.LTL))
    with Portfolio() as portfolio:
        assert portfolio.solve(formula, Logic.LTL).answer is None
    assert not is_satisfiable(with_lemmas(formula, Logic.LTL))


CUBES = "x * x * x + y * y * y + z * z * z = 33"  # Its least solution has 16 digits.


def test_what_z3_cannot_do_in_time_is_unknown():
    assert verdict(CUBES, timeout=0.2) == "unknown"


def test_an_interrupt_gets_through_z3(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    assert verdict("x < y") == "sat"
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        verdict(CUBES, timeout=30)
    assert verdict("x < y & y < x") == "unsat"


def test_z3_is_loaded_only_for_arithmetic():
    script = """import sys, ltlkit
for formula in ("G(x > 3 & state = busy & on(a, b) & P@cs)", "x < y"):
    ltlkit.solve(formula, engine="classical")
    print("z3" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.split() == ["False", "True"]
