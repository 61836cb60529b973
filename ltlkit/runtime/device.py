"""Choosing the device and the precision, sending tensors there, and seeding its generator."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from torch import Tensor

from ltlkit.config.settings import Precision
from ltlkit.runtime.openmp import on_each_thread
from solvers.support.options import SettingError

CPU = torch.device("cpu")
_HOST_BATCH_BYTES = 1 << 30


@contextmanager
def tuned_cpu() -> Iterator[None]:
    """Flush denormal floats to zero within the block, which speeds up training."""
    was_flushing = sys.float_info.min / 2 == 0
    on_each_thread(lambda: torch.set_flush_denormal(True))  # tiny gradients slow it severalfold
    try:
        yield
    finally:
        on_each_thread(lambda: torch.set_flush_denormal(was_flushing))


def choose_device(name: str = "auto", gains_from_gpu: bool = True) -> torch.device:
    """Give the device of this name. `auto` is a CUDA GPU if there is one and the work gains."""
    if name.lower() == "auto":
        return torch.device("cuda") if gains_from_gpu and torch.cuda.is_available() else CPU
    try:
        device = torch.device(name.lower())
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise SettingError("device", f"{name!r} is not available here; try cpu or auto") from None
    return device


def batch_memory(device: torch.device) -> int:
    """Give the bytes that one batch of answering may take. Only a GPU gains from huge ones."""
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory) // 3
    return _HOST_BATCH_BYTES


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy a tensor to the device, without waiting for the device's queued work where possible."""
    if device.type == "cuda" and tensor.is_cpu:
        tensor = tensor.pin_memory()
    # MPS does not keep the source alive, and could read it after it has been freed.
    return tensor.to(device, non_blocking=device.type not in ("cpu", "mps"))


def private_generators(device: torch.device = CPU) -> AbstractContextManager[None]:
    """Give the caller's random state back after a block that seeds or draws on this device."""
    if device.type == "cpu":
        return torch.random.fork_rng([], device_type="cpu")
    every = range(torch.get_device_module(device).device_count())  # as `manual_seed` seeds them all
    return torch.random.fork_rng(every, device_type=device.type)


def seed_generators(device: torch.device, seed: int) -> None:
    """Seed torch without `manual_seed` where possible, which is slow on unused kinds of device."""
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)
    else:
        torch.manual_seed(seed)


def uses_bf16(device: torch.device, precision: Precision, is_narrow: bool) -> bool:
    """Choose the precision. `auto` takes bf16 only where it is native, as emulation is slow.

    A CPU keeps to fp32 for a model that `is_narrow`, whose conversions would cost more than its
    products gain.
    """
    if precision != Precision.AUTO:
        return precision == Precision.BF16
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()  # AMX implies it
    return bool(is_native) and not is_narrow
