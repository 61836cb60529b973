from random import Random

import numpy as np
import pytest
import torch

from data_gen.compiled.text import encode_nodes
from data_gen.symbols import SYMBOLS
from ltlkit.config.settings import LoopedSettings
from ltlkit.models.looped import inference
from ltlkit.models.looped.compiled.unrolling import VARIABLE, unroll
from ltlkit.models.looped.inference import LASSO_STAGES, search
from ltlkit.models.looped.message_passing import pass_messages
from ltlkit.models.looped.network import Graph, LoopedNetwork
from solvers.compiled.rows import Rows
from tests.oracles import random_formula

CPU = torch.device("cpu")


def formulas(count, size=16):
    rng = Random(0)
    return [random_formula(rng, rng.randint(1, size), names="abcd") for _ in range(count)]


def rows_of(formulas):
    return Rows.of([encode_nodes(formula.nodes) for formula in formulas])


def circuits_of(formulas):
    return unroll(rows_of(formulas), np.full(len(formulas), 1), np.full(len(formulas), 2))


@pytest.fixture
def network():
    """Untrained, since what is tested holds for any weights."""
    torch.manual_seed(0)
    network = LoopedNetwork(LoopedSettings(width=8, feed_forward=24))
    for layer in (network.up, network.down):
        torch.nn.init.normal_(layer.readout, std=0.5)
    return network


def slow_pass(circuits, local, aggregate, message, upwards):
    """Node by node, with autograd."""
    nodes = range(len(local))
    edges = [
        (node, literal >> 1, literal & 1) if upwards else (literal >> 1, node, literal & 1)
        for node in nodes
        for literal in circuits.operands[slice(*circuits.operand_bounds[node : node + 2])]
    ]
    features = {}
    for node in nodes if upwards else reversed(nodes):
        messages = [
            (features[sender] @ message).relu().view(2, -1)[sign]
            for receiver, sender, sign in edges
            if receiver == node
        ]
        received = sum(messages, local.new_zeros(len(aggregate))).log1p()
        features[node] = (local[node] + received @ aggregate).relu()
    return torch.stack([features[node] for node in nodes])


@pytest.mark.parametrize("upwards", [True, False])
def test_message_passing_and_its_gradients_agree_with_the_slow_ones(upwards):
    circuits = circuits_of(formulas(12))
    graph, count = Graph(circuits, CPU), len(circuits.kinds)
    order = graph.tensor(np.arange(count))
    torch.manual_seed(0)
    inputs = [
        torch.randn(shape).double().requires_grad_() for shape in ((count, 5), (3, 5), (5, 6))
    ]
    local, aggregate, message = inputs
    fast = pass_messages(graph.up if upwards else graph.down, local[order], aggregate, message)
    slow = slow_pass(circuits, *inputs, upwards)[order]
    torch.testing.assert_close(fast, slow)
    direction = torch.randn_like(fast)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, direction) for y in (fast, slow)))


def test_renaming_moves_the_variables_and_changes_none_of_their_logits(network):
    def logits(formulas):
        circuits = circuits_of(formulas)
        graph = Graph(circuits, CPU)
        memory = graph.tensor(network.initial_memory(len(circuits.kinds)))
        for clock in range(5):
            memory, _, choices = network(graph, memory, graph.positions(np.full(40, clock)))
        variables = np.flatnonzero(circuits.kinds == VARIABLE)
        columns = (circuits.owners, circuits.places, circuits.steps)
        keys = zip(*(column[variables].tolist() for column in columns), strict=True)
        return dict(zip(keys, graph.array(choices)[variables].tolist(), strict=True))

    rng, originals = Random(1), formulas(40)
    renamed = [f.renamed(dict(zip("abcd", rng.sample(SYMBOLS, 4), strict=True))) for f in originals]
    before, after = logits(originals), logits(renamed)
    assert list(before) != list(after)  # no canonical order: the network really got other inputs
    assert after == pytest.approx(before, abs=1e-5) and np.std(list(before.values())) > 0.1


def test_an_answer_does_not_depend_on_the_rest_of_the_batch(network, monkeypatch):
    def answers(formulas):
        found = search(network, rows_of(formulas), LASSO_STAGES[:2], iterations=400, beam=2)
        return [[(lasso.loop, lasso.names, lasso.values) for lasso in group] for group in found]

    monkeypatch.setattr(
        inference, "_HALTING_LOGIT", 0.0
    )  # so that some halt early, and others never
    monkeypatch.setattr(inference, "_BATCH_SIZE", 300)
    together = answers(formulas(30))
    assert together == [answers([formula])[0] for formula in formulas(30)]
    assert {group[0][0] for group in together} == {1, 2}
    assert any(first != second for first, second in together)
