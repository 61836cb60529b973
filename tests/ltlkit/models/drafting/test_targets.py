"""The skeleton, the sheets and the three-valued evaluation, against the textbook semantics."""

from random import Random

import numpy as np

from ltlkit.models.drafting.compiled.targets import NO_TARGET, targets_for, thinned
from ltlkit.models.drafting.random_parts import crowded_parts, wide_parts
from ltlkit.models.drafting.sheets import FALSE, OPEN, TRUE, Sheet
from ltlkit.models.drafting.skeleton import Skeleton
from ltlkit.models.lassos import Lasso
from solvers.logic.formula import conjunction
from solvers.syntax import polish
from tests.oracles import holds, random_formula


def sheet_of(formula, lasso):
    skeleton = Skeleton.of(formula)
    return Sheet(skeleton, lasso, wide_parts(skeleton.names))


def cases(count):
    rng, numbers = Random(0), np.random.default_rng(0)
    for _ in range(count):
        formula, steps = random_formula(rng, rng.randint(1, 16)), rng.randint(1, 5)
        sheet = sheet_of(formula, Lasso(steps, rng.randrange(steps)))
        yield formula, sheet, numbers.integers(TRUE, FALSE + 1, sheet.empty_draft().shape), numbers


def is_satisfied(formula, sheet, full):
    word = [dict(zip(sheet.skeleton.names, step == TRUE, strict=True)) for step in full.T]
    return holds(formula, word, sheet.lasso.loop_start)


def targets(sheet, draft, label):
    return targets_for(sheet, draft, label, np.full((draft.size, 3), 1 / 3, np.float32), 0)


def test_a_full_draft_gives_the_textbook_value_and_a_partial_one_never_contradicts_it():
    decided = 0
    for formula, sheet, full, numbers in cases(600):
        expected = TRUE if is_satisfied(formula, sheet, full) else FALSE
        assert targets(sheet, full, full)[0, sheet.goal] == expected
        partial = full * (numbers.random(full.shape) < 0.5)
        value = targets(sheet, partial, full)[0, sheet.goal]
        assert value in (OPEN, expected)
        decided += value != OPEN
    assert 200 < decided < 550


def test_the_next_draft_is_right_whenever_the_label_is_and_a_thinned_label_needs_every_literal():
    for formula, sheet, full, numbers in cases(300):
        if not is_satisfied(formula, sheet, full):
            continue
        proposed = targets(sheet, sheet.empty_draft(), full)[1, sheet.first_slot :]
        assert is_satisfied(
            formula, sheet, np.where(proposed, proposed, full.ravel()).reshape(full.shape)
        )
        label = thinned(sheet, full, numbers)
        assert targets(sheet, label, label)[0, sheet.goal] == TRUE
        for place in np.argwhere(label):
            fewer = label.copy()
            fewer[tuple(place)] = OPEN
            assert targets(sheet, fewer, label)[0, sheet.goal] == OPEN


def test_there_is_no_next_draft_for_a_formula_that_nothing_satisfies():
    sheet = sheet_of(polish.parse_formula("&GaF!a"), Lasso(2, 0))
    assert (targets(sheet, sheet.empty_draft(), np.array([[TRUE, FALSE]]))[1] == NO_TARGET).all()


def test_a_chain_is_balanced_but_never_across_a_negation_or_a_next():
    assert Skeleton.of(conjunction((f"p{n}", True) for n in range(1024))).depth == 10
    assert Skeleton.of(polish.parse_formula("&a&b&cd")).depth == 2
    assert Skeleton.of(polish.parse_formula("&a!&bX&cd")).depth == 3


def test_training_crowds_names_together_and_answering_keeps_a_hundred_apart():
    def closest(parts):
        return np.triu(parts @ parts.T, 1).max()

    rng = np.random.default_rng(0)
    assert 0.3 < max(closest(crowded_parts(5, 12, rng)) for _ in range(20)) <= 0.4
    assert closest(crowded_parts(100, 12, rng)) <= 0.4
    assert closest(wide_parts([f"p{n}" for n in range(100)])) < 0.2
