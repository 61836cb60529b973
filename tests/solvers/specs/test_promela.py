import pytest

from solvers.specs import macros
from solvers.support.errors import InputError
from tests.verdicts import printed, read, verdicts

MODEL = """\
#define SEATS 4
#define LAST (SEATS-1)
#define at(who, place) (pos[who] == place)
#define either(a, b) ((a) || \\
                      (b))
#define flag(n) ready ## n
#define any(...) either(__VA_ARGS__)
#define NEG -1
mtype = { red, amber }; mtype { green }
mtype:fruit = { fig, plum };
typedef Cell { bool used; byte load[2] = 1; unsigned tag : 2 }
hidden byte pos[SEATS] = { 0, 1 }, turn = LAST
bit b; bool ready0, ready1 = true; short s; unsigned u : 3 = 1;
mtype light = red, fresh, copy = red; mtype:fruit snack = fig; Cell cells[2];
chan q = [2] of { mtype, byte };
active proctype P(int turn) { int s = 1; light = green; copy = fresh }
"""


SPECS = [
    ("<> (at(LAST, 2) && pos[3] == 1)", "unsat"),
    ("<> (at(0, 2) && at(1, 1))", "sat"),
    ("[] (either(either(flag(0), b),\n flag(1)) <-> ready0 || b || ready1)", "valid"),
    ("any(b, !b)", "valid"),
    ("[] (turn > SEATS * 2 - 1 <-> turn >= 1 << 3)", "valid"),
    ("[] (s == 7 / -2 <-> s == -3) && SEATS % 3 == 1 && 2-NEG == 3", "valid"),
    ("[] (turn <= 255 && turn >= 0 && s < 32768 && u < 8 && b <= 1)", "valid"),
    ("[] (turn < 255)", "sat"),
    ("[] (b == 0 || b == 1) && [] (b == ready0 -> (b <-> ready0))", "valid"),
    ("[] (ready0 + ready1 <= 1 <-> !(ready0 && ready1))", "valid"),
    ("[] (turn <-> turn > 0) && [] (pos == 1 -> pos[0] == 1)", "valid"),
    ("[] (cells[1].load[0] < 256 && cells[0].tag < 4)", "valid"),
    ("[] (light == red || light == amber || light == green)", "valid"),
    ("[] (snack == fig || snack == plum)", "valid"),
    ("[] (fresh == red || fresh == amber || fresh == green)", "sat"),
    ("[] (copy == red || copy == amber || copy == green)", "sat"),
    ("<> (light == red && green == light)", "unsat"),
    ("[] ((u & 1) == 1 -> u != 2) && [] (turn == 'a' -> turn == 97)", "valid"),
    ("[] skip", "valid"),
    ("<> (light == 2)", "opaque"),
    ("<> (turn == s)", "opaque"),
    ("<> (turn & 4)", "opaque"),
]


@pytest.mark.parametrize(("formula", "verdict"), SPECS)
def test_macros_and_declarations_take_part(formula, verdict):
    assert verdicts(read(f"{MODEL}ltl p {{ {formula} }}")) == [verdict]


def test_conditions_and_redefinitions_are_followed_in_order():
    text = """\
#ifndef N
#define N 2
#endif
#if N > 2 || defined(BIG)
#error too many
#elif N == 2 && !defined OLD
ltl one { x < N }
#else
ltl other { false }
#endif
#undef N
#define N 5
ltl two { x < N && late }
#define late (y > N)
"""
    file = read(text)
    assert printed(file) == ['"x < 2"', '"x < 5" & "y > 5"']
    assert [problem.line for problem in file.problems] == [7, 13]
    assert file.notes == ["BIG, OLD: not defined, and so 0 in #if and #ifdef"]


def test_files_are_included_from_the_folder_or_below_and_others_get_a_note(tmp_path):
    folder = tmp_path / "model"
    (folder / "lib").mkdir(parents=True)
    (tmp_path / "outer.h").write_text("#define p false")
    (folder / "link.h").symlink_to(tmp_path / "outer.h")
    (folder / "lib" / "a.h").write_text('#pragma once\n#include "../b.h"\nltl inner { [] q }')
    (folder / "b.h").write_bytes(b"\xef\xbb\xbfbyte n;\r\n#define q (n < 256) // always\r\n")
    names = ['"lib/a.h"', '"lib/a.h"', '"../outer.h"', '"link.h"', "<std.h>", '"gone.h"']
    text = "".join(f"#include {name}\n" for name in names)
    (folder / "m.pml").write_text(text)
    assert verdicts(read(text, folder / "m.pml")) == ["valid"]
    file = read(text + "ltl own { p }", folder / "m.pml")
    assert verdicts(file) == ["valid", "sat"] and [p.line for p in file.problems] == [1, 7]
    assert [note.split(" is left out")[0] for note in file.notes[1:]] == [
        f"line {line}: #include {names[line - 1]}" for line in (3, 4, 5, 6)
    ]


def test_a_list_of_formulas_may_have_macros():
    assert verdicts(read("# rules\n#define p (x > 1)\n<> (p && x < 0)")) == ["unsat"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("".join(f"#define m{n} m{n + 1} m{n + 1}\n" for n in range(60)), "expand past the limit"),
        ("".join(f"#define m{n} m{n + 1}\n" for n in range(300)), "nested deeper than the limit"),
        ("#define f(x) x\n#define m0 " + "f(" * 300 + ")" * 300 + "\n", "limit"),
        ('#include "m.pml"\n', "#include is past the limit"),
        ("#define f(x, y) x\n#define m0 f(1)\n", "the macro f takes 2 arguments, not 1"),
        ("#if 1\n" * 300, "#if is nested deeper than the limit"),
        ("#if 1\n", "line 1: this #if has no #endif"),
        ("\n#if 1 +\n#endif\n", "line 2: expected an operand"),
    ],
    ids=["size", "depth", "arguments", "includes", "arity", "conditions", "open", "condition"],
)
def test_what_the_preprocessor_cannot_finish_is_refused(text, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(macros, "MAX_GROWTH", 100_000)
    (path := tmp_path / "m.pml").write_text(text := text + "ltl { m0 }")
    with pytest.raises(InputError, match=cause):
        read(text, path)


def test_a_stray_backslash_in_an_index_is_an_error():
    assert "unexpected '\\' in an index" in verdicts(read("ltl { pos[\\(1)] == 2 }"))[0]


@pytest.mark.parametrize(
    ("code", "is_always_named"),
    [
        ("state = busy; state = (idle) -> box.kind = busy", True),
        ("start(state); start(box.kind)", True),
        ("put(state, busy); clear(n)", True),
        ("state = 0", False),
        ("clear(state)", False),
        ("put(state, 0)", False),
        ("reset(state)", False),
        ("take(state)", False),
        ("clear(box.kind)", False),
        ("clear(state, n)", False),
        ("q?box", False),
        ("q?n,\n state", False),
        ("state = busy - 1", False),
        ("state = (n -> busy : 0)", False),
        ("row[ns[0]] = 0", False),
        ("select(state : 0 .. 2)", False),
        ("for (state : 0 .. 2) { skip }", False),
        ("c_code { reset(&now.state); }", False),
    ],
)
def test_an_mtype_keeps_to_its_constants_only_if_nothing_else_is_written(code, is_always_named):
    named = " && ".join(f"({x} == idle || {x} == busy)" for x in ("state", "box.kind", "row[1]"))
    text = f"""\
mtype = {{ idle, busy }}
typedef Box {{ mtype kind = idle }}
mtype state = idle, row[2] = idle; Box box; byte n, ns[2]; chan q = [1] of {{ Box }}
inline put(v, x) {{ atomic {{ v = x }} }}
inline start(v) {{ put(v, busy) }}
inline clear(v) {{ v = 0 }}
inline take(v) {{ q?v }}
inline reset(w) {{
    printf("}}"); clear(w)
}}
active proctype worker() {{ {code} }}
ltl named {{ [] ({named}) }}
"""
    assert verdicts(read(text)) == ["valid" if is_always_named else "sat"]


def test_an_mtype_that_is_computed_may_be_neither_zero_nor_a_constant():
    text = "mtype = { on }; mtype m = on; init { m++ }\nltl p { [] (m == on || m == 0) }"
    assert verdicts(read(text)) != ["valid"]


@pytest.mark.parametrize(("n", "taken"), [(1, "one"), (2, "two"), (3, "three"), (4, "other")])
def test_only_the_first_true_branch_is_taken(n, taken):
    lines = [f"#define N {n}", "#if N <= 1", "ltl { one }", "#elif N == 2", "ltl { two }"]
    lines += ["#elif N <= 3", "ltl { three }", "#else", "ltl { other }", "#endif"]
    assert printed(read("\n".join(lines))) == [taken]
