import pytest

from solvers.support.errors import InputError
from tests.verdicts import read


def test_a_quote_that_is_never_closed_swallows_no_formula():
    with pytest.raises(InputError, match="line 2: a quote in this row is never closed"):
        read('formula,note\nG a,"first\nF !a,second\n', "f.csv")


def test_only_a_hash_outside_quotes_starts_a_comment():
    file = read('name,formula\n"# 1",G a\n# old,"F b\nlast,F c\n', "f.csv")
    assert [(p.name, p.text) for p in file.problems] == [("# 1", "G a"), ("last", "F c")]


def test_the_comma_of_a_bound_makes_no_table():
    problems = read("F[0,500000] a\nG[0,1000000] b").problems
    assert ["larger than the limit" in str(p.formula) for p in problems] == [True, True]
