import numpy as np

from ltlkit.models.looped.answering import rows_of
from ltlkit.models.looped.compiled.unrolling import VARIABLE, evaluate, unroll
from ltlkit.models.looped.corrections import Corrector
from solvers.syntax.infix import parse_formula
from tests.ltlkit.models.looped.test_network import formulas


def test_a_correction_is_a_right_answer_and_leaves_a_right_one_alone():
    circuits = unroll(rows_of(formulas(150)), np.full(150, 1), np.full(150, 2))
    logits = np.random.default_rng(0).standard_normal(len(circuits.kinds))
    parts = np.split(logits, circuits.bounds[1:-1])
    values = np.concatenate([Corrector(circuits, i).correct(own) for i, own in enumerate(parts)])
    before, after = evaluate(circuits, logits > 0), evaluate(circuits, values > 0)
    was_right, is_found = before[circuits.roots], values[circuits.roots] != 0
    assert (after[circuits.roots] == is_found).all() and 30 < was_right.sum() < is_found.sum() - 30
    assert (after == (values > 0))[is_found[circuits.owners]].all()
    assert (after == before)[was_right[circuits.owners]].all()


def test_the_least_sure_value_gives_way():
    circuits = unroll(rows_of([parse_formula("!(a & b & c)")]), np.array([0]), np.array([1]))
    corrector, is_variable = Corrector(circuits, 0), circuits.kinds == VARIABLE
    for sure, expected in (([3, 1, 2], [1, -1, 1]), ([1, 3, 2], [-1, 1, 1])):
        assert corrector.correct(np.array([*sure, 0, 0]))[is_variable].tolist() == expected
