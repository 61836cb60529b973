"""The encoder-decoder's loss on padded batches, as a textbook has it: the packed model's twin.

It reads a network's weights, and shares its embeddings, tree positions, output head and loss.
"""

import math

import torch

from data_gen.datasets.folder import read_samples
from data_gen.tasks import TASKS
from ltlkit.config.settings import TrainSettings
from ltlkit.models.transformer.batches import Batches
from ltlkit.models.transformer.network import DecoderState, Transformer, next_token_labels
from ltlkit.models.transformer.vocabulary import PAD, Vocabulary

SMALL = {"width": 32, "heads": 2, "feed_forward": 24, "encoder_layers": 2, "decoder_layers": 2}
SMALL |= {"random_width": 8, "loss": "cross-entropy"}
PAPER = {"tree_context": False, "mask_special_tokens": True, "rotary_cross_attention": True}
PAPER |= {"loss": "adacos"}


def turned(x):
    """Apply RoPE to (batch, heads, length, head width), as one matrix for each position."""
    length, width = x.shape[2:]
    matrices = torch.zeros(length, width, width)
    for position in range(length):
        for pair in range(0, width, 2):
            angle = position * 10_000 ** (-pair / width)
            cos, sin = math.cos(angle), math.sin(angle)
            block = torch.tensor([[cos, -sin], [sin, cos]])
            matrices[position, pair : pair + 2, pair : pair + 2] = block
    return torch.einsum("lij,bhlj->bhli", matrices, x)


def attention(module, x, context, is_seen, is_rotary, bias=0):
    parts = (x @ module.query.weight.T, *(context @ module.key_value.weight.T).chunk(2, dim=2))
    queries, keys, values = (p.unflatten(2, (module.heads, -1)).transpose(1, 2) for p in parts)
    if is_rotary:
        queries, keys = turned(queries), turned(keys)
    scores = queries @ keys.mT / math.sqrt(module.head_width) + bias
    weights = scores.masked_fill(~is_seen, -math.inf).softmax(3)
    return (weights @ values).transpose(1, 2).flatten(2) @ module.out.weight.T


def whole(rows):
    """One matrix, or one for each sequence, with all of the rows."""
    if rows.own is None:
        return rows.shared
    return torch.cat([rows.shared.expand(len(rows.own), -1, -1), rows.own], dim=1)


def padded_loss(network, source, target):
    settings, is_token = network.settings, (source != PAD)[:, None, None, :]
    source_rows, target_rows, output_rows = network.rows(len(source))

    def embedded(ids, rows):
        rows = whole(rows).expand(len(ids), -1, -1)
        return rows[torch.arange(len(ids))[:, None], ids] * math.sqrt(settings.width)

    x, is_tree, tree_bias = embedded(source, source_rows), bool(network.tree_positions), None
    if is_tree:
        positions, tree_bias = network.tree_positions(source)
        x = x + positions
    if network.offset_bias:
        tree_bias = network.offset_bias(source)
    for number, layer in enumerate(network.encoder):
        normed, bias = layer.self_attention_norm(x), 0
        if tree_bias:
            weight = tree_bias.weight[number * settings.heads : (number + 1) * settings.heads]
            bias = weight[:, tree_bias.relations.long()].transpose(0, 1)
        x = x + attention(layer.self_attention, normed, normed, is_token, not is_tree, bias)
        x = x + layer.feed_forward(x)
    memory, y = network.encoder_norm(x), embedded(target[:, :-1], target_rows)
    is_earlier = torch.ones(y.shape[1], y.shape[1], dtype=torch.bool).tril()
    is_rotary = settings.rotary_cross_attention or not is_tree
    for layer in network.decoder:
        normed = layer.self_attention_norm(y)
        y = y + attention(layer.self_attention, normed, normed, is_earlier, True)
        normed = layer.cross_attention_norm(y)
        y = y + attention(layer.cross_attention, normed, memory, is_token, is_rotary)
        y = y + layer.feed_forward(y)
    copy_source = network.copy_head and network.copy_head.prepare(source, memory)
    outputs = network.outputs(y, DecoderState(target_rows, output_rows, None, copy_source))
    return network.loss(outputs, next_token_labels(target))


def noisy_network(name, **given):
    task = TASKS[name]
    torch.manual_seed(0)
    tokens = Vocabulary(task.tokens).ordinary_tokens
    network = Transformer(TrainSettings(**SMALL | given), tokens, 5, task.is_tree)
    for weight in network.parameters():  # so that no gain is one, and no block is faint
        weight.data += 0.1 * torch.randn_like(weight)
    return network


def first_batch(datasets, name, count):
    samples = read_samples(datasets / name / "train.txt", TASKS[name])[:count]
    return Batches(samples, Vocabulary(TASKS[name].tokens), count, 0).get(0)


def assert_as_padded(network, batch, spare=0):
    """Compare the loss and every gradient, with so many `spare` slots in each packing."""
    slots, state = tuple(count + spare for count in batch.slots), network.state_dict()
    before, results = {name: x.clone() for name, x in state.items()}, []
    for loss_of in (lambda: network(*batch, slots), lambda: padded_loss(network, *batch)):
        network.load_state_dict(before)  # AdaCos adapts its scale
        loss = loss_of()
        results.append([loss, *torch.autograd.grad(loss, list(network.parameters()))])
    torch.testing.assert_close(*results, atol=2e-5, rtol=1e-3)
