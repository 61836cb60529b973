"""The details of the authors' code that `examples/paper-*.yaml` turn on."""

import pytest
import torch

from data_gen.tasks import TASKS
from ltlkit.config.metadata import TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.models.transformer.adapter import EncoderDecoderModel
from ltlkit.models.transformer.embedding import Rows
from ltlkit.models.transformer.network import DecoderState
from ltlkit.models.transformer.vocabulary import END, PAD, START


def model_with(**settings):
    torch.manual_seed(0)
    task, sizes = TASKS["prop"], {"width": 24, "heads": 2, "encoder_layers": 1, "decoder_layers": 1}
    metadata = TrainingMetadata(5, [], 4)
    return EncoderDecoderModel(task, task.tokens, TrainSettings(**sizes, **settings), metadata)


def batch_of(model):
    encode = model.vocabulary.encode
    target = [[START, *encode("a1b1"), END], [START, *encode("a1"), END, PAD, PAD]]
    return torch.tensor([encode("&ab"), encode("|ab")]), torch.tensor(target)


@pytest.mark.parametrize("masked", [False, True])
def test_masked_special_tokens_take_no_part_in_the_loss(masked):
    model = model_with(mask_special_tokens=masked)
    loss = model.network(*batch_of(model))
    loss.backward()
    assert loss.isfinite() and all(p.grad.isfinite().all() for p in model.network.parameters())
    # Padding is never read, so its embedding gets a gradient only as an output.
    assert bool(model.network.embeddings[0].learned.grad[PAD].any()) != masked


@pytest.mark.parametrize("rotary", [False, True])
def test_rotary_cross_attention_sees_the_order_of_the_memory(rotary):
    model = model_with(rotary_cross_attention=rotary)
    network, (source, target) = model.network.eval(), batch_of(model)
    state, flipped = network.encode(source), network.encode(source)
    features, problems, _ = flipped.encoding
    backwards = problems.pack(problems.unpack(features).flip(1))
    flipped.encoding = flipped.encoding._replace(features=backwards)
    outputs = [network.decode(target, each) for each in (state, flipped)]
    assert torch.allclose(*outputs, atol=1e-5) != rotary


@pytest.mark.parametrize(("penalty", "best"), [(0, ""), (1, "a1")])
def test_a_length_penalty_ranks_by_the_mean_log_probability(monkeypatch, penalty, best):
    model = model_with(length_penalty=penalty, loss="cross-entropy")
    network, (a, one) = model.network, model.vocabulary.encode("a1")
    following = torch.full((a + 5, a + 5), 1e-9)
    following[START, END], following[START, a] = 0.6, 0.4
    following[a, one] = following[one, END] = 1
    logits = following.log() / network.loss.scale
    rows = Rows(logits)
    monkeypatch.setattr(network, "encode", lambda source: DecoderState(rows, rows))
    monkeypatch.setattr(network, "decode", lambda tokens, state: logits[tokens])
    assert model.answer(["a"], beam=2)[0][0] == best
