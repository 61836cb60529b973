"""Choosing the device and the precision."""

import torch

from data_gen.options import SettingError
from ltlkit.settings import Precision


def choose_device(name: str = "auto") -> torch.device:
    if name.lower() == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name.lower())
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise SettingError("device", f"{name!r} is not available here; try cpu or auto") from None
    return device


def uses_bf16(device: torch.device, precision: Precision) -> bool:
    """`auto` takes bf16 only where it is native: emulated, it is slower than fp32."""
    if precision != Precision.AUTO:
        return precision == Precision.BF16
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())  # AMX implies it
