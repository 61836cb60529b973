"""The command and the functions take their options from one declaration."""

import inspect
import math
from dataclasses import fields

import pytest

import ltlkit as api
from ltlkit.solving.options import SolveOptions


@pytest.mark.parametrize("function", [api.solve, api.solve_each])
def test_the_typed_keywords_are_the_options_and_show_their_defaults(function):
    _, *keywords = inspect.signature(function).parameters.values()
    declared = {field.name: field.default for field in fields(SolveOptions)}
    assert {each.name: each.default for each in keywords} | {"together": False} == declared


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("solutions", 1001, "solutions is past the limit of 1,000"),
        ("beam", 0, "beam must be at least 1, not 0"),
        ("renamings", -1, "renamings must be at least 0, not -1"),
        ("timeout", 0, "timeout must be positive, not 0"),
        ("timeout", math.nan, "timeout must be a number"),
    ],
)
def test_the_command_and_the_function_have_the_same_limits(ltlkit, name, value, cause):
    result = ltlkit("solve", "-f", "a", f"--{name}", value)
    assert result.code == 2 and cause in result.err
    with pytest.raises(api.LtlkitError, match=cause):
        api.solve("a", **{name: value})


def test_the_time_limit_may_be_infinite(ltlkit):
    assert ltlkit("solve", "-f", "F a", "--timeout", "inf").code == 0
    assert api.solve("F a", timeout=math.inf).verified


@pytest.mark.parametrize("keyword", ["solution", "together"])
def test_an_unknown_keyword_is_a_type_error(keyword):
    with pytest.raises(TypeError, match=f"unknown key '{keyword}'"):
        api.solve("a", **{keyword: 2})
