from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
import torch

from data_gen.tasks import TASKS
from ltlkit.config.settings import RandomMethod, TrainSettings
from ltlkit.models.architectures import design_of
from ltlkit.models.transformer.batches import pad
from ltlkit.models.transformer.embedding import draw_vectors
from ltlkit.models.transformer.network import Transformer
from ltlkit.models.transformer.symbol_heads import start_symbol_heads
from ltlkit.models.transformer.vocabulary import END, PAD
from ltlkit.models.with_drafts import drafts
from ltlkit.models.with_drafts.drafts import FALSE, OPEN, TRUE, DraftVocabulary
from ltlkit.models.with_drafts.network import DraftingTransformer
from ltlkit.models.with_drafts.stray_weights import decay_stray_weights
from ltlkit.models.with_drafts.widening import factor_for, widened
from ltlkit.runs.model_files import load_model
from ltlkit.training.trainer import Trainer
from solvers.support.options import SettingError
from solvers.syntax import polish
from tests.conftest import ROOT
from tests.oracles import PROPOSITIONAL, random_formula

TRAINED = ROOT / "tests/stored/1/shipped/prop-transformer"
SMALL = TrainSettings(
    architecture="transformer",
    drafts=4,
    symbol_heads=True,
    stray_decay=0.1,
    random_method="orthogonal",
    random_width=6,
    width=32,
    heads=2,
    feed_forward=32,
    encoder_layers=2,
    decoder_layers=1,
    loss="cross-entropy",
    batch_size=8,
    steps=12,
    validation_samples=4,
)


@pytest.mark.parametrize(
    ("logic", "draft", "written", "answer"),
    [
        ("prop", [[FALSE], [OPEN], [TRUE]], "a0c1", "a0c1"),
        ("prop", [[OPEN], [OPEN], [OPEN]], "", ""),
        ("ltl", [[OPEN] * 3] * 3, "", "{1}"),
        ("ltl", [[TRUE, OPEN, OPEN], [OPEN, OPEN, FALSE], [OPEN] * 3], "a1b0", "{&a!b}"),
        ("ltl", [[OPEN, TRUE, FALSE], [OPEN] * 3, [OPEN, TRUE, OPEN]], ";a1c1;a0", "1;&ac;{!a}"),
        ("ltl", [[TRUE, FALSE, OPEN], [OPEN, OPEN, TRUE], [OPEN] * 3], "a1;a0b1", "a;{&!ab}"),
    ],
)
def test_a_draft_is_rolled_up_and_its_spelling_is_read_as_an_answer(logic, draft, written, answer):
    vocabulary = DraftVocabulary(TASKS[logic].tokens)
    ids, draft = torch.tensor([vocabulary.encode("abc")]), drafts.rolled_up(torch.tensor([draft]))
    assert vocabulary.decode(vocabulary.encode(written)) == answer
    assert drafts.count_literals(draft) == sum(map(str.isalpha, answer))
    label = torch.tensor([[1, *vocabulary.encode(answer), 2]])
    assert torch.equal(vocabulary.as_draft(label, ids, draft.shape[2]), draft)


def test_a_dictations_choices_are_the_propositions_that_the_step_lacks():
    torch.manual_seed(0)
    vocabulary = DraftVocabulary(TASKS["ltl"].tokens)
    ids, (true, false, step_end) = vocabulary.encode("cadb"), vocabulary.encode("10;")
    draft = drafts.rolled_up(torch.randint(3, (100, 4, 3)) * torch.randint(2, (100, 4, 3)))
    targets, labels = vocabulary.dictation(draft, torch.tensor([ids] * 100))
    lasts, longest_step = drafts.loop_start(draft).tolist(), 0
    for values, target, wanted, last in zip(draft, targets.tolist(), labels, lasts, strict=True):
        step, written, expected = 0, [], []
        for token in target[: target.index(END)]:
            step, written = (step + 1, []) if token == step_end else (step, [*written, token])
            lacking = [i for n, i in enumerate(ids) if values[n, step] and i not in written]
            if token in ids:
                expected.append([{TRUE: true, FALSE: false}[int(values[ids.index(token), step])]])
            else:
                expected.append(lacking or [END if step == last else step_end])
            longest_step = max(longest_step, len(written) // 2)
        found = [list(dict.fromkeys(choices)) for choices in wanted.tolist() if choices[0] != PAD]
        assert found == expected and expected[-1] == [END]
    assert longest_step > 8


def test_a_labels_loop_is_unrolled_and_a_malformed_answer_stays_malformed():
    vocabulary = DraftVocabulary(TASKS["ltl"].tokens)
    label, ids = (torch.tensor([vocabulary.encode(text)]) for text in ("1;{a;!a}", "a"))
    assert vocabulary.as_draft(label, ids, 5).tolist() == [[[OPEN, TRUE, FALSE, TRUE, FALSE]]]
    assert vocabulary.decode(vocabulary.encode("a1b;0")) == "a1b;0"
    assert vocabulary.decode(vocabulary.encode('"p26"0')) == '{!"p26"}'


def test_orthogonal_vectors_stay_apart_past_their_width():
    many = draw_vectors(RandomMethod.ORTHOGONAL, 100, 14, seed=3)
    cosines = (many @ many.T - torch.eye(100)).abs()
    assert cosines[:13, :13].max() < 1e-5 and cosines.max() < 0.6
    assert many.sum(1).abs().max() < 1e-5
    assert torch.equal(draw_vectors(RandomMethod.ORTHOGONAL, 20, 14, seed=3), many[:20])


def test_with_symbol_heads_an_untrained_model_attends_to_the_same_symbol():
    vocabulary = DraftVocabulary(TASKS["prop"].tokens)
    settings = TrainSettings(random_method="orthogonal")
    network = Transformer(settings, vocabulary.ordinary_tokens, 5, is_tree=True)
    start_symbol_heads(network)
    source, layer = pad([vocabulary.encode("&|ab&|cb|ac")]), network.encoder[0]
    x = network.embed(source, network.rows(1)[0]) + network.tree_positions(source)[0]
    x, leaves = layer.self_attention_norm(x), source[0] >= vocabulary.ordinary
    keys = layer.self_attention.keys_values(x, None)[0][0, :, -1]
    weights = (layer.self_attention.query(x)[0, :, -16:] @ keys.T / 4).softmax(1)
    assert (weights * (source[0, :, None] == source[0])).sum(1)[leaves].min() > 0.9


def noisy_network(settings):
    """Return a network with no special weights, and a formula and an answer to feed it."""
    torch.manual_seed(0)
    vocabulary = DraftVocabulary(TASKS["prop"].tokens)
    network = DraftingTransformer(settings, vocabulary.ordinary_tokens, 5, steps=1).eval()
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return network, *(pad([vocabulary.encode(text)]) for text in ("&|ab!xorca", "a1c0"))


@pytest.mark.parametrize("normalize_features", [False, True])
def test_a_widened_network_computes_what_the_narrow_one_does(normalize_features):
    settings = replace(SMALL, decoder_layers=2, normalize_features=normalize_features)
    narrow, source, answer = noisy_network(settings)
    decay_stray_weights(narrow, narrow.readout, share=1)
    wide = widened(narrow, settings, DraftVocabulary(TASKS["prop"].tokens).ordinary_tokens, 3)
    wide.grow(5)
    assert wide.embeddings[0].random_parts.shape == (5, 18)
    outputs = [network.decode(answer, network.encode(source)) for network in (narrow, wide)]
    torch.testing.assert_close(*outputs, atol=1e-3, rtol=1e-3)


def test_only_a_network_without_stray_weights_is_widened_and_only_as_far_as_needed():
    assert [factor_for(SMALL, symbols) for symbols in (5, 6, 11, 12, 1000)] == [1, 2, 2, 3, 8]
    assert factor_for(replace(SMALL, stray_decay=0), 1000) == 1


def test_a_trained_model_tells_apart_symbols_past_its_random_width():
    model = load_model(TRAINED, torch.device("cpu"))
    problems = ["&&&a!b&xorcd!e|!a<->ce", "&&&z!b&xorcq!u|!z<->cu"]
    first, renamed = (beams[0] for beams in model.answer(problems))
    assert model.task.is_correct(problems[1], renamed)
    assert renamed == first.translate(str.maketrans("ade", "zqu"))


def test_without_stray_weights_a_networks_outputs_do_not_depend_on_the_draw():
    network, source, answer = noisy_network(replace(SMALL, drafts=1, decoder_layers=2))

    def spread():
        outputs = []
        for seed in (1, 2):
            network.redraw(seed)
            outputs.append(network.decode(answer, network.encode(source)))
        return (outputs[0] - outputs[1]).abs().max()

    assert spread() > 0.05
    decay_stray_weights(network, network.readout, share=1)
    assert spread() < 1e-4


def test_torchs_layers_give_the_loss_and_gradients_of_the_compiled_ones(datasets, monkeypatch):
    results = []
    for is_compiled in (True, False):
        if not is_compiled:
            monkeypatch.setattr("ltlkit.models.transformer.adapter.use_kernels", lambda _: None)
        trainer = Trainer(replace(SMALL, data=datasets / "ltl", batch_size=64), Path("unused"))
        torch.manual_seed(0)
        loss, _ = trainer.objective.loss(0)
        loss.backward()
        results.append([loss, *(weight.grad for weight in trainer.model.network.parameters())])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


def test_an_answer_depends_neither_on_the_batch_nor_on_the_kernels():
    model, rng = load_model(TRAINED, torch.device("cpu")), Random(0)
    operators = [op for op in PROPOSITIONAL if op.name != "IMPLIES"]
    formulas = [random_formula(rng, rng.randint(3, 30), operators, "abcde") for _ in range(20)]
    problems = list(map(polish.format_formula, formulas))
    together = [beams[0] for beams in model.answer(problems)]
    assert together == [model.answer([problem])[0][0] for problem in problems]


@pytest.mark.parametrize(
    "other", [{"embedding": "plain"}, {"heads": 1}, {"tie": False}, {"redraw_every": 0}]
)
def test_settings_that_drafting_cannot_honour_are_refused(other):
    with pytest.raises(SettingError, match="drafts"):
        design_of(SMALL).check(replace(SMALL, symbol_heads=False, stray_decay=0, **other))


def test_drafts_are_refused_for_a_task_without_formulas(ltlkit, datasets):
    result = ltlkit("train", datasets / "copy", "--drafts", 4, "--out", "run")
    assert result.code == 2 and "are for formulas" in result.err
