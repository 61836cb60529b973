import pytest

import ltlkit as api
from tests.conftest import ROOT


def test_a_difference_comes_with_a_behaviour_that_shows_it():
    result = api.equivalent("F grant", "G F grant")
    assert (result.verdict, result.holds, bool(result), float(result)) == (
        "different",
        "first",
        False,
        0,
    )
    assert api.check("F grant & !G F grant", result.counterexample)
    assert api.equivalent("a & b", "a").holds == "second"


def test_a_batch_has_a_grade_for_each_translation():
    pairs = [
        ("[](req -> <> grant)", "G(!req | F grant)", "equivalent"),
        ("G(x >= 4)", "G(x > 3)", "equivalent"),
        ("Fship", "F ship", "equivalent"),
        ("F ship", "Fship", "different"),  # A translation has no say in how its reference is read.
        ("a", "G a", "different"),
        *((text, "a", "malformed") for text in ("a &", "", None, "AG a", "MODULE main\nLTLSPEC a")),
    ]
    first, second, verdicts = zip(*pairs, strict=True)
    results = api.equivalent(first, second)
    assert tuple(result.verdict for result in results) == verdicts and results[-1].reason
    assert api.equivalent([], []) == []


def test_a_path_stands_for_its_formulas_together():
    assert api.equivalent("0", ROOT / "examples" / "lift.txt")


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (["a", "b"], ["a", "b &"], r"second\[1\]"),
        (["a", "b"], ["a"], "2 formulas, but 1 references"),
        ("a", ["a"], "a formula must be a string, not list"),
        ([3], "a", "a formula must be a string, not int"),
    ],
)
def test_a_bad_reference_or_call_raises(first, second, message):
    with pytest.raises(api.LtlkitError, match=message):
        api.equivalent(first, second)
