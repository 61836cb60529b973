from itertools import product
from random import Random

import pytest

from solvers.logic.comparisons import interpret
from solvers.support.errors import InputError
from tests.oracles import holds
from tests.verdicts import hold_together, printed, read, verdicts

MODEL = """\
MODULE gauge(limit, source)
VAR reading : 0..limit;
DEFINE over := source > limit; full := reading = limit;
MODULE main
VAR
  floor_no : 1..top; gear : {park, drive, reverse}; wish : {park, drive};
  odd : {1, 3, 5}; owner : {1, 2, nobody}; up : boolean; down : boolean;
  slot : array 0..2 of 0..3; grid : array 0..1 of array 0..1 of boolean; i : 0..2;
  flow : array 1..2 of real; age : clock; big : integer; wide : 0..1000;
  reg : unsigned word[4]; delta : signed word[4];
  a#1 : boolean; a$2 : boolean; can-go : boolean; unit.mode : {on, off}; "my bit" : boolean;
  g : gauge(3, wide); gs : array 0..1 of gauge(top + 1, floor_no);
IVAR key : -1..1;
FROZENVAR id : 0..3; spare : boolean;
CONSTANTS low, high;
DEFINE
  top := 2 * 2; moving := gear != park; busy := moving & !up;
  speed := case gear = park : 0; up : 2; TRUE : 1; esac;
  band := speed > 1 ? high : low; rate := flow[1]; forward := {drive}; table := [4, 5, 6];
"""


SPECS = [
    ("G (floor_no >= 1 & floor_no <= top)", "valid"),
    ("G floor_no < 4", "sat"),
    ("F floor_no = 5", "unsat"),
    ("G (gear = park | gear = drive | gear = reverse)", "valid"),
    ("G (gear = park | gear = drive)", "sat"),
    ("F wish = reverse", "unsat"),
    ("G (gear = wish -> gear != reverse)", "valid"),
    ("G (park = gear <-> !moving)", "valid"),
    ("F (odd > 1 & odd < 5 & odd != 3)", "unsat"),
    ("G (owner != nobody -> owner in {1, 2})", "valid"),
    ("G key in -1..1", "valid"),
    ("G (up = down) & F (up & !down)", "unsat"),
    ("G (up != down <-> (up xor down))", "valid"),
    ("G (busy -> gear in forward union {reverse})", "valid"),
    ("G (speed = 2 <-> moving & up)", "valid"),
    ("G (band = high -> up)", "valid"),
    ("G (floor_no + 1 > 2 <-> floor_no != 1)", "valid"),
    ("G floor_no + speed <= 6", "valid"),
    ("G floor_no * speed < 8", "sat"),
    ("G (floor_no mod 2 = 0 <-> floor_no in {2, 4})", "valid"),
    ("G (count(up, down) = 2 <-> up & down)", "valid"),
    ("G (max(floor_no, 3) >= 3 & abs(key) <= 1 & toint(up) <= 1)", "valid"),
    ("G slot[top - 3] <= 3 & G (i = 1 & slot[1] = 2 -> slot[i] = 2)", "valid"),
    ("grid[0][1] & !grid[ 0 ][2 - 1]", "unsat"),
    ("G table[i] > 3 & table[2] = 6", "valid"),
    ("F (flow[2] > 0 & flow[2] < 1 & rate > 0 & rate < 1 & age > 1 & age < 2)", "sat"),
    ("F (rate > f'1/2 & flow[1] < 0.5)", "unsat"),
    ("F (big > 0 & big < 1 | big > 0.2 & big < 0.8)", "unsat"),
    ("G (reg <= 0ud4_15 & (reg = 0ub4_1010 <-> reg = 0uh4_a))", "valid"),
    ("G (delta >= -0sd4_8 & (delta = 0sb4_1111 -> delta < 0sd4_0))", "valid"),
    ("G a#1 & F !a#1 | G a$2 & F !a$2 | can-go & !can-go", "unsat"),
    ('G (unit.mode = on | unit.mode = off) & ("my bit" | !"my bit")', "valid"),
    ("G (g.reading <= 3 & (g.over <-> wide >= 4) & !gs[1].over)", "valid"),
    ("G (gs[0].full <-> gs[1].full)", "sat"),
    ("id = 2 -> G id = 2", "valid"),
    ("spare & F !spare", "unsat"),
    ("G (next(floor_no) = floor_no) -> (floor_no = 2 -> G floor_no = 2)", "valid"),
    ("G (next(moving) <-> X gear != park)", "valid"),
    ("G big < wide", "opaque"),
    ("G reg + 0ud4_1 > reg", "opaque"),
    ("G (reg & 0ub4_0011) = 0ub4_0001", "opaque"),
    ("G reg[1:0] = 0ub2_01", "opaque"),
    ("G gear = parked", "opaque"),
]


@pytest.mark.parametrize(("spec", "verdict"), SPECS)
def test_declarations_and_definitions_take_part(spec, verdict):
    assert verdicts(read(f"{MODEL}LTLSPEC {spec}")) == [verdict]


def test_arithmetic_agrees_with_python_at_every_value():
    rng = Random(0)
    ranges = {"x": range(-2, 3), "y": range(4)}

    def term(depth):
        if not depth or rng.random() < 0.2:
            return (text := rng.choice(["x", "y", "x", "0", "1", "3"])), text
        (a, p), (b, q), sign = term(depth - 1), term(depth - 1), rng.choice("+-*?m")
        if sign == "?":
            return f"(x < y ? {a} : {b})", f"({p} if x < y else {q})"
        if sign == "m":
            return f"min({a}, {b})", f"min({p}, {q})"
        return f"({a} {sign} {b})", f"({p} {sign} {q})"

    exact = 0
    for _ in range(80):
        (a, p), (b, q), sign = term(2), term(1), rng.choice(["==", "!=", "<", ">="])
        (problem,) = read(f"MODULE main VAR x : -2..2; y : 0..3;\nLTLSPEC {a} {sign} {b}").problems
        if not interpret(problem.parsed().names, problem.atoms, problem.domains).opaque:
            exact += 1
            for x, y in product(*ranges.values()):
                step = {n: eval(n.replace(" = ", " == "), {"x": x, "y": y}) for n in problem.atoms}
                assert holds(problem.formula, [step]) == eval(f"{p} {sign} {q}", {"x": x, "y": y})
    assert exact > 60


def test_each_instance_has_its_own_names_and_shares_its_arguments():
    cell = "MODULE cell(want, bus)\nVAR lit : boolean;\nLTLSPEC NAME p := G (lit = want & {})\n"
    main = "MODULE main\nVAR a : cell(TRUE, self); b : process cell(FALSE, self); w : boolean;"
    file = read(cell.format("bus.w") + main)
    assert [problem.name for problem in file.problems] == ["p IN a", "p IN b"]
    assert hold_together(file)
    assert not hold_together(read(cell.format("bus.w = want") + main))
    assert not hold_together(read(cell.format("TRUE") + main + "\nLTLSPEC F lit IN b"))


def test_arrays_of_instances_and_isa_are_followed():
    text = "MODULE base\nVAR n : 0..1;\nLTLSPEC G n < 2\nMODULE part\nISA base\n"
    file = read(text + "MODULE main\nVAR p : array 1..2 of part;")
    assert printed(file) == ['G "p[1].n < 2"', 'G "p[2].n < 2"']
    assert verdicts(file) == ["valid", "valid"]


def test_what_is_left_out_is_said():
    text = "MODULE spare\nLTLSPEC G on\nMODULE main\nVAR on : boolean; v : vector;\n"
    file = read(text + "DEFINE f(x) := x;\nSPEC AG on\nSPEC AF on\nLTLSPEC G !on & v & typo")
    assert hold_together(file)
    assert [note.split(":")[0] for note in file.notes] == [
        "the model's transitions are left out",
        "line 5 is skipped",
        "lines 6, 7 are skipped",
        "spare",
        "v",
        "spare.on, typo",
    ]


def test_the_preprocessor_is_obeyed():
    assert verdicts(read("#define N 3\nMODULE main\nVAR x : 0..N;\nLTLSPEC G x <= N")) == ["valid"]


def test_a_long_chain_of_definitions_needs_no_deep_stack():
    chain = "".join(f"d{n + 1} := !d{n};\n" for n in range(2000))
    file = read(f"MODULE main\nVAR d0 : boolean;\nDEFINE {chain}LTLSPEC d2000 <-> d0")
    assert verdicts(file) == ["valid"]


def doubling(sign, first):
    return f"d0 := {first};" + "".join(f"d{n + 1} := d{n} {sign} d{n};" for n in range(60))


@pytest.mark.parametrize(
    ("definitions", "cause"),
    [
        (doubling("&", "x > 0"), "limit of 200,000"),
        (doubling("*", "x"), "limit of 100,000 characters"),
        ("d60 := d1; d1 := !d60;", "d60 is defined in terms of itself"),
        ("".join(f"d{n} := d{(n + 1) % 99};" for n in range(99)), "in terms of itself"),
        ("d60 := x in " + " union ".join(map(str, range(1001))) + ";", "limit of 1,000 members"),
        ("d60 := d1.a; d1 := d1.a;", "limit of 100 fields"),
        ("d60 := x >;", "in the definition of d60: expected an operand"),
    ],
    ids=["formula", "term", "circle", "long circle", "union", "fields", "mistake"],
)
def test_a_definition_that_cannot_be_expanded_gives_no_verdict(definitions, cause):
    file = read(f"MODULE main\nVAR x : integer;\nDEFINE {definitions}\nLTLSPEC d60\nLTLSPEC x > 0")
    assert cause in verdicts(file)[0] and verdicts(file)[1] == "sat"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("VAR a : m;\nMODULE m\nVAR b : m;\nLTLSPEC G p", "nested deeper than the limit"),
        ("VAR a : array 0..999999999 of m;\nMODULE m\nLTLSPEC G p", "limit of 10,000 module"),
        ("VAR a : m(1);\nMODULE m\nLTLSPEC G p", "takes 0 parameters, not 1"),
        ("VAR a : boolean; a : 0..1;\nLTLSPEC a", "line 2: a is declared twice"),
    ],
)
def test_a_broken_model_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(f"MODULE main\n{text}")
