import json

import pytest

from tests.verdicts import printed, read

ODD = "Sign, seal (owner's);file"
MEANT = ['"Open case"', f'!Close W "{ODD}"']
TABLE = f"""\
'Constraint';'Template';'Activation';'Target';'Confidence';'Marked for exclusion'
'Init(Open case)';'Init';'';'Open case';1.000;FALSE
'Precedence({ODD}, Close)';'Precedence';'Close';'{ODD}';0.900;FALSE
"""


def exported(*constraints):
    records = [{"template": x, "parameters": rest, "support": 1.0} for x, *rest in constraints]
    return json.dumps({"name": "Cases", "tasks": ["Close"], "constraints": records}, indent=1)


@pytest.mark.parametrize(
    "text",
    [
        exported(("init", ["Open case"]), ("Precedence", [ODD], ["Close"])),
        TABLE,
        TABLE.replace(";'Close';", ";'[Close]';").replace(f"'{ODD}';0", f"'[{ODD}]';0"),
        f'Template,Activation,Target\nInit,Open case,\nPrecedence,Close,"{ODD}"',
        f"Mined on Monday\n\n{TABLE}\n;;;;;\n",
    ],
    ids=["json", "csv", "listed activities", "no column of constraints", "title"],
)
@pytest.mark.parametrize("column", [None, "Template"])
def test_an_export_has_its_activities_in_the_order_of_the_template(text, column):
    file = read(text, column=column)
    assert (file.logic, printed(file)) == ("ltlf", MEANT)


def test_rows_that_the_miner_has_dropped_are_no_part_of_the_model(ltlkit, tmp_path):
    row = "'Absence(Open case)';'Absence';'';'Open case';0.100;"
    for mark, status in (("TRUE", "sat"), ("FALSE", "unsat")):
        (tmp_path / "m.csv").write_text(TABLE + row + mark)
        result = ltlkit("solve", "m.csv", "--all", "--json")
        assert result.records[0]["status"] == status
        assert ("line 4 is skipped" in result.err) == (mark == "TRUE")


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        (("Response", ["a"], ["b", "c"]), "branched"),
        (("Response", ["a"]), "takes two activities"),
        (("Respond", ["a"], ["b"]), "not a template"),
        (("Init", [7]), "expected a constraint such as"),
    ],
)
def test_a_bad_record_is_named_and_spoils_only_itself(constraint, cause):
    error, other = printed(read(exported(constraint, ("Init", ["a"])), "m.json"))
    assert error.startswith("m.json, line 7") and cause in error and other == "a"


def test_a_table_of_formulas_that_names_their_templates_is_no_export():
    assert printed(read("template,constraint\nAbsence,G !a", "t.csv")) == ["G !a"]
    assert printed(read("template,activation,target,ltl\nInit,,a,a & X b", "t.csv")) == ["a & X b"]
