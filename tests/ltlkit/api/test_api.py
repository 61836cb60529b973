"""The public API keeps what version 0.1.0 released, and its types follow the settings."""

import dataclasses
import inspect
import typing
from pathlib import Path

import numpy as np
import pytest

import ltlkit as api
from data_gen.settings import DataSettings
from ltlkit.config.keywords import GenerateKeywords, TrainKeywords
from ltlkit.config.settings import TrainSettings
from solvers.syntax.infix import parse_formula
from tests.conftest import ROOT

SOLVE_KEYWORDS = "valid logic syntax column engine model beam timeout"
RELEASED_PARAMETERS = {
    "Dataset": "path counts errors",
    "Report": "total correct exact incorrect malformed unknown alpha_covariance failures errors",
    "Result": "formula status verdict answer verified name message opaque clash record",
    "Run": "path steps loss val_correct",
    "generate": "task out workers overwrite",
    "solve": f"formula {SOLVE_KEYWORDS}",
    "solve_each": f"formulas {SOLVE_KEYWORDS}",
    "train": "source out resume overwrite",
    "verify": "predictions answers checker timeout",
}


@pytest.mark.parametrize(
    "name", ["AdaCos", "DualPartEmbedding", "LtlkitError", *RELEASED_PARAMETERS]
)
def test_a_released_name_is_still_exported(name):
    assert name in api.__all__ and getattr(api, name).__name__ == name


@pytest.mark.parametrize("name", RELEASED_PARAMETERS)
def test_released_parameters_keep_their_names_and_order(name):
    released = RELEASED_PARAMETERS[name].split()
    assert list(inspect.signature(getattr(api, name)).parameters)[: len(released)] == released


@pytest.mark.parametrize(
    ("keywords", "settings"), [(GenerateKeywords, DataSettings), (TrainKeywords, TrainSettings)]
)
def test_the_typed_keywords_are_the_settings(keywords, settings):
    def members(kind):
        return typing.get_args(kind) or (kind,)

    hints, fields = typing.get_type_hints(keywords), dataclasses.fields(settings)
    assert hints.keys() == {field.name for field in fields} and not keywords.__required_keys__
    for field in fields:
        declared, typed = members(field.type), members(hints[field.name])
        assert (type(None) in typed) == (type(None) in declared), field.name
        assert (bool in typed) == (bool in declared), field.name
        accepted = (*typed, int) if float in typed else typed  # as a type checker reads `float`
        assert all(issubclass(kind, accepted) for kind in declared), field.name
        assert (str in typed) == issubclass(declared[0], str | Path), field.name


def test_generate_takes_the_loose_values_that_its_types_allow(tmp_path):
    data = api.generate("prop", tmp_path / "d", count=1e2, aps=3, size=12, labels="shortest")
    assert sum(data.counts.values()) == 100


def test_results_have_the_keys_that_their_types_declare():
    result = api.solve(["safe: G !fault", "test: F fault"])
    report = api.verify({"formula": "G a", "answer": "a; cycle{!a}"})
    results, reports = typing.get_type_hints(api.Result), typing.get_type_hints(api.Report)
    for value, kind in [
        (result.record, results["record"]),
        (result.clash[0], *typing.get_args(results["clash"])),
        (report.failures[0], *typing.get_args(reports["failures"])),
    ]:
        assert type(value) is dict
        assert kind.__required_keys__ <= value.keys() <= kind.__annotations__.keys()


def test_the_api_raises_one_kind_of_error_and_reads_files():
    assert api.solve(ROOT / "examples" / "pigeons.cnf").status == "unsat"
    assert [r.name for r in api.solve_each(ROOT / "examples" / "lift.csv")][:2] == ["R1", "R2"]
    assert parse_formula(api.solve("a U b U c", syntax="spin").formula) == parse_formula(
        "(a U b) U c"
    )
    for call, message in [
        (lambda: api.solve("a &"), "column 4"),
        (lambda: api.solve(["a", "AG a"]), "CTL"),
        (lambda: api.solve("a", syntax="latex"), "syntax must be one of"),
        (lambda: api.verify("absent.jsonl"), "cannot read"),
        (lambda: api.generate("ltl", "unused", cuont=3), "did you mean 'count'"),
    ]:
        with pytest.raises(api.LtlkitError, match=message):
            call()


def test_a_small_question_loads_no_heavy_library(python):
    script = """
import sys, ltlkit
assert ltlkit.solve("G(a -> F b) & a").verified
print(sorted({"torch", "numpy", "spot", "pysat"} & set(sys.modules)))
"""
    assert python(script) == "[]"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.solve(None), "formula must be a string, a list of .*, not None"),
        (lambda: api.solve(b"a"), "a formula must be a string, not bytes b'a'"),
        (lambda: api.solve_each(["a", 3]), "a formula must be a string, not int 3"),
        (lambda: api.solve("a", timeout="5"), "timeout must be a number of seconds, not str '5'"),
        (lambda: api.solve("a", valid="no"), "valid must be True or False"),
        (lambda: api.solve_each(["a"], engine=None), "engine must be a string"),
        (lambda: api.solve("a", model=3), "model must be a path"),
        (lambda: api.solve("a", beam=[2]), "beam must be a whole number"),
        (lambda: api.verify(3), "predictions must be a path, a result"),
        (lambda: api.verify(["G a"]), "a prediction must be a Result.* this str is not"),
        (lambda: api.verify({"formula": "a", "answer": {"a"}}), "set is not JSON serializable"),
        (lambda: api.verify("f.txt", ["1"]), "answers must be a path"),
        (lambda: api.generate("ltl", None), "out must be a path"),
        (lambda: api.generate("ltl", "unused", workers=2.5), "workers must be a whole number"),
        (lambda: api.train(["d"], "unused"), "source must be a path or a Dataset"),
        (lambda: api.train("d", "unused", overwrite="no"), "overwrite must be True or False"),
        (lambda: api.AdaCos("10"), "classes must be a number"),
        (lambda: api.DualPartEmbedding(5, 3, 16.0, 4), "width must be a whole number"),
    ],
)
def test_a_wrong_type_is_named_and_is_still_a_type_error(call, message):
    with pytest.raises(api.LtlkitError, match=message) as caught:
        call()
    assert isinstance(caught.value, TypeError)


def test_types_that_stand_in_for_the_declared_ones_pass():
    formulas = np.array(["a | !a"])
    result = api.solve(formulas, valid=np.True_, timeout=np.float32(5), engine="classical")
    assert result.verdict == "valid"
    assert api.solve((text for text in ["a"]), valid=0, engine="classical").verdict == "sat"
