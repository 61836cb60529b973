import json

import pytest

from ltlkit import verify_log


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


def scoped(kind, text, mode="m", **more):
    scope = {"scope": {"type": kind}, "scope_mode": mode}
    return requirement(text, f"(G {text})", f"(LAST V {text})", **scope, **more)


@pytest.mark.parametrize(
    ("kind", "modes"),
    [
        ("in", "0011"),
        ("notin", "1100"),
        ("onlyIn", "1100"),
        ("after", "0100"),
        ("onlyBefore", "0011"),
    ],
)
def test_a_duration_stops_at_the_start_of_its_scope(tmp_path, kind, modes):
    """Each scope starts at the third row. `q` holds only before it, and `p` holds throughout."""
    calls = {
        "occurred(2,q)": (False, False),
        "occurred(1,2,q)": (False, False),
        "occurred(1,2,p)": (False, True),
        "persisted(0,p)": (True, True),
        "persisted(1,p)": (False, True),
        "persisted(1,2,p)": (False, False),
        "occurred(1,persisted(1,p))": (False, True),
    }
    expected = {}
    for call, truths in calls.items():
        expected |= {f"((n = {n}) -> {call})": x for n, x in zip((2, 3), truths, strict=True)}
    (tmp_path / "e.json").write_text(json.dumps([scoped(kind, text) for text in expected]))
    rows = (f"{n},{m},1,{int(n < 2)}" for n, m in enumerate(modes))
    (tmp_path / "run.csv").write_text("\n".join(["n,m,p,q", *rows]))
    found = verify_log(tmp_path / "e.json", tmp_path / "run.csv")
    assert {x.name: x.verdict == "satisfied" for x in found} == expected


def test_a_duration_in_the_scopes_own_condition_stops_nowhere(verdicts):
    text, mode = "(p & (X p) & (X (! persisted(1,p))))", "persisted(1, p)"
    found = verdicts(
        [scoped("in", text, mode), scoped("in", f"({text})", mode, post_condition=mode)]
    )
    assert found[text] == "unsat" and "the same duration in the scope" in found[f"({text})"]
