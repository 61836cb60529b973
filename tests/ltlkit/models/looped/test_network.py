from random import Random

import numpy as np
import pytest
import torch

from data_gen.symbols import SYMBOLS
from ltlkit.config.settings import LoopedSettings
from ltlkit.models.looped.answering import rows_of
from ltlkit.models.looped.compiled.unrolling import VARIABLE, unroll
from ltlkit.models.looped.layout import Layout
from ltlkit.models.looped.network import LoopedNetwork
from ltlkit.models.looped.parameters import initial_memory, stored_shapes, tie_positions
from tests.oracles import random_formula


def formulas(count, size=16):
    rng = Random(0)
    return [random_formula(rng, rng.randint(1, size), names="abcd") for _ in range(count)]


def untrained(revision, width=8):
    """What is tested holds for any weights."""
    torch.manual_seed(0)
    network = LoopedNetwork(settings := LoopedSettings("looped", width, 24, revision))
    for layer in network.children():
        torch.nn.init.normal_(layer.readout, std=0.5)
    return network, settings


def start(formulas, settings):
    circuits = unroll(rows_of(formulas), np.full(len(formulas), 1), np.full(len(formulas), 2))
    layout = Layout.of(circuits)
    positions = tie_positions(circuits, np.zeros(len(formulas), np.int64))[layout.order]
    return circuits, layout, initial_memory(settings, len(positions)), positions


@pytest.mark.parametrize(("revision", "width"), [(1, 8), (2, 8), (2, 20)])
def test_the_kernels_agree_with_the_tensor_operations_and_their_gradients(revision, width):
    network, settings = untrained(revision, width)
    _, layout, memory, positions = start(formulas(40), settings)
    assert len(layout.blocks) > len(layout.groups)
    results = []
    for run in (network, network.tensor_iterations):
        halfway, _ = run(layout, memory, positions, 1)
        _, logits = run(layout, halfway, positions + 1, 2)
        direction = torch.linspace(-1, 1, logits.numel()).view_as(logits)
        results.append((logits, *torch.autograd.grad(logits, network.parameters(), direction)))
    assert all(tensor.abs().max() > 0.1 for tensor in results[1][:5])
    torch.testing.assert_close(*results, rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize("revision", [1, 2])
def test_the_shapes_that_are_checked_without_torch_are_the_networks(revision):
    network, settings = untrained(revision)
    stored = network.stored(network.state_dict())
    assert {name: tensor.shape for name, tensor in stored.items()} == stored_shapes(settings)


@pytest.mark.parametrize("revision", [1, 2])
def test_renaming_moves_the_variables_and_changes_none_of_their_logits(revision):
    network, settings = untrained(revision)

    def logits(formulas):
        circuits, layout, *rest = start(formulas, settings)
        choices = network(layout, *rest, 5)[1][-1].detach().numpy()[layout.rank]
        variables = np.flatnonzero(circuits.kinds == VARIABLE)
        columns = (circuits.owners, circuits.places, circuits.steps)
        keys = zip(*(column[variables].tolist() for column in columns), strict=True)
        return dict(zip(keys, choices[variables].tolist(), strict=True))

    rng, originals = Random(1), formulas(40)
    renamed = [f.renamed(dict(zip("abcd", rng.sample(SYMBOLS, 4), strict=True))) for f in originals]
    before, after = logits(originals), logits(renamed)
    assert list(before) != list(after)  # no canonical order: the network really got other inputs
    assert after == before and np.std(list(before.values())) > 0.1
