import pytest
import torch

from ltlkit.studies.navigation import caches
from ltlkit.studies.navigation.caches import TREE_ARCHITECTURES, Dialogue, PaddedBatch, PrefixTree
from tests.language_models import tiny_network

SHORT, LONG, OTHER = (4, 9, 5), (4, 9, 5, 7, 7, 8), (6, 9)
CALLS = [
    [Dialogue(LONG), Dialogue(SHORT), Dialogue(OTHER), Dialogue(SHORT)],
    [Dialogue(SHORT, (7,)), Dialogue(OTHER, (7,)), Dialogue(SHORT, (20,))],
    [Dialogue(SHORT, (20, 3)), Dialogue(OTHER, (7, 4))],
    [Dialogue((4, 9, 11, 12)), Dialogue((4,))],
    [Dialogue(LONG, (10, 11)), Dialogue(SHORT, (20, 3))],
]


def uncached_logits(network, prompt, reply):
    inputs = {"input_ids": torch.tensor([prompt + reply])}
    if network.config.is_encoder_decoder:
        inputs = {"input_ids": torch.tensor([prompt])}
        inputs["decoder_input_ids"] = torch.tensor([[0, *reply]])
    return network(**inputs).logits[0, -1]


@pytest.mark.parametrize(
    ("kind", "architecture", "settings"),
    [
        *((PrefixTree, name, {}) for name in TREE_ARCHITECTURES),
        (PaddedBatch, "gpt2", {}),
        (PaddedBatch, "t5", {}),
        (PaddedBatch, "mistral", {"sliding_window": 3}),
    ],
)
@torch.no_grad()
def test_the_logits_are_those_of_reading_each_text_afresh(kind, architecture, settings):
    network = tiny_network(architecture, **settings)
    cache = kind(network)
    for dialogues in CALLS:
        expected = torch.stack([uncached_logits(network, *each) for each in dialogues])
        torch.testing.assert_close(cache.logits(dialogues), expected, atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_the_tree_reads_a_shared_start_once():
    network, read = tiny_network("llama"), []
    network.get_input_embeddings().register_forward_pre_hook(lambda _, x: read.append(x[0].numel()))
    tree = PrefixTree(network)
    for dialogues in CALLS[:3]:
        tree.logits(dialogues)
    assert read == [len(LONG) + len(OTHER), 3, 2]


@torch.no_grad()
def test_a_tree_at_its_limits_splits_calls_and_starts_afresh(monkeypatch):
    monkeypatch.setattr(caches, "_TOKENS_AT_ONCE", 2)
    monkeypatch.setattr(caches, "_TREE_BYTES", 1)
    network = tiny_network("llama")
    tree = PrefixTree(network)
    first_root = tree._root
    for dialogues in CALLS:
        expected = torch.stack([uncached_logits(network, *each) for each in dialogues])
        torch.testing.assert_close(tree.logits(dialogues), expected, atol=1e-3, rtol=1e-3)
    assert tree._root is not first_root


def test_the_tree_is_not_used_with_a_sliding_window_or_an_encoder():
    windowed = tiny_network("qwen2", use_sliding_window=True, sliding_window=3)
    networks = (tiny_network("qwen2"), windowed, tiny_network("t5"))
    assert [PrefixTree.suits(network.config) for network in networks] == [True, False, False]
