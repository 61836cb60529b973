from random import Random

import numpy as np

from data_gen.compiled.text import encode_nodes
from ltlkit.models.looped.compiled.unrolling import (
    AND,
    ROOT,
    VARIABLE,
    XOR,
    evaluate,
    next_depths,
    unroll,
)
from solvers.compiled.rows import NAME, Rows
from solvers.logic.operators import Op
from solvers.syntax.infix import parse_formula
from tests.oracles import holds, random_formula


def rows_of(formulas):
    return Rows.of([encode_nodes(formula.nodes) for formula in formulas])


def test_a_circuit_is_true_just_if_its_formula_holds_on_the_lasso():
    rng = Random(0)
    formulas = [random_formula(rng, rng.randint(1, 14)) for _ in range(1500)]
    prefixes = np.array([rng.randint(0, 3) for _ in formulas])
    loops = np.array([rng.randint(1, 4) for _ in formulas])
    words = np.random.default_rng(0).random((len(formulas), 7, 3)) < 0.5
    circuits = unroll(rows_of(formulas), prefixes, loops)
    values = words[circuits.owners, circuits.steps, np.maximum(circuits.names - NAME, 0)]
    expected = [
        holds(formula, [dict(zip("abc", step, strict=True)) for step in word[:length]], prefix)
        for formula, word, prefix, length in zip(
            formulas, words.tolist(), prefixes, prefixes + loops, strict=True
        )
    ]
    assert evaluate(circuits, values)[circuits.roots].tolist() == expected
    assert 500 < sum(expected) < 1000
    parents = np.repeat(np.arange(len(values)), np.diff(circuits.operand_bounds))
    assert (circuits.levels[parents] > circuits.levels[circuits.operands >> 1]).all()


def test_unrolling_simplifies_nothing():
    circuits = unroll(
        rows_of([parse_formula("a & !a & 0 & (b xor b)")]), np.array([0]), np.array([1])
    )
    assert sorted(circuits.kinds) == [VARIABLE, VARIABLE, AND, XOR, ROOT]
    assert np.diff(circuits.operand_bounds)[-1] == 4


def test_next_depths_agree_with_a_fold():
    rng = Random(1)
    formulas = [random_formula(rng, rng.randint(1, 30)) for _ in range(200)]
    expected = [
        formula.fold(lambda name: 0, lambda op, *depths: max(depths, default=0) + (op == Op.NEXT))
        for formula in formulas
    ]
    assert next_depths(rows_of(formulas)).tolist() == expected
