import sys

import pytest
import torch

from data_gen.datasets.folder import read_samples
from data_gen.tasks import TASKS
from ltlkit.config.metadata import Decoding, TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.models.transformer import beam_search
from ltlkit.models.transformer.adapter import EncoderDecoderModel
from ltlkit.models.transformer.compiled.cpu_attention import cpu_attention
from ltlkit.models.transformer.kernels import use_kernels
from ltlkit.models.transformer.layers import PackedAttention, padded_attention
from ltlkit.models.transformer.network import Transformer
from ltlkit.models.transformer.packing import Packing
from ltlkit.models.transformer.vocabulary import Vocabulary
from ltlkit.runs import model_files
from ltlkit.runtime.device import tuned_cpu
from ltlkit.runtime.openmp import in_parallel


@pytest.mark.parametrize(("length", "width"), [(1, 16), (16, 6), (37, 48)])
def test_causal_attention_and_its_gradients_are_those_of_torch(length, width):
    torch.manual_seed(0)
    parts = [(3 * torch.randn(3, 2, length, width)).requires_grad_() for _ in range(3)]
    expected = torch.nn.functional.scaled_dot_product_attention(*parts, is_causal=True)
    direction, rows = torch.randn_like(expected), Packing.of(torch.ones(3, length, dtype=bool))
    attend = PackedAttention(cpu_attention, rows, rows, causal=True)
    found = rows.unpack(attend(*(rows.pack(x.transpose(1, 2)) for x in parts))).transpose(1, 2)
    results = ([out, *torch.autograd.grad(out, parts, direction)] for out in (found, expected))
    torch.testing.assert_close(*results, atol=5e-4, rtol=1e-4)


def test_the_kernels_leave_the_weights_alone_and_serve_only_what_they_can():
    network = Transformer(TrainSettings(), Vocabulary(TASKS["ltl"].tokens).ordinary_tokens, 5, True)
    before = [(name, id(weight)) for name, weight in network.named_parameters()]
    x, rows = torch.ones(6, 64, requires_grad=True), Packing.of(torch.ones(2, 3, dtype=bool))
    assert network.choose_kernel(x, rows) is padded_attention
    use_kernels(network)
    assert network.choose_kernel(x, rows) is cpu_attention
    assert before == [(name, id(weight)) for name, weight in network.named_parameters()]
    assert network.choose_kernel(x.double(), rows) is padded_attention
    assert network.choose_kernel(x, Packing.of(rows.is_token, 7)) is padded_attention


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
        ("ltl", 3, {"length_penalty": 1, "dropout": 0.1, "rotary_cross_attention": True}),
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
        patch.delattr(beam_search, "_Search")  # so that only the compiled search can answer
        found = model.answer(problems, beam)
    model.network.fast_search = None
    assert found == model.answer(problems, beam)
    best = [beams[0] for beams in found]
    assert sorted(model.top_answers(problems, Decoding(beam), 0)) == list(enumerate(best))


def test_tiny_numbers_are_flushed_only_while_training(three_threads):
    with tuned_cpu():
        assert sys.float_info.min / 2 == 0
    assert sys.float_info.min / 2 > 0
