"""A device named `pretend`, which computes on the CPU but is as strict as a GPU.

It refuses mixed devices and `.numpy()`, and knows which operations would make the host wait for a
GPU. `register` changes the process for good, through private parts of torch, so only a test's
subprocess may call it.
"""

from contextlib import contextmanager
from functools import cache, partial

import torch
from torch.utils.backend_registration import (
    _DummyBackendModule,
    _setup_privateuseone_for_python_backend,
)

aten = torch.ops.aten
DEVICE, CPU = torch.device("privateuseone", 0), torch.device("cpu")
COPIES = (aten._to_copy, aten.copy_)
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
DATA_DEPENDENT = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Backend(_DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16]

    # The device draws from the CPU's generator.
    def get_rng_state(self, device):
        return torch.get_rng_state()

    def set_rng_state(self, state, device):
        torch.set_rng_state(state)


class Waited(AssertionError):
    pass


class Rules:
    may_wait = True
    most_elements = float("inf")  # of one tensor


@contextmanager
def rules(**values):
    before = {key: getattr(Rules, key) for key in values}
    try:
        for key, value in values.items():
            setattr(Rules, key, value)
        yield
    finally:
        for key, value in before.items():
            setattr(Rules, key, value)


def wait(cause):
    if not Rules.may_wait:
        raise Waited(f"{cause} waits for the device")


class PretendTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values):
        if values.numel() > Rules.most_elements:
            raise torch.OutOfMemoryError("pretend out of memory")
        tensor = torch.Tensor._make_wrapper_subclass(
            cls,
            values.shape,
            values.stride(),
            values.storage_offset(),
            dtype=values.dtype,
            device=DEVICE,
        )
        tensor.on_host = values
        return tensor

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"PretendTensor({self.on_host})"

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return compute(op, *args, **kwargs or {})


def compute(op, *args, **kwargs):
    kind, target = op.overloadpacket, kwargs.get("device") or DEVICE
    given = []

    def unwrap(value):
        if isinstance(value, torch.Tensor):
            given.append(value)
        return CPU if isinstance(value, torch.device) else getattr(value, "on_host", value)

    plain_args = mapped(unwrap, args)
    plain_kwargs = {key: mapped(unwrap, value) for key, value in kwargs.items()}
    on_host = list(filter(is_host_tensor, given))
    if kind in COPIES:
        is_queued = kwargs.get("non_blocking") or (kind is aten.copy_ and any(args[2:]))
        if target.type == "cpu" or (kind is aten.copy_ and is_host_tensor(args[0])):
            wait("a copy to the host")
        elif on_host and not is_queued:
            wait("a blocking copy to the device")
    elif kind in INDEXING and not is_host_tensor(args[0]):
        if any(x is not None and (x.is_cpu or x.dtype == torch.bool) for x in args[1]):
            wait("indexing by a mask or by a tensor of the host")
        on_host = [x for x in args[2:] if is_host_tensor(x)]
    elif DATA_DEPENDENT.intersection(op.tags):
        wait(op)
    if kind not in COPIES and any(x.dim() for x in on_host):
        raise RuntimeError(f"{op} got tensors of the host and of the device")

    def wrap(value):
        if op._schema.is_mutable:  # it returns the argument that it has changed
            for tensor in given:
                if getattr(tensor, "on_host", tensor) is value:
                    return tensor
        return PretendTensor(value) if isinstance(value, torch.Tensor) else value

    result = op(*plain_args, **plain_kwargs)
    return result if target.type == "cpu" else mapped(wrap, result)


def mapped(function, value):
    if isinstance(value, list | tuple):
        return type(value)(mapped(function, item) for item in value)
    return function(value)


def is_host_tensor(value):
    return isinstance(value, torch.Tensor) and not isinstance(value, PretendTensor)


def copy_from(source, target, non_blocking=False):
    """Serve `torch.tensor(..., device=...)`, which bypasses the dispatch to subclasses."""
    wait("a blocking copy to the device")
    target.on_host.copy_(source)
    return target


@cache  # The kernels last only as long as the result.
def register():
    _setup_privateuseone_for_python_backend("pretend", Backend())
    library = torch.library.Library("aten", "IMPL")
    library.impl("_copy_from", copy_from, "PrivateUse1")
    # These operations take no tensor, so they reach the backend and not the subclass.
    ranges = (aten.arange.default, aten.arange.start, aten.arange.start_step)
    for op in (aten.empty.memory_format, aten.empty_strided.default, aten.eye.default, *ranges):
        library.impl(op, partial(compute, op), "PrivateUse1")
    return library
