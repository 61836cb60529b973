from itertools import product
from random import Random

import numpy as np
import pytest
import torch

from data_gen.compiled.text import encode_nodes
from ltlkit.models.looped.compiled.gradients import relaxed_gradients, sampled_gradients
from ltlkit.models.looped.compiled.unrolling import VARIABLE, XOR, evaluate, unroll
from solvers.compiled.rows import Rows
from tests.oracles import FUTURE, PROPOSITIONAL, random_formula


def circuit(formula, prefix=0, loop=1):
    return unroll(Rows.of([encode_nodes(formula.nodes)]), np.array([prefix]), np.array([loop]))


def slow_relaxed_loss(circuits, logits, weights):
    chances = []
    for cell, kind in enumerate(circuits.kinds):
        literals = circuits.operands[slice(*circuits.operand_bounds[cell : cell + 2])]
        operands = [1 - chances[x >> 1] if x & 1 else chances[x >> 1] for x in literals]
        if kind == VARIABLE:
            chances.append(logits[cell].sigmoid())
        elif kind == XOR:
            chances.append(sum(operands) - 2 * operands[0] * operands[1])
        else:
            chances.append(torch.stack([logits.new_ones(()), *operands]).prod())
    return -sum(weights[x >> 1] * p.log() for x, p in zip(literals, operands, strict=True))


def test_relaxed_slopes_are_those_of_autograd():
    rng, generator, compared = Random(0), np.random.default_rng(0), 0
    for _ in range(200):
        circuits = circuit(random_formula(rng, rng.randint(2, 14), FUTURE), 1, 2)
        logits, weights = generator.normal(size=(2, len(circuits.kinds)))
        slopes = relaxed_gradients(circuits, logits, weights)
        assert np.isfinite(slopes).all()
        tensor = torch.tensor(logits, requires_grad=True)
        loss = slow_relaxed_loss(circuits, tensor, weights)
        if loss.requires_grad and loss.isfinite():
            assert slopes == pytest.approx(torch.autograd.grad(loss, tensor)[0].numpy(), abs=1e-6)
            compared += 1
    assert compared > 100


def test_sampled_slopes_lead_to_the_mean_of_the_right_answers():
    rng, outcomes = Random(1), set()
    for _ in range(60):
        circuits = circuit(random_formula(rng, rng.randint(3, 12), PROPOSITIONAL))
        variables = np.flatnonzero(circuits.kinds == VARIABLE)
        chances = np.array([rng.choice([0.25, 0.5, 0.625]) for _ in circuits.kinds])
        total, mean = 0.0, np.zeros(len(variables))
        for row in product([False, True], repeat=len(variables)):
            values = np.zeros(len(chances), bool)
            values[variables] = row
            if evaluate(circuits, values)[-1]:
                weight = np.where(values, chances, 1 - chances)[variables].prod()
                total, mean = total + weight, mean + weight * np.array(row)
        logits = np.log(chances / (1 - chances))
        slopes, found = zip(
            *(sampled_gradients(circuits, logits, s) for s in range(40)), strict=True
        )
        outcomes.add(total > 0)
        assert np.all(found) == np.any(found) == (total > 0)
        expected = chances[variables] - mean / total if total else 0 * mean
        assert np.mean(slopes, axis=0)[variables] == pytest.approx(expected, abs=0.04)
    assert outcomes == {False, True}
