"""CUDA graphs, which record a piece of work once and then launch all its kernels in one call."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import Tensor

T = TypeVar("T")


def has_graphs(device: torch.device) -> bool:
    return hasattr(torch.get_device_module(device), "CUDAGraph")


@contextmanager
def side_stream(device: torch.device) -> Iterator[None]:
    """Run the block on a stream of its own, as torch requires of a capture and of its warm-up."""
    backend = torch.get_device_module(device)
    with backend.device(device):
        backend.synchronize()
        with backend.stream(backend.Stream()):
            yield
        backend.synchronize()


def capture(device: torch.device, work: Callable[[], T]) -> Callable[[], T]:
    """Record `work` without doing it, within `side_stream`, and give the function that replays it.

    A replay repeats the device's operations on the same addresses, and runs no Python. So inputs
    must change in place, and each replay overwrites the result of the last.
    """
    backend = torch.get_device_module(device)
    graph, generator = backend.CUDAGraph(), backend.default_generators[backend.current_device()]
    sound_state = generator.clone_state()
    try:
        with backend.graph(graph, stream=backend.current_stream()):
            result = work()
    except Exception:
        # A failed capture can leave the generator in a state in which it refuses to draw.
        generator.graphsafe_set_state(sound_state)
        raise

    def replay() -> T:
        with backend.device(device):
            graph.replay()
        return result

    return replay


def relative_error(found: Sequence[Tensor], expected: Sequence[Tensor]) -> float:
    """Give the largest distance of a pair of tensors, as a share of the expected one's norm."""
    pairs = zip(found, expected, strict=True)
    errors = [(x.float() - y).norm() / y.norm().clamp(min=1e-30) for x, y in pairs]
    return float(torch.stack(errors).nan_to_num(math.inf).max())


def first_line(error: Exception) -> str:
    """Describe a library's error in one line."""
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0].removesuffix(": ")
