"""The model on packed tokens, with torch's attention and with the CPU's, against its twin."""

import pytest
import torch

from data_gen.datasets.folder import Sample
from ltlkit.models.transformer import kernels
from ltlkit.models.transformer.batches import Batches
from ltlkit.models.transformer.packing import Packing
from ltlkit.models.transformer.vocabulary import Vocabulary
from tests.ltlkit.models.transformer.padded_twin import (
    PAPER,
    assert_as_padded,
    first_batch,
    noisy_network,
)

CASES = [
    ("ltl", 200, {}),
    ("ltl", 1, {"copy_head": True}),
    ("ltl", 30, {"copy_head": True, "embedding": "plain", "tie": False}),
    ("ltl", 30, PAPER),
    ("ltl", 30, {"draw_per_sample": True, "loss": "adacos"}),
    ("prop", 30, {"embedding": "lexinvariant", "random_share": "0.5"}),
    ("prop", 30, PAPER | {"width": 66, "heads": 3}),
    ("prop", 30, {"tree_context": False, "width": 144, "heads": 3, "feed_forward": 272}),
    ("copy", 30, {}),
    ("copy", 30, {"neighbour_heads": True, "draw_per_sample": True}),
]


@pytest.mark.parametrize("spare", [0, 5, 300])
def test_packing_keeps_every_token_and_gives_each_slot_a_sequence(spare):
    is_token = torch.arange(7) < torch.tensor([[3], [7], [1]])
    ids, packing = torch.arange(21).view(3, 7), Packing.of(is_token, 11 + spare)
    packed = packing.pack(ids)
    assert torch.equal(packed[~packing.is_spare], ids[is_token]) and len(packed) == 11 + spare
    assert torch.equal(packing.unpack(packed)[is_token], ids[is_token])
    assert packing.positions[:11].tolist() == [0, 1, 2, *range(7), 0]
    starts = packing.starts.tolist()
    assert starts[:4] == [0, 3, 10, 11] and starts[-1] == 11 + spare and starts == sorted(starts)
    assert packing.starts.diff().max() == 7


@pytest.mark.parametrize("spare", [0, 37])
@pytest.mark.parametrize(("name", "count", "given"), CASES)
def test_packed_tokens_give_the_loss_and_gradients_of_padded_ones(
    datasets, name, count, given, spare
):
    assert_as_padded(noisy_network(name, **given), first_batch(datasets, name, count), spare)


@pytest.mark.parametrize(("name", "count", "given"), CASES)
def test_the_cpu_kernel_gives_them_too(datasets, three_threads, monkeypatch, name, count, given):
    kernels.use_kernels(network := noisy_network(name, **given))
    monkeypatch.setattr(kernels, "padded_attention", None)
    assert_as_padded(network, first_batch(datasets, name, count))


def test_an_epoch_of_random_batches_has_every_sample_in_batches_of_one_size():
    batches = Batches([Sample("a" * n, "a") for n in range(1, 11)], Vocabulary(()), 4, seed=0)
    epoch = [(batches.get(step).source > 0).sum(1).tolist() for step in range(3)]
    assert [len(set(lengths)) for lengths in epoch] == [4, 4, 4]
    assert set().union(*epoch) == set(range(1, 11))


def test_nearly_all_random_batches_fit_a_capacity_that_wastes_little():
    samples = [Sample("a" * (1 + n % 35), "a" * (1 + n % 23)) for n in range(20_000)]
    batches = Batches(samples, Vocabulary(()), 500, seed=0)
    capacity, epochs = batches.capacity(), [batches.get(step) for step in range(200)]
    assert all(map(capacity.holds, epochs))
    assert capacity.slots[0] < 1.12 * 500 * 18 and capacity.slots[1] < 1.12 * 500 * 13
    assert all(batch.source.shape[1] == 35 for batch in epochs)  # so lengths are mixed
    assert not capacity._replace(slots=(8000, 10**6)).holds(epochs[0])
    assert not capacity._replace(lengths=(35, 24)).holds(epochs[0])
