"""The GPU path, as far as it can be tested without a GPU."""

from unittest.mock import Mock

import pytest
import torch

from ltlkit.config.settings import TrainSettings
from ltlkit.models.architectures import ARCHITECTURES
from ltlkit.models.looped.network import LoopedNetwork
from ltlkit.runs.model_files import load_model
from ltlkit.runtime import distributed
from ltlkit.runtime.device import send
from ltlkit.runtime.memory import explain_out_of_memory
from ltlkit.training import trainer
from solvers.support.errors import LtlkitError
from tests.conftest import ROOT, run_checks


def test_training_evaluating_and_solving_on_a_pretend_device(tmp_path):
    run_checks("tests.ltlkit.runtime.pretend_checks", tmp_path)


@pytest.fixture
def chosen_device(monkeypatch, tmp_path):
    """Gives the device that a trainer chooses beside a GPU, and stops it before it opens data."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(trainer, "open_data", Mock(side_effect=InterruptedError))

    def choose(**settings):
        unbuilt = object.__new__(trainer.Trainer)
        with pytest.raises(InterruptedError):
            unbuilt.__init__(TrainSettings(data=tmp_path, **settings), tmp_path)
        return unbuilt.device.type

    return choose


def test_auto_keeps_only_a_small_looped_model_on_the_cpu(chosen_device, monkeypatch):
    assert chosen_device(architecture="looped") == "cpu"
    assert chosen_device(architecture="looped", batch_size=256) == "cuda"
    assert chosen_device(architecture="looped", width=128, feed_forward=256) == "cuda"
    assert chosen_device(architecture="transformer", batch_size=1) == "cuda"
    monkeypatch.setattr(LoopedNetwork, "to", move := Mock())
    load_model(ROOT / "ltlkit/weights/ltl", "auto")
    move.assert_called_once_with(torch.device("cpu"))


def test_auto_keeps_a_drafting_model_of_the_default_size_on_the_cpu(chosen_device):
    default = {"architecture": "drafting", **ARCHITECTURES["drafting"].defaults}
    assert chosen_device(**default) == "cpu"
    assert chosen_device(**default | {"width": 192, "feed_forward": 384}) == "cuda"


def test_several_processes_may_not_name_one_gpu(chosen_device, monkeypatch):
    monkeypatch.setattr(trainer, "choose_device", lambda name, gains: torch.device(name))
    assert chosen_device(device="cuda:1") == "cuda"
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    with pytest.raises(LtlkitError, match="device names one GPU for all processes"):
        chosen_device(device="cuda:1")


@pytest.mark.parametrize(
    ("gpus", "backend", "taken"),
    [(0, "gloo", []), (1, "gloo", [0]), (2, "cpu:gloo,cuda:nccl", [1])],
)
def test_nccl_is_used_only_with_a_gpu_for_each_process(monkeypatch, gpus, backend, taken):
    for name, value in {"TORCHELASTIC_RUN_ID": 0, "LOCAL_RANK": 1, "LOCAL_WORLD_SIZE": 2}.items():
        monkeypatch.setenv(name, str(value))
    cuda = Mock(is_available=lambda: gpus > 0, device_count=lambda: gpus)
    monkeypatch.setattr(distributed, "torch", Mock(cuda=cuda))
    monkeypatch.setattr(distributed, "distributed", library := Mock(is_initialized=lambda: False))
    with distributed.process_group():
        library.init_process_group.assert_called_once_with(backend)
    assert [call.args[0] for call in cuda.set_device.call_args_list] == taken


def test_a_copy_is_queued_from_pinned_memory_for_cuda_and_finished_at_once_for_mps():
    tensor, cuda, mps = Mock(), torch.device("cuda"), torch.device("mps")
    send(tensor, cuda)
    tensor.pin_memory().to.assert_called_once_with(cuda, non_blocking=True)
    send(tensor, mps)
    tensor.to.assert_called_once_with(mps, non_blocking=False)


def test_only_a_lack_of_memory_is_explained_as_one():
    with pytest.raises(LtlkitError, match="out of memory; advice"), explain_out_of_memory("advice"):
        torch.empty(1 << 60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), explain_out_of_memory("advice"):
        torch.ones(2) + torch.ones(3)
