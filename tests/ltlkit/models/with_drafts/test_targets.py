"""The skeleton and the compiled targets, against a slow evaluation of the formula as written."""

from itertools import product
from random import Random

import numpy as np
import pytest
import torch

from data_gen.tasks import TASKS
from ltlkit.models.transformer.batches import pad
from ltlkit.models.with_drafts.compiled import targets
from ltlkit.models.with_drafts.drafts import FALSE, OPEN, TRUE, DraftVocabulary
from ltlkit.models.with_drafts.skeleton import SkeletonPositions
from solvers.logic.operators import Op
from solvers.syntax import polish
from tests.oracles import holds, random_formula

VOCABULARY = DraftVocabulary(TASKS["ltl"].tokens)
NUMBERS = {TRUE: 1, OPEN: 0, FALSE: -1}


def skeleton_of(texts, steps):
    positions = SkeletonPositions(VOCABULARY.ordinary_tokens, 4, 1, 2, steps)
    return positions, positions.skeleton(pad([VOCABULARY.encode(text) for text in texts]))


def targets_of(text, draft, label=None, proposal=(1 / 3, 1 / 3, 1 / 3), steps=1, seed=0):
    """`draft` and `label` map propositions to their value at each step."""
    positions, skeleton = skeleton_of([text], steps)
    ids = skeleton.ids[0].tolist()
    names = ["abc"[i - VOCABULARY.ordinary] if i >= VOCABULARY.ordinary else None for i in ids]
    first = [names.index(name) if name else -1 for name in names]
    operators = [
        targets.PROPOSITION if i >= VOCABULARY.ordinary else int(positions.operators[i])
        for i in ids
    ]

    def by_node(values):
        blank = [OPEN] * steps
        return [values.get(name, blank) if first[i] == i else blank for i, name in enumerate(names)]

    fields = ([0, len(ids)], operators, skeleton.negated[0].tolist(), skeleton.delay[0].tolist())
    arrays = map(np.array, (*fields, first, by_node(draft), by_node(label or {})))
    chances = np.tile(np.float32(proposal), (len(ids), steps, 1))
    return targets.targets_for(targets.Nodes(*arrays, chances), seed)


def kleene(formula, draft, steps):
    """Return 1, 0 or -1 at each step, where the last step repeats for ever."""

    def until(a, b, i):
        return max(min([b[j], *a[i:j]]) for j in range(i, steps))

    def strong_release(a, b, i):
        return max(min([a[j], *b[i : j + 1]]) for j in range(i, steps))

    meanings = {
        Op.TRUE: lambda i: 1,
        Op.FALSE: lambda i: -1,
        Op.NOT: lambda a, i: -a[i],
        Op.AND: lambda a, b, i: min(a[i], b[i]),
        Op.OR: lambda a, b, i: max(a[i], b[i]),
        Op.IMPLIES: lambda a, b, i: max(-a[i], b[i]),
        Op.EQUIV: lambda a, b, i: a[i] * b[i],
        Op.XOR: lambda a, b, i: -a[i] * b[i],
        Op.NEXT: lambda a, i: a[min(i + 1, steps - 1)],
        Op.EVENTUALLY: lambda a, i: max(a[i:]),
        Op.ALWAYS: lambda a, i: min(a[i:]),
        Op.UNTIL: until,
        Op.WEAK_UNTIL: lambda a, b, i: max(until(a, b, i), min(a[i:])),
        Op.STRONG_RELEASE: strong_release,
        Op.RELEASE: lambda a, b, i: max(strong_release(a, b, i), min(b[i:])),
    }
    return formula.fold(
        lambda name: [NUMBERS[value] for value in draft[name]],
        lambda op, *operands: [meanings[op](*operands, step) for step in range(steps)],
    )


def test_the_first_nodes_value_is_the_formulas():
    rng = Random(0)
    for case in range(400):
        formula, steps = random_formula(rng, rng.randint(1, 14)), rng.choice([1, 3, 8])
        values = [TRUE, FALSE] if case % 2 else [TRUE, FALSE, OPEN]
        draft = {name: rng.choices(values, k=steps) for name in "abc"}
        found = targets_of(polish.format_formula(formula), draft, steps=steps).value[0]
        assert [NUMBERS[value] for value in found] == kleene(formula, draft, steps)
        if case % 2:
            word = [{name: draft[name][i] == TRUE for name in draft} for i in range(steps)]
            assert (found[0] == TRUE) == holds(formula, word, steps - 1)


def test_a_skeleton_keeps_what_the_dropped_operators_meant():
    _, skeleton = skeleton_of(["!&X!aUXXb!c", "a"], steps=8)
    assert skeleton.ids.tolist() == [
        VOCABULARY.encode("&aUbc"),
        [*VOCABULARY.encode("a"), *[0] * 4],
    ]
    assert skeleton.negated[0].tolist() == [1, 0, 1, 1, 0]
    assert skeleton.delay[0].tolist() == [0, 1, 0, 2, 0]
    assert skeleton.nested[0].tolist() == [False, False, False, True, True]
    assert skeleton.depth.tolist() == [[0, 1, 1, 2, 2], [0] * 5]
    # From `U`: the steps up, the steps down, and whether the way is to or from the right.
    ways = [(1, 0, 1), (1, 1, 0), (0, 0, 0), (0, 1, 0), (0, 1, 1)]
    assert skeleton.relations[0, 2].tolist() == [
        10 * up + 2 * down + side for up, down, side in ways
    ]


def test_a_skeleton_does_not_show_which_leaves_are_the_same_proposition():
    positions, skeleton = skeleton_of(["&aU!aXa", "&aU!bXc"], steps=8)
    for field in (*skeleton[1:], positions(skeleton)):
        assert torch.equal(field[0], field[1])


def test_a_value_matters_if_the_formula_is_open_without_it():
    found = targets_of("&a|bc", {name: [TRUE] for name in "abc"})
    assert found.matters[:, 0].tolist() == [1, 1, 1, 0, 0]


def test_the_next_draft_is_the_weighted_mean_of_the_right_ones():
    formula, draft, chances = "&|abxor!ac", {"a": [TRUE], "b": [FALSE]}, (0.5, 0.3, 0.2)
    label, expected = {"a": [TRUE], "c": [TRUE]}, np.zeros((3, 3))
    for values in product([OPEN, TRUE, FALSE], repeat=3):
        sample = {name: [value] for name, value in zip("abc", values, strict=True)}
        if kleene(polish.parse_formula(formula), sample, 1) == [1]:
            literals, flips = 3 - values.count(OPEN), (values[0] == FALSE) + (values[1] == TRUE)
            chance = np.prod([chances[value] for value in values])
            chance += targets._LABEL * (values == (TRUE, OPEN, TRUE))
            length = (targets._PER_LITERAL * targets._PER_VALUE) ** literals
            expected[range(3), values] += chance * length * targets._PER_FLIP**flips
    found = [targets_of(formula, draft, label, chances, seed=seed).proposal for seed in range(200)]
    mean = np.mean(found, axis=0)[[2, 3, 6], 0]
    # A mean of 64 samples, normalised by their own weights, has a small bias.
    assert mean == pytest.approx(expected / expected[0].sum(), abs=0.06)


def test_the_label_is_the_target_where_no_sample_is_right():
    label = {"a": [TRUE, FALSE] * 4}
    found = targets_of("GxoraXa", {}, label, proposal=(1, 0, 0), steps=8)
    assert found.proposal[2].argmax(1).tolist() == label["a"]
