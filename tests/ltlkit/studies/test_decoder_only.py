import json
from pathlib import Path
from random import Random

import pytest
import torch

from data_gen.datasets.folder import read_samples
from data_gen.tasks import TASKS
from ltlkit.config.settings import TrainSettings
from ltlkit.models.transformer.batches import Batches
from ltlkit.models.transformer.kernels import use_kernels
from ltlkit.models.transformer.network import Transformer
from ltlkit.models.transformer.vocabulary import PAD, Vocabulary
from ltlkit.runs import model_files, run_files
from ltlkit.studies.copy_head import CopyHead
from ltlkit.studies.decoder_only import DecoderOnlyTransformer
from ltlkit.studies.lexinvariant import LexinvariantEmbedding
from tests.ltlkit.models.transformer.padded_twin import whole
from tests.trivial import lead

CPU = torch.device("cpu")
SMALL = ("--width", 32, "--heads", 2, "--feed-forward", 32, "--decoder-layers", 1)
SMALL += ("--batch-size", 16, "--validation-samples", 10, "--precision", "fp32")
SMALL += ("--learning-rate", 0.02)


def rows(run):
    return model_files.load_model(Path(run), CPU).network.embeddings[-1].learned.detach()


def decoder(**settings):
    torch.manual_seed(0)
    return DecoderOnlyTransformer(
        TrainSettings(width=32, loss="cross-entropy", **settings), 9, 20, False
    )


def test_each_training_sample_can_have_a_draw_of_its_own():
    network = decoder(draw_per_sample=True)
    network.redraw(3)
    first, second = whole(network.rows(2)[0])
    assert torch.equal(first[:9], second[:9]) and torch.equal(first[:, :16], second[:, :16])
    assert (first[9:] != second[9:]).any(dim=1).all()
    network.redraw(3)
    assert torch.equal(whole(network.rows(2)[0])[1], second)
    assert whole(network.eval().rows(2)[0]).shape == (29, 32)


def test_with_symbol_heads_an_untrained_decoder_attends_to_the_same_symbol():
    def share_on_the_same_symbol(symbol_heads):
        network = decoder(heads=2, symbol_heads=symbol_heads, random_method="orthogonal").eval()
        layer, ids = network.decoder[0], torch.arange(9, 21)
        x = layer.self_attention_norm(network.embed(ids, network.rows(1)[0]))
        keys = layer.self_attention.keys_values(x, None)[0][:, -1]
        weights = (layer.self_attention.query(x)[:, -16:] @ keys.T / 4).softmax(1)
        return weights.diagonal().mean()

    assert share_on_the_same_symbol(True) > 0.9 > 0.5 > share_on_the_same_symbol(False)


@pytest.mark.parametrize("copy_head", [False, True])
def test_cached_steps_give_the_loss_of_a_padded_batch(datasets, copy_head):
    task, network = TASKS["horn"], decoder(copy_head=copy_head).eval()
    vocabulary = Vocabulary(task.tokens, task.tokenizer)
    samples = read_samples(datasets / "horn/val.txt", task)[:6]
    losses = []
    for source, target in map(vocabulary.encode_sample, samples):
        state = network.encode(torch.tensor([source]))
        for token, following in zip(target, target[1:], strict=False):  # noqa: RUF007
            outputs = network.decode(torch.tensor([[token]]), state)
            losses.append(network.loss(outputs, torch.tensor([[following]])))
    batch = Batches(samples, vocabulary, 6, 0).get(0)
    assert (batch.source == PAD).any()
    torch.testing.assert_close(network(*batch), torch.stack(losses).mean())


@pytest.mark.parametrize("has_encoder", [False, True])
def test_the_compiled_step_has_the_gradients_of_the_plain_one(datasets, has_encoder):
    task = TASKS["ltl"]
    vocabulary = Vocabulary(task.tokens)
    settings = TrainSettings(width=32, loss="cross-entropy", copy_head=True)
    torch.manual_seed(0)
    network = DecoderOnlyTransformer(settings, vocabulary.ordinary, 5, False)
    if has_encoder:
        network = Transformer(settings, vocabulary.ordinary_tokens, 5, True)
    batch = Batches(read_samples(datasets / "ltl/val.txt", task), vocabulary, 40, 0).get(0)
    losses = [network(*batch)]
    use_kernels(network)
    losses.append(network(*batch))
    results = ([loss, *torch.autograd.grad(loss, list(network.parameters()))] for loss in losses)
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("head_start", [True, False])
def test_only_a_head_start_lets_an_untrained_model_go_on_with_a_repeat(head_start):
    torch.manual_seed(0)
    settings = TrainSettings(
        embedding="lexinvariant", width=192, heads=1, loss="cross-entropy", head_start=head_start
    )
    network, ids = (
        DecoderOnlyTransformer(settings, 3, 40, True).eval(),
        torch.arange(3, 43).repeat(2)[None],
    )
    state = network.new_state(1)
    ranked = network.decode(ids, state)[0, 43:-1].argsort(dim=1, descending=True)
    in_top_five = (ranked[:, :5] == ids[0, 44:, None]).any(dim=1).float().mean()
    assert in_top_five > 0.7 if head_start else in_top_five < 0.3


def test_the_copy_head_adds_up_a_tokens_row_and_its_occurrences():
    torch.manual_seed(0)
    head, ids = CopyHead(8), torch.tensor([[4, 5, 4, PAD]])
    problem = head.prepare(ids, torch.randn(1, 4, 8))
    logits, features = torch.randn(1, 1, 7), torch.randn(1, 1, 8)
    scores = (head.query(features) @ problem[1].mT)[0, 0, :3]
    chances = torch.cat([logits[0, 0], scores]).softmax(0)
    expected = chances[:7].index_add(0, ids[0, :3], chances[7:])
    torch.testing.assert_close(head(logits, features, problem)[0, 0].softmax(0), expected)


@pytest.mark.parametrize(("shares", "expected"), [((1, 1), 1), ((0.2, 0.2), 0.2), ((0, 1), 0.5)])
def test_each_sequence_draws_its_own_share_of_random_vectors(shares, expected):
    table = LexinvariantEmbedding(2, 50, 8, False, shares)
    drawn = whole(table.rows_with(*table.draw(400)))
    is_learned = (drawn[:, :, None] == table.learned).all(-1).any(-1)
    assert is_learned[:, :2].all()
    assert float((~is_learned[:, 2:]).float().mean()) == pytest.approx(expected, abs=0.04)
    random = drawn[~is_learned]
    assert len(random.unique(dim=0)) == len(random)
    before = table.eval().weight
    table.grow(60)
    assert torch.equal(table.weight[:52], before)


def test_unseen_rows_collapse_and_the_fixes_copy_unseen_symbols(ltlkit, datasets):
    ltlkit("generate", "copy", "--count", 500, "--aps", 15, "--size", "7..8", "--out", "unseen")
    common = (datasets / "copy", "--architecture", "decoder", "--symbols", 15, "--steps", 300)
    ways = {"plain": "--embedding plain", "fixed": "--embedding lexinvariant --copy-head"}
    scores = {}
    for name, flags in ways.items():
        ltlkit("train", *common, *SMALL, *flags.split(), "--out", name)
        quick = ("--renamings", 0, "--draws", 1, "--json")
        (scores[name],) = ltlkit("evaluate", "unseen", "--model", name, *quick).records
    assert scores["plain"]["correct"] < 5 and scores["fixed"]["correct"] > 25
    (report,) = ltlkit("inspect", "plain", "--json").records
    collapse = report["unseen"]["mean_cosine"]
    assert report["unseen"]["rows"] == 10 and collapse > report["others"]["mean_cosine"] + 0.2
    logged = run_files.read_metrics(Path("plain"))[-1]["collapse"]
    assert logged == scores["plain"]["collapse"] == pytest.approx(collapse)


def test_frozen_rows_stay_and_reset_rows_start_again(ltlkit, datasets):
    def trained(name, steps, *flags):
        command = ("train", datasets / "horn", "--embedding", "plain", *SMALL, "--out", name)
        assert ltlkit(*command, "--steps", steps, *flags).code == 0
        return rows(name)

    first, later = trained("a", 2, "--freeze-symbols"), trained("b", 6, "--freeze-symbols")
    assert torch.equal(first[9:], later[9:]) and not torch.equal(first[:9], later[:9])
    kept, reset = trained("c", 4, "--reset-every", 3), trained("d", 7, "--reset-every", 3)
    assert (kept - reset)[:9].abs().max() < 0.3 < (kept - reset)[9:].abs().mean()


@pytest.mark.parametrize(
    "flags",
    ["--embedding lexinvariant --random-share 0.2", "--copy-head --architecture decoder"],
)
def test_the_new_embeddings_and_heads_take_formulas_and_learn(ltlkit, datasets, flags):
    def scored(task, steps):
        ltlkit("train", datasets / task, "--steps", steps, *SMALL, *flags.split(), "--out", task)
        options = ("--model", task, "--json", "--draws", 1, "--renamings", 0)
        return ltlkit("evaluate", datasets / task, *options).records[0]

    assert scored("ltl", 100)["correct"] > 15  # which shows only that its traces are well formed
    formula = " & ".join(f"signal{index}" for index in range(12))
    (record,) = ltlkit(
        "solve", "-f", formula, "--model", "ltl", "--json", "--engine", "model"
    ).records
    assert record["engine"] == "model" and record["status"] != "error"
    assert lead(scored("copy", 300)) > 0.2


def test_a_model_of_text_deciphers_and_takes_the_other_character_tasks(ltlkit, datasets):
    rng = Random(0)
    words = ["abbbbc", "abc", "dd"]
    Path("book.txt").write_text(" ".join(rng.choices(words, k=6000)))
    ltlkit("generate", "text", "--from", "book.txt", "--context", 64, "--out", "data")
    flags = ("--random-share", "0..1", "--steps", 300)
    trained = ltlkit("train", "data", *SMALL, *flags, "--out", "run")
    assert trained.code == 0, trained.err

    text = " ".join(rng.choices(words, k=30))
    Path("cipher.txt").write_text(text.translate(str.maketrans("abcd ", "Ж?a c")))
    assert ltlkit("decipher", "cipher.txt", "--model", "run").out == f"{text}\n"
    quick = ("--model", "run", "--renamings", 2, "--draws", 2, "--ciphers", 5, "--limit", 20)
    (score,) = ltlkit("evaluate", "data", *quick, "--json").records
    assert score["perplexity"]["16-63"] < 2.5 and score["deciphered"]["step_by_step"] > 0.8
    assert "perplexity by characters" in ltlkit("evaluate", "data", *quick).out
    (score,) = ltlkit("evaluate", datasets / "permutation", *quick, "--json").records
    assert {len(json.loads(failure["answer"])) for failure in score["failures"]} == {2}

    Path("cipher.txt").write_text("too many letters")
    assert "the model knows 5" in ltlkit("decipher", "cipher.txt", "--model", "run").err
    assert "ltl: is not a lexinvariant" in ltlkit("decipher", "cipher.txt", "--model", "ltl").err


@pytest.mark.parametrize(
    ("task", "flags", "message"),
    [
        ("horn", "--freeze-symbols", "needs a learned row"),
        ("horn", "--random-share 0.2", "needs the lexinvariant"),
        ("text", "--random-share 2", "must be a share"),
        ("horn", "--encoder-layers 2", "not a setting of the decoder"),
        ("ltl", "--copy-head --loss adacos", "needs the cross-entropy"),
        ("text", "--architecture transformer", "must be decoder"),
        ("text", "--fresh", "nothing to draw"),
    ],
)
def test_settings_that_do_not_fit_are_named(ltlkit, datasets, task, flags, message):
    result = ltlkit("train", datasets / task, "--out", "run", "--steps", 1, *flags.split())
    assert result.code == 2 and message in result.err
