"""Data-parallel training under `torchrun`. A lone process counts as a group of one.

What they tell each other besides gradients and AdaCos's statistics goes from host to host, so it
never waits for a GPU.
"""

import gc
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed
from torch.nn import functional

from solvers.support.errors import LtlkitError

T = TypeVar("T")

_LOST_PEER = re.compile("Connection (closed|reset) by peer|Broken pipe")


@dataclass(frozen=True)
class ProcessGroup:
    rank: int = 0
    size: int = 1

    @classmethod
    def current(cls) -> "ProcessGroup":
        if not (distributed.is_available() and distributed.is_initialized()):
            return cls()
        return cls(distributed.get_rank(), distributed.get_world_size())

    @property
    def is_writer(self) -> bool:
        return self.rank == 0

    @property
    def share(self) -> slice:
        """This process's part of a list that all of them have."""
        return slice(self.rank, None, self.size)

    def maximum(self, value: float) -> float:
        if self.size == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return float(shared)

    def gather(self, value: T) -> list[T]:
        """Collect each process's `value`, in order of rank."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def joined(self, values: Tensor) -> Tensor:
        """Join all processes' `values` along the last axis, padded with NaN to one length."""
        if self.size == 1:
            return values
        missing = int(self.maximum(values.shape[-1])) - values.shape[-1]
        values = functional.pad(values, (0, missing), value=math.nan)
        parts = [torch.empty_like(values) for _ in range(self.size)]
        distributed.all_gather(parts, values)
        return torch.cat(parts, dim=-1)


def local_processes() -> int:
    """Count the processes that `torchrun` has started on this machine."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


@contextmanager
def process_group() -> Iterator[ProcessGroup]:
    """Under `torchrun`, join the process group and take this one's GPU.

    The group's threads must end with the block: one that outlives it can abort Python's exit. So
    nothing that holds the group, such as a `Trainer`, may be left by then.
    """
    is_ours = "TORCHELASTIC_RUN_ID" in os.environ and not distributed.is_initialized()
    if is_ours:
        import_module("torch.distributed.nn")  # later, its defaults would hold the group
        if gpus := torch.cuda.device_count() if torch.cuda.is_available() else 0:
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
        # NCCL refuses two processes on one GPU. Gloo takes them, and copies through the host.
        has_own_gpu = gpus >= local_processes()
        distributed.init_process_group("cpu:gloo,cuda:nccl" if has_own_gpu else "gloo")
    try:
        yield ProcessGroup.current()
    except RuntimeError as error:
        if is_ours and _LOST_PEER.search(str(error)):
            raise LtlkitError("another process of this run has stopped") from None
        raise
    finally:
        if is_ours:
            gc.collect()
            distributed.destroy_process_group()
