"""Choosing the device and the precision, and setting the CPU up for training."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch

from ltlkit.config.settings import Precision
from ltlkit.runtime.openmp import on_each_thread
from solvers.support.options import SettingError

# For glibc's mallopt: the free memory to keep, and the size from which a block is mapped by itself.
_MALLOC_SETTINGS = {-1: 1 << 30, -3: 32 << 20}


@contextmanager
def tuned_cpu() -> Iterator[None]:
    """Keep freed memory and flush denormal floats to zero, which both speed up training."""
    # By default each step's tensors go back to the system, and come again page by page.
    with suppress(AttributeError, OSError):
        for setting, value in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)
    was_flushing = sys.float_info.min / 2 == 0
    on_each_thread(lambda: torch.set_flush_denormal(True))  # tiny gradients slow it severalfold
    try:
        yield
    finally:
        on_each_thread(lambda: torch.set_flush_denormal(was_flushing))


def choose_device(name: str = "auto") -> torch.device:
    if name.lower() == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name.lower())
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise SettingError("device", f"{name!r} is not available here; try cpu or auto") from None
    return device


def seed_generators(device: torch.device, seed: int) -> None:
    """Seed torch without `manual_seed` where possible, which is slow on unused kinds of device."""
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)
    else:
        torch.manual_seed(seed)


def uses_bf16(device: torch.device, precision: Precision, runs_compiled: bool) -> bool:
    """Choose the precision. `auto` takes bf16 only where it is native, as emulation is slow.

    A CPU keeps to fp32 for a model that `runs_compiled`, since the kernels have only fp32.
    """
    if precision != Precision.AUTO:
        return precision == Precision.BF16
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()  # AMX implies it
    return bool(is_native) and not runs_compiled
