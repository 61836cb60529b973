import json
from pprint import pformat
from random import Random

import pytest

from solvers.logic.operators import Op
from solvers.specs.nested_tuples import OPERATORS, parse_formula
from tests.oracles import random_formula
from tests.verdicts import printed, read

TASKS = [
    ("until", ("not", "pit"), ("and", "gem", ("until", "True", "way out"))),
    ("always", ("or", "a", ("next", "b"), "False")),
]
MEANT = ['!pit U (gem & (1 U "way out"))', "G(a | X b | 0)"]


def test_any_formula_reads_back_from_its_tuples():
    rng, words = Random(48), {op: word for word, op in OPERATORS.items()}

    def nested(op, *operands):
        return (words[op], *operands) if operands else str(op is Op.TRUE)

    for _ in range(200):
        formula = random_formula(rng, rng.randint(1, 20))
        assert parse_formula(repr(formula.fold(str, nested))) == formula


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.txt", "\n".join(map(repr, TASKS))),
        ("f.txt", "# Tasks\n" + "\n\n".join(pformat(task, width=20) for task in TASKS)),
        ("f.txt", f"first: {TASKS[0]}  # it's hard\nsecond = {TASKS[1]};"),
        ("f.txt", f"tasks = {TASKS}"),
        ("f.json", json.dumps(TASKS, indent=2)),
        ("f.json", json.dumps({"first": TASKS[0], "second": TASKS[1]})),
        ("f.jsonl", "\n".join(map(json.dumps, TASKS))),
        ("f.jsonl", "\n".join(json.dumps({"id": 1, "goal": task}) for task in TASKS)),
        ("f.jsonl", "\n".join(json.dumps({"id": 1, "goal": repr(task)}) for task in TASKS)),
        ("f.csv", "id,goal\n" + "\n".join(f'1,"{task}"' for task in TASKS)),
    ],
    ids=range(10),
)
def test_tuples_are_found_however_python_saved_them(name, text):
    file = read(text, name)
    assert (file.logic, printed(file)) == ("ltl", MEANT)


def test_a_formula_may_be_a_lone_name_or_nest_deeply():
    deep = "('next', " * 5000 + "'a'" + ")" * 5000
    assert printed(read(f"'True'\n'gem'\n{deep}")) == ["1", "gem", "X " * 5000 + "a"]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("('not', 'a', 'b')", "column 1: 'not' takes one operand, not 2"),
        ("('not', ('soon', 'a'))", "column 9: 'soon' is not an operator"),
        ("('not', a)", "column 9: expected a tuple, or a name in quotes"),
        ("('and', 'a', ('not', 'b')", "column 1: this '(' is never closed"),
    ],
)
def test_a_bad_tuple_is_placed_and_spoils_only_itself(line, error):
    first, bad, last = printed(read(f"{TASKS[0]}\n{line}\n{TASKS[1]}"))
    assert [first, last] == MEANT and bad.startswith(f"f.txt, line 2, {error}")


def test_solve_takes_tuples_as_arguments(ltlkit):
    formulas = (
        "-f",
        "('and', ('eventually', 'a'), ('always', ('not', 'a')))",
        "-f",
        repr(TASKS[0]),
    )
    result = ltlkit("solve", *formulas, "--engine", "classical", "--json")
    assert [record["status"] for record in result.records] == ["unsat", "sat"]
