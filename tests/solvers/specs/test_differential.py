"""Random formulas with realistic names keep their meaning through Spot's printers, and ours."""

import json
from random import Random

import pytest

from ltlkit.solving.queries import QueryBuilder
from solvers.logic.formula import Logic
from solvers.specs.convert import convert
from solvers.specs.detect import Syntax
from solvers.syntax import lbt
from solvers.syntax.infix import format_formula, format_name
from tests.oracles import random_formula
from tests.verdicts import are_equivalent, hold_together, is_satisfiable, read

ORDINARY = ["req", "grant", "Ready", "door_open", "ack2", "p.busy", "_tmp", "go", "in", "next"]
NAMES = [*ORDINARY, "Grant", "FULL", "X1", "Fault", "U", "R", "Y", "x[3]", "release", "tt", "not"]
AWKWARD = ["a#1", "a//b", "a--b", "timeout", "pid", "two words", "a & b", "skip", "ψ", "{x}", "t"]
TARGETS = sorted(set(Syntax) - {Syntax.DEEPLTL, Syntax.DIMACS, Syntax.DECLARE, Syntax.MLTL})
# Spot runs in a process of its own, since it cannot be imported after torch.
PRINT = """
import json, sys, spot
formulas = [spot.parse_prefix_ltl(line).f for line in sys.stdin.read().splitlines()]
print(json.dumps([[f.to_str(kind) for f in formulas] for kind in {kinds}]))
"""


def formulas(seed, names, count):
    rng = Random(seed)
    return [
        random_formula(rng, rng.randint(1, 9), names=rng.sample(names, 3)) for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("names", "readings"),
    [
        (NAMES, {"spot": "spot", "utf8": "spot", "wring": "spot", "lbt": "lbt"}),
        ([*ORDINARY[:-1], "Grant", "x[3]"], {"spin": "spin", "latex": None, "sclatex": None}),
    ],
)
def test_what_spot_prints_means_what_it_was_given(needs_spot, python, names, readings):
    originals = formulas(0, names, 200)
    given = "\n".join(map(lbt.format_formula, originals))
    texts = json.loads(python(PRINT.format(kinds=list(readings)), input=given))
    for lines, syntax in zip(texts, readings.values(), strict=True):
        file = read("\n".join(lines), syntax=syntax and Syntax(syntax))
        for original, line, problem in zip(originals, lines, file.problems, strict=True):
            # Spot's LaTeX makes a subscript of a name's digits.
            assert are_equivalent(original, problem.parsed().renamed({"ack_2": "ack2"})), line


def test_a_guess_at_what_spot_prints_is_right_or_has_a_note(needs_spot, python):
    originals = formulas(1, NAMES, 200)
    given = "\n".join(map(lbt.format_formula, originals))
    (lines,) = json.loads(python(PRINT.format(kinds=["spot"]), input=given))
    for original, line in zip(originals, lines, strict=True):
        file = read(line)
        assert file.notes or are_equivalent(original, file.problems[0].parsed()), line
    whole = read("\n".join(lines)).problems
    wrong = [
        p.text for p, f in zip(whole, originals, strict=True) if not are_equivalent(f, p.parsed())
    ]
    assert wrong == []


@pytest.mark.parametrize("target", TARGETS)
def test_what_convert_prints_means_what_it_was_given(target):
    originals = formulas(2, NAMES + AWKWARD, 150)
    result = convert(read("\n".join(f"({format_formula(f)})" for f in originals)), target)
    stand_ins = {
        note.partition(" is written ")[2].partition(",")[0]: name
        for note in result.stand_ins
        for name in NAMES + AWKWARD
        if note.startswith(f"{format_name(name)} is written")
    }
    is_told_by_content = target not in (Syntax.BLACK, Syntax.AALTA)
    for syntax in [target] + [None] * is_told_by_content:
        problems = read(result.text, syntax=syntax).problems
        for original, problem in zip(originals, problems, strict=True):
            assert are_equivalent(original, problem.parsed().renamed(stand_ins)), problem.text


@pytest.mark.parametrize("header", ["", "MODULE main VAR x : 0..3; s : {on, off};\n"])
@pytest.mark.parametrize("target", [Syntax.SPOT, Syntax.SPIN, Syntax.CSV, Syntax.LBT])
def test_convert_keeps_the_verdict_of_each_line_and_of_all(target, header):
    def statuses(file):
        return [is_satisfiable(r.formula) for r in QueryBuilder(Logic.LTL).each(file, False)]

    rng, seen = Random(3), set()
    atoms = [f"(x {sign} {n})" for sign in ("<", ">", "=", "!=") for n in (1, 2, 3)]
    atoms += ["(s = on)", "(s = off)", "(s != on)"]
    for _ in range(60):
        pairs = [rng.sample(atoms, 2) for _ in range(3)]
        lines = [f"{rng.choice('FG')} ({a} & {rng.choice(['', '!'])}{b})" for a, b in pairs]
        file = read(header + "\n".join("LTLSPEC " * bool(header) + line for line in lines))
        again = read(convert(file, target).text)
        assert (statuses(again), hold_together(again)) == (statuses(file), hold_together(file))
        seen.add((all(statuses(file)), hold_together(file)))
    assert len(seen) == 3


def test_a_real_number_in_one_line_leaves_another_line_its_verdict():
    again = read(convert(read("n > 4 & n < 5\nn < 0.25"), Syntax.SPOT).text)
    assert [is_satisfiable(problem.formula) for problem in again.problems] == [False, True]


def test_a_number_with_an_exponent_is_read_back():
    text = convert(read("n < 1e300 & n > 1e-300"), Syntax.NUSMV).text
    assert next(iter(read(text).problems[0].atoms.values())).value == 10**300


def test_converted_text_grows_with_its_input():
    rules = "\n".join(f"G(load > {n} -> F fan{n})" for n in range(500))
    assert "|" not in convert(read(rules), Syntax.SPOT).text
    text = f"{rules}\nF load > 600"
    assert len(convert(read(text), Syntax.SPOT).text) < 3 * len(text)


def test_convert_keeps_clear_of_spins_keywords_and_names_spots_lbt():
    assert convert(read("timeout & pid"), Syntax.SPIN).text == "ltl p1 { timeout_ && pid_ }\n"
    assert "Spot's extension" in convert(read("G req"), Syntax.LBT).notes[0]
    assert not convert(read("G p0"), Syntax.LBT).notes
