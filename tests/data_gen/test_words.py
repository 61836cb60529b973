from itertools import islice

import pytest

from data_gen.words import Words, line_of, text_of


@pytest.mark.parametrize(
    ("pattern", "text", "tokens", "names"),
    [
        (r"v\d+", "f(v1,v22) -> v1x", "f ( v1 , v22 ) -> v1x", "v1 v22"),
        (r"^v\d+$", "v1+v2<=-3", "v1 + v2 <= - 3", "v1 v2"),
        (r"\?\w+", "(and ?x ?y2)=?x", "( and ?x ?y2 ) = ?x", "?x ?y2"),
        (r"[a-z]'*", "λx'.x''", "λ x' . x''", "x' x''"),
        (r"x|x1", "x1 x x12", "x1 x x12", "x1 x"),
        (r"(?i)(a)\1", "aa AA ab", "aa AA ab", "aa AA"),
        (r"[A-Z]\w+", "José's key", "José ' s key", "José"),
    ],
)
def test_a_pattern_matches_whole_tokens(pattern, text, tokens, names):
    words = Words(pattern)
    assert words.tokenize(text) == tokens.split() and words.names_in(text) == names.split()


@pytest.mark.parametrize(
    "text", ["", "-", "{0}", "{ 0 } # x", "# x", '"a"', "a\n  b", "\x1b[0m", "\ufeffa", "\ud800"]
)
def test_any_text_survives_as_a_line(text):
    line = line_of(text)
    assert text_of(line) == text and line.isprintable() and line[0] not in "#-{"


def test_answers_are_spaced_as_the_data_is():
    lines = list(map(line_of, ["def f(x1, x2):\n    return x1 - -x2", "g(x3, x1)"]))
    words = Words(r"x\d", unspaced=Words(r"x\d").spacing_of(lines))
    assert words.join(words.tokenize(lines[1])) == lines[1]
    assert text_of(words.join(words.tokenize(lines[0]))).startswith("def f(x1, x2):\n    return")
    tight = Words("x", unspaced=[("-", ">")])
    assert tight.tokenize(tight.join(["-", ">"])) == ["-", ">"]


def test_renaming_keeps_the_rest_of_the_text():
    swap = {"x": "y", "y": "x"}
    assert Words("[xy]").rename("max(x,  y)+xy*x", swap) == "max(y,  x)+xy*y"


def test_only_renamings_share_a_shape():
    words = Words("[a-c]")
    shapes = [words.shape(words.tokenize(x)) for x in ("a+b+a", "c + a + c", "a+b+b", "a-b+a")]
    assert shapes[0] == shapes[1] and len(set(shapes)) == 3


def test_a_shape_keeps_its_hash_since_stored_splits_depend_on_it():
    words = Words("v.")
    assert words.shape(words.tokenize("f(v1, v2) -> v1")) == 756895180343032851


def test_unused_names_match_the_pattern_until_there_are_none():
    assert sorted(Words("[a-d]", "ab").unused_names(["a", "c"])) == ["b", "d"]
    words = Words(r"\$t\d+", ["$t1"])
    names = list(islice(words.unused_names(["$t1"]), 200))
    assert len({"$t1", *names}) == 201 and all(map(words.is_symbol, names))


@pytest.mark.parametrize("odd", ["", "f\u00a0(x)", '"a\\n  (b)"', 'say "x"', "a\n b"])
def test_many_lines_split_as_each_does_alone(odd):
    words, lines = Words(r"[a-z]'*"), ["λx'.(f[x], {y};z)->x", odd, "add  x<=y"]
    runs = words.runs(lines)
    assert [[t for run in row for t in words.split(run)] for row in runs] == [
        words.tokenize(line) for line in lines
    ]
