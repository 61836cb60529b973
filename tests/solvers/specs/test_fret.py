import json

import pytest


def requirement(name, infinite, finite="TRUE", past="TRUE", **more):
    forms = {"ftInfAUExpanded": infinite, "ftExpanded": finite, "ptExpanded": past}
    semantics = {"component_name": "pump", **{k: x for k, x in forms.items() if x}, **more}
    return {"reqid": name, "project": "tank", "fulltext": "The pump shall", "semantics": semantics}


def variable(name, kind, assignment=""):
    owner = {"project": "tank", "component_name": "pump"}
    return {**owner, "variable_name": name, "dataType": kind, "assignment": assignment}


@pytest.fixture
def verdicts(ltlkit, tmp_path):
    def solved(requirements, *flags, variables=None):
        export = (
            {"requirements": requirements, "variables": variables} if variables else requirements
        )
        (tmp_path / "export.json").write_text(json.dumps(export, indent=1))
        records = ltlkit("solve", "export.json", "--json", *flags).records
        return {x["name"]: x.get("message", x["status"]) for x in records}

    return solved


def test_the_logic_chooses_the_form(verdicts):
    endless = [requirement("R1", "(G (X on))", "(LAST V (X on))", "(H (Y on))")]
    assert verdicts(endless) == {"R1": "sat"}
    assert verdicts(endless, "--logic", "ltlf") == {"R1": "unsat"}
    at_the_end = [requirement("R1", "FALSE", "FALSE", "(Y on)")]
    assert verdicts(at_the_end, "--column", "ptExpanded") == {"R1": "sat"}


def test_the_functions_of_fret_have_their_meaning(verdicts):
    texts = {
        "pre": "(on & (X (! preBool(FALSE,on))))",
        "start": "(X FTP)",
        "persisted": "(X persisted(2,on))",
        "occurred": "(on & (X (! occurred(1,on))))",
    }
    found = verdicts([requirement(*item) for item in texts.items()])
    assert found == dict.fromkeys(texts, "unsat")


def test_variables_have_their_types_and_constants(verdicts):
    variables = [
        variable("n", "integer"),
        variable("x", ["double"]),
        variable("top", "double", "2.0"),
    ]
    texts = {
        "whole": "((n > 1) & (n < 2))",
        "real": "((x > 1) & (x < 2))",
        "top": "((x > top) & (x < 1))",
    }
    found = verdicts([requirement(*item) for item in texts.items()], variables=variables)
    assert found == {"whole": "unsat", "real": "sat", "top": "unsat"}


def test_the_formulas_of_an_early_version_are_read(verdicts):
    text = "(LAST V <b><i>(mag ( x ) < r & ! ( mag ( x ) < r ))</i></b>)"
    assert verdicts([requirement("old", None, text)], "--logic", "ltlf") == {"old": "unsat"}


def test_a_requirement_that_cannot_be_read_names_the_feature(verdicts):
    found = verdicts(
        [
            requirement("old", None, "(LAST V <b><i>on</i></b>)"),
            requirement("blank", None, None, None),
            requirement("chance", "(G on)", probability="bound"),
            requirement("occurrence", "(G prevOcc(on,off))"),
            requirement("good", "(G on)"),
        ]
    )
    causes = ["--logic ltlf reads", "made no formula", "probabilistic", "prevOcc", "sat"]
    assert all(cause in said for cause, said in zip(causes, found.values(), strict=True))
