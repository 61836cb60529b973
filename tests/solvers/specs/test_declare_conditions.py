from random import Random

import pytest

import ltlkit as api
from tests.verdicts import read

COLUMNS = ("amount", "limit", "org:group", "rush")
CELLS = (["1", "2.5", "4"], ["2", "3"], ["A", "sales and care", "7"], ["True", "false"])
CONDITIONS = {
    "": lambda e: True,
    "@.amount > 2": lambda e: float(e["amount"]) > 2,
    "@.amount=2.5": lambda e: e["amount"] == "2.5",
    "@.amount is not 4": lambda e: e["amount"] != "4",
    "@.amount in (1, 4)": lambda e: e["amount"] != "2.5",
    "2*@.amount-1 >= @.limit": lambda e: 2 * float(e["amount"]) - 1 >= float(e["limit"]),
    "@.org:group is A": lambda e: e["org:group"] == "A",
    "@.org:group != A": lambda e: e["org:group"] != "A",
    "@.org:group is 'sales and care'": lambda e: e["org:group"] == "sales and care",
    "@.org:group not in (A, 7)": lambda e: e["org:group"] == "sales and care",
    "(@.rush is TRUE) OR (@.amount < 2)": lambda e: e["rush"] == "True" or e["amount"] == "1",
    "@.rush = false and not @.limit <= 2": lambda e: e["rush"] == "false" and e["limit"] == "3",
}


def after(trace, first, second, window):
    """Tell for each event that is a `first` whether a `second` is among so many later events."""
    return [any(map(second, trace[i + 1 :][:window])) for i, e in enumerate(trace) if first(e)]


# Each takes a trace, and a function that makes the test for an activity in one of the two roles.
MEANINGS = {
    "Response[a, b] |{A} |{T} |": lambda w, x: all(after(w, x("a", "A"), x("b", "T"), None)),
    "Chain Response[a, b] |{A}|{T}|": lambda w, x: all(after(w, x("a", "A"), x("b", "T"), 1)),
    "Not Response[a, a] |{A} |{T}": lambda w, x: not any(after(w, x("a", "A"), x("a", "T"), None)),
    "Precedence[a, b] |{A} |{T} |": lambda w, x: all(
        after(w[::-1], x("b", "A"), x("a", "T"), None)
    ),
    "Not Chain Precedence[a, b] |{A} |{T} |": lambda w, x: (
        not any(after(w[::-1], x("b", "A"), x("a", "T"), 1))
    ),
    "Choice[a, b] |{A} | |": lambda w, x: any(x("a", "A")(e) or x("b", "A")(e) for e in w),
    "Existence2[a] |{A} |": lambda w, x: sum(map(x("a", "A"), w)) >= 2,
    "Init[a] |{A} |": lambda w, x: x("a", "A")(w[0]),
}


def test_conditions_select_the_events_of_a_log(tmp_path):
    rng, outcomes = Random(44), set()
    for _ in range(12):
        rows = [[rng.choice("abc"), *map(rng.choice, CELLS)] for _ in range(rng.randint(1, 7))]
        lines = [("activity", *COLUMNS), *rows]
        (tmp_path / "log.csv").write_text("\n".join(map(",".join, lines)))
        trace, texts, expected = [dict(zip(lines[0], row, strict=True)) for row in rows], [], []
        for shape, meaning in list(MEANINGS.items()) * 5:
            chosen = {role: rng.choice(list(CONDITIONS)) for role in "AT"}

            def test_for(activity, role, chosen=chosen):
                return lambda e: e["activity"] == activity and CONDITIONS[chosen[role]](e)

            texts.append(shape.format(**{x: text.replace("@", x) for x, text in chosen.items()}))
            expected.append("satisfied" if meaning(trace, test_for) else "violated")
        (tmp_path / "m.decl").write_text("\n".join(texts))
        findings = api.verify_log(tmp_path / "m.decl", tmp_path / "log.csv")
        assert list(zip(texts, (f.verdict for f in findings), strict=True)) == list(
            zip(texts, expected, strict=True)
        )
        outcomes.update(expected)
    assert len(outcomes) == 2


def test_an_event_without_the_attribute_fails_each_comparison_of_it(tmp_path):
    conditions = ["A.size > 1", "A.size <= 1", "A.tone is not red", "A.tone not in (red, blue)"]
    (tmp_path / "m.decl").write_text("".join(f"Absence[ship] |{x} |\n" for x in conditions))
    (tmp_path / "log.csv").write_text("activity,size,tone\npack,3,green\nship,,\n")
    findings = api.verify_log(tmp_path / "m.decl", tmp_path / "log.csv")
    assert [finding.verdict for finding in findings] == ["satisfied"] * 4


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Existence[a] |A.x > 5 |\nAbsence[a] |A.x > 3 |", "unsat"),
        ("Existence[a] |A.x > 3 |\nAbsence[a] |A.x > 5 |", "sat"),
        ("Existence[a] |A.x > 3 and A.x < 4 |", "sat"),
        ("Init[a] |A.tone is dark red\nInit[a] |A.tone is blue", "unsat"),
        ("Init[a] |A.tone is not red\nInit[a] |A.tone is not a", "sat"),
        ("Init[a]\nResponse[a, b] | |T.ok is true |\nAbsence[b] |A.ok is not false |", "unsat"),
        ("Init[b] |A.x = 1 |\nPrecedence[a, b] |A.x > 1 | |", "sat"),
        ("Init[b] |A.x = 2 |\nPrecedence[a, b] |A.x > 1 | |", "unsat"),
    ],
)
def test_conditions_take_part_in_a_verdict(ltlkit, tmp_path, text, status):
    (tmp_path / "model.txt").write_text(text)
    assert ltlkit("solve", "model.txt", "--all", "--json").records[0]["status"] == status


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Response[a, b] | |T.x > A.x |", "relates the activation to the target"),
        ("Response[a, b] | |T.x is A.x |", "relates the activation to the target"),
        ("Response[a, b] | |T.x > 1 and same owner |", "relates the activation to the target"),
        ("Response[a, b] |T.x > 1 | |", "put it after the second '|'"),
        ("Response[a, b] | |A.x > 1 |", "put it after the first '|'"),
        ("Succession[a, b] |A.x > 1 | |", "is ambiguous"),
        ("Init[a] | |T.x > 1 |", "has no place for the condition 'T.x > 1'"),
        ("Init[a] | |0,5,d", "condition on time"),
        ("Init[a] |x > 1 |", "cannot read 'x > 1'"),
        ("Init[a] |A.x > 1 U A.y > 1 |", "cannot read 'U A.y > 1'"),
        ("Init[a] |(A.x > 1 |", "never closed"),
        ("Init[a] |A.x |", "compares 'x' with nothing"),
    ],
)
def test_a_condition_that_is_no_test_of_one_event_is_refused_with_its_cause(line, cause):
    error = str(read(line, "m.decl").problems[0].formula)
    assert error.startswith("m.decl, line 1") and cause in error
