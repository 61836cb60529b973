import sys

import pytest
import torch

from data_gen.datasets.folder import read_samples
from data_gen.tasks import TASKS
from ltlkit.config.metadata import TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.models.transformer import beam_search
from ltlkit.models.transformer.adapter import EncoderDecoderModel
from ltlkit.models.transformer.batches import Batches
from ltlkit.models.transformer.compiled.causal_attention import causal_attention
from ltlkit.models.transformer.encoder_decoder import Transformer
from ltlkit.models.transformer.kernels import runs_compiled, use_kernels
from ltlkit.models.transformer.vocabulary import Vocabulary
from ltlkit.runs import model_files
from ltlkit.runtime.device import tuned_cpu
from ltlkit.runtime.openmp import in_parallel


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(("length", "width"), [(1, 16), (16, 6), (37, 48)])
def test_causal_attention_and_its_gradients_are_those_of_torch(length, width):
    torch.manual_seed(0)
    parts = [(3 * torch.randn(3, 2, length, width)).requires_grad_() for _ in range(3)]
    expected = torch.nn.functional.scaled_dot_product_attention(*parts, is_causal=True)
    direction = torch.randn_like(expected)
    outs = (causal_attention(*parts), expected)
    results = ([out, *torch.autograd.grad(out, parts, direction)] for out in outs)
    torch.testing.assert_close(*results, atol=5e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "count", "given"),
    [
        ("ltl", 200, {}),
        ("ltl", 1, {"copy_head": True}),
        ("prop", 30, {"tree_context": False, "width": 144, "heads": 3, "feed_forward": 272}),
        ("copy", 30, {"heads": 2}),
        ("ltl", 30, {"rotary_cross_attention": True, "mask_special_tokens": True}),
    ],
)
def test_compiled_layers_give_the_loss_and_gradients_of_torch(
    datasets, three_threads, name, count, given
):
    task, settings = (
        TASKS[name],
        TrainSettings(loss="cross-entropy", encoder_layers=2, **given),
    )
    vocabulary = Vocabulary(task.tokens)
    samples = read_samples(datasets / name / "train.txt", task)[:count]
    batch = Batches(samples, vocabulary, count, 0).get(0)
    torch.manual_seed(0)
    network = Transformer(settings, vocabulary.ordinary_tokens, 5, task.is_tree)
    use_kernels(network)
    assert runs_compiled(network)
    for weight in network.parameters():  # so that no gain is one, and no block is faint
        weight.data += 0.1 * torch.randn_like(weight)
    losses = (network.train(is_compiled)(*batch) for is_compiled in (True, False))
    results = ([loss, *torch.autograd.grad(loss, list(network.parameters()))] for loss in losses)
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-3)


def test_the_kernels_leave_the_names_and_the_order_of_the_weights():
    network = Transformer(TrainSettings(), Vocabulary(TASKS["ltl"].tokens).ordinary_tokens, 5, True)
    before = [(name, id(weight)) for name, weight in network.named_parameters()]
    assert not runs_compiled(network)
    use_kernels(network)
    assert runs_compiled(network)
    assert before == [(name, id(weight)) for name, weight in network.named_parameters()]
    assert not runs_compiled(network.double())


def test_parallel_work_is_done_once_and_its_errors_come_out(three_threads):
    done = []
    in_parallel(done.append, 7)
    assert sorted(done) == list(range(7))
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda number: 1 / (number - 2), 3)


@pytest.mark.parametrize(
    ("name", "beam", "given"),
    [
        ("ltl", 3, None),
        ("prop", 16, None),
        ("copy", 1, {}),
        ("copy", 2, {"normalize_features": False}),
    ],
)
def test_the_compiled_search_finds_the_beams_of_torch(
    datasets, models, three_threads, monkeypatch, name, beam, given
):
    task = TASKS[name]
    if given is None:
        model = model_files.load_model(models / name, torch.device("cpu"))
    else:  # untrained, so that its answers run into their limits
        torch.manual_seed(0)
        settings = TrainSettings(loss="cross-entropy", encoder_layers=1, **given)
        model = EncoderDecoderModel(task, task.tokens, settings, TrainingMetadata(5, [], 4))
        for weight in model.network.parameters():
            weight.data += 0.3 * torch.randn_like(weight)
    problems = [sample.problem for sample in read_samples(datasets / name / "val.txt", task)[:40]]
    with monkeypatch.context() as patch:
        patch.delattr(beam_search, "_search")  # so that only the compiled search can answer
        found = model.answer(problems, beam)
    model.network.fast_search = None
    assert found == model.answer(problems, beam)


def test_tiny_numbers_are_flushed_only_while_training(three_threads):
    with tuned_cpu():
        assert sys.float_info.min / 2 == 0
    assert sys.float_info.min / 2 > 0
