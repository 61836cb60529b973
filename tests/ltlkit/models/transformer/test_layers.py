import math
from itertools import product
from random import Random

import pytest
import torch

import ltlkit
from ltlkit import AdaCos, DualPartEmbedding
from ltlkit.config.settings import TrainSettings
from ltlkit.models.transformer.embedding import (
    PerSampleEmbedding,
    PlainEmbedding,
    draw_many,
    draw_vectors,
)
from ltlkit.models.transformer.layers import rotate, rotations, subtrees
from ltlkit.models.transformer.network import Transformer
from solvers.logic.operators import ARITY
from tests.oracles import random_formula

METHODS = ["normal", "neighbours", "hypercube"]


def test_the_public_api_is_what_all_says():
    assert all(callable(getattr(ltlkit, name)) for name in ltlkit.__all__)
    assert not hasattr(ltlkit, "Transformer")


@pytest.mark.parametrize("method", METHODS)
def test_symbols_share_the_learned_part_and_others_have_no_random_part(method):
    rows = DualPartEmbedding(3, 6, width=10, random_width=4, method=method).weight
    assert torch.allclose(rows.norm(dim=1), torch.ones(9))
    assert not rows[:3, 6:].any()
    assert torch.allclose(rows[3:, :6], rows[3, :6])
    assert torch.allclose(rows[3:, 6:].norm(dim=1), torch.full((6,), math.sqrt(0.5)))
    assert len(rows[3:, 6:].unique(dim=0)) == 6


def test_each_normalisation_can_be_switched_off():
    no_rows = DualPartEmbedding(1, 2, 10, 4, normalize_rows=False).weight
    assert torch.allclose(no_rows.norm(dim=1), torch.tensor([1, 2**0.5, 2**0.5]))
    neither = DualPartEmbedding(1, 2, 10, 4, normalize_parts=False, normalize_rows=False).weight
    assert neither[1:, 6:].abs().eq(1).all()


@pytest.mark.parametrize(
    ("method", "count", "values"), [("hypercube", 32, {-1, 1}), ("neighbours", 242, {-1, 0, 1})]
)
def test_a_discrete_set_can_be_used_up_but_not_exceeded(method, count, values):
    vectors = draw_vectors(method, count, 5, seed=0)
    assert len(vectors.unique(dim=0)) == count and vectors.any(dim=1).all()
    assert set(vectors.flatten().tolist()) == values
    with pytest.raises(ValueError, match=r"need random_width \(d_beta\) 6"):
        draw_vectors(method, count + 1, 5, seed=0)
    assert draw_vectors(method, 3, 200, seed=0).shape == (3, 200)  # far too many to list


@pytest.mark.parametrize("method", [*METHODS, "orthogonal"])
def test_many_draws_at_once_differ_and_each_has_distinct_vectors(method):
    draws = draw_many(method, 50, 12, 9, seed=0)
    assert len(draws.unique(dim=0)) == 50 and all(len(x.unique(dim=0)) == 12 for x in draws)
    if method == "orthogonal":
        torch.testing.assert_close(draws[:, :8] @ draws[:, :8].mT, torch.eye(8).expand(50, 8, 8))


def test_adacos_may_be_called_twice_before_one_backward_pass():
    loss, cosines = AdaCos(3), torch.tensor([[0.9, 0.1, 0.0]], requires_grad=True)
    (loss(cosines, torch.tensor([0])) + loss(cosines, torch.tensor([0]))).backward()
    assert cosines.grad[0, 0] < 0 < cosines.grad[0, 1]


def test_random_parts_change_with_each_training_pass_and_are_fixed_in_evaluation():
    torch.manual_seed(0)
    embedding, ids = DualPartEmbedding(1, 5, 32, 16), torch.arange(6)
    first = embedding(ids)
    assert torch.equal(first, embedding(ids, redraw=False))
    assert not torch.equal(first, embedding(ids))
    fixed = embedding.eval()(ids)
    embedding.train()(ids)
    assert torch.equal(fixed, embedding.eval()(ids))


@pytest.mark.parametrize("method", METHODS)
def test_growing_keeps_the_existing_rows_and_the_stored_state(method):
    embedding = DualPartEmbedding(2, 3, 16, 6, method).eval()
    before, state = embedding.weight, embedding.state_dict()
    embedding.grow(40)
    assert embedding.weight.shape == (42, 16) and torch.equal(embedding.weight[:5], before)
    embedding.load_state_dict(state)


def test_growing_in_the_midst_of_training_keeps_the_present_draw():
    embedding = DualPartEmbedding(2, 3, 16, 6)
    embedding.redraw(7)
    before = embedding.weight
    embedding.grow(9)
    assert torch.equal(embedding.weight[:5], before)


def test_each_step_gives_the_samples_other_draws():
    embedding, draws = PerSampleEmbedding(2, 3, 16, 6), []
    for seed in (1, 2):
        embedding.redraw(seed)
        draws += embedding.draw(4)
    assert not torch.equal(*draws)


def test_a_plain_embedding_tells_the_symbols_apart_that_it_never_saw():
    embedding = PlainEmbedding(TrainSettings(), 2, 3)
    embedding.grow(9)
    assert len(embedding.weight.unique(dim=0)) == 11


def test_a_model_of_ones_own_learns_to_repeat_symbols_that_it_never_saw():
    torch.manual_seed(0)
    embedding, loss, layer = DualPartEmbedding(1, 5, 24, 12), AdaCos(6), torch.nn.Linear(24, 24)
    optimizer = torch.optim.Adam([*embedding.parameters(), *layer.parameters()], 0.02)

    def cosines(ids):
        return torch.nn.functional.normalize(layer(embedding(ids)), dim=-1) @ embedding.weight.T

    for _ in range(300):
        optimizer.zero_grad()
        loss(cosines(torch.arange(6)), torch.arange(6)).backward()
        optimizer.step()
    embedding.eval().grow(30)
    assert cosines(torch.arange(31)).argmax(dim=1).tolist() == list(range(31))


def test_adacos_follows_the_papers_equations_and_drops_padding():
    torch.manual_seed(0)
    cosines, targets = torch.rand(2, 4, 7), torch.tensor([[1, 2, 3, -100], [0, 6, -100, -100]])
    cosines[0, 0, 1] = cosines[0, 1, 2] = cosines[1, 0, 0] = 0.95
    kept = [
        (row.tolist(), int(t))
        for row, t in zip(cosines.flatten(0, 1), targets.flatten(), strict=True)
        if t >= 0
    ]
    loss, scale = AdaCos(7), math.sqrt(2) * math.log(6)
    for _ in range(3):
        rivals = sum(math.exp(scale * c) for row, t in kept for j, c in enumerate(row) if j != t)
        median_angle = sorted(math.acos(row[t]) for row, t in kept)[2]
        scale = math.log(rivals / 5) / math.cos(min(math.pi / 4, median_angle))
        terms = [
            math.log(sum(math.exp(scale * c) for c in row)) - scale * row[t] for row, t in kept
        ]
        assert loss(cosines, targets).item() == pytest.approx(sum(terms) / 5, rel=1e-4)
    loss.eval()(cosines, targets)
    assert loss.scale.item() == pytest.approx(scale, rel=1e-4)


def test_the_adacos_scale_is_clipped_at_100():
    loss = AdaCos(3)
    for _ in range(30):
        loss(torch.tensor([[0.0, 1.0, 1.0]]), torch.tensor([0]))
    assert loss.scale.item() == 100


def test_rotary_scores_depend_on_distance_only():
    torch.manual_seed(0)
    query, key = torch.randn(2, 1, 1, 1, 8)

    def score(i, j):
        at = [rotations(torch.tensor([position]), 8) for position in (i, j)]
        return (rotate(query, at[0]) * rotate(key, at[1])).sum().item()

    assert score(5, 2) == pytest.approx(score(13, 10), abs=1e-4)
    assert score(5, 2) != pytest.approx(score(5, 3), abs=1e-2)


def test_subtrees_agree_with_the_formulas_own_structure():
    rng = Random(0)
    for _ in range(100):
        formula = random_formula(rng, rng.randint(1, 25))
        arities = [0 if isinstance(node, str) else ARITY[node] for node in formula.nodes]
        within = subtrees(torch.tensor([[*arities, 0, 0]]))[0]  # with padding
        for root in range(formula.size):
            end, missing = root, 1
            while missing:
                end, missing = end + 1, missing + arities[end] - 1
            assert within[:, root].nonzero().flatten().tolist() == list(range(root, end))


@pytest.mark.parametrize("embedding", ["dual-part", "plain"])
@pytest.mark.parametrize("switches", list(product([True, False], repeat=3)))
def test_logits_are_large_enough_to_be_sure_whatever_is_normalised(embedding, switches):
    keys = ("normalize_parts", "normalize_rows", "normalize_features")
    normalised = dict(zip(keys, switches, strict=True))
    settings = TrainSettings(embedding=embedding, loss="cross-entropy", **normalised)
    torch.manual_seed(0)
    network = Transformer(settings, ["<pad>", "<start>", "<end>"], 5, is_tree=False)
    feature_length = 1 if settings.normalize_features else math.sqrt(settings.width)
    largest = network.loss.scale * feature_length * network.embeddings[0].weight.norm(dim=1)
    assert largest.min() > 5 and largest.max() < 13
