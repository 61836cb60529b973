"""A device named `pretend`, which computes on the CPU but is as strict as a GPU.

It refuses mixed devices and `.numpy()`, and knows which operations would make the host wait for a
GPU. Its graphs repeat operations on the same memory, as CUDA's do, and run no Python in between.
`register` changes the process for good, through private parts of torch, so only a test's
subprocess may call it.
"""

from contextlib import contextmanager, nullcontext
from functools import cache, partial

import torch
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import (
    _DummyBackendModule,
    _setup_privateuseone_for_python_backend,
)

aten = torch.ops.aten
DEVICE, CPU = torch.device("privateuseone", 0), torch.device("cpu")
COPIES = (aten._to_copy, aten.copy_)
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
DATA_DEPENDENT = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Graph:
    def __init__(self):
        self.operations, self.overwritten = [], []
        self.replays = 0

    def save(self, op, arguments):
        """Keep what an operation may overwrite, since a real capture computes nothing."""
        if op._schema.is_mutable:
            self.overwritten += [(x.detach(), x.clone()) for x in tensors_in(arguments)]

    def record(self, op, arguments, result):
        memory = {x.untyped_storage().data_ptr() for x in tensors_in(arguments)}
        is_new = [x.untyped_storage().data_ptr() not in memory for x in tensors_in(result)]
        if any(is_new) or (op._schema.is_mutable and torch.Tag.inplace_view not in op.tags):
            frozen = tree_map_only(torch.Tensor, torch.Tensor.detach, (arguments, result))
            self.operations.append((op, *frozen))

    @torch.no_grad()
    def replay(self):
        self.replays += 1
        for op, (args, kwargs), result in self.operations:
            for old, new in zip(tensors_in(result), tensors_in(op(*args, **kwargs)), strict=True):
                old.copy_(new)


def tensors_in(value):
    return [x for x in tree_leaves(value) if isinstance(x, torch.Tensor)]


class Generator:
    """Like CUDA's, it refuses to draw after a failed capture, until it is given a sound state."""

    is_sound = True

    def clone_state(self):
        return self.is_sound

    def graphsafe_set_state(self, state):
        self.is_sound = state


class Backend(_DummyBackendModule):
    CUDAGraph, Stream, current_stream = Graph, object, object
    device = stream = nullcontext
    default_generators = (Generator(),)

    def synchronize(self):
        wait("synchronize")

    @contextmanager
    def graph(self, graph, stream):
        self.default_generators[0].is_sound = False
        with rules(may_wait=False, graph=graph), torch.random.fork_rng([]):
            try:
                yield
            finally:
                for tensor, value in reversed(graph.overwritten):
                    tensor.copy_(value)
        self.default_generators[0].is_sound = True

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
    graph = None  # that is being captured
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
    if op is aten._conj.default:  # It only sets a flag, which torch ignores within this dispatch.
        op = aten._conj_physical.default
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
        elif on_host and (Rules.graph or not is_queued):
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

    if graph := Rules.graph:
        graph.save(op, (plain_args, plain_kwargs))
    elif (
        torch.Tag.nondeterministic_seeded in op.tags and not Backend.default_generators[0].is_sound
    ):
        raise RuntimeError("the generator is still in a capture")
    result = op(*plain_args, **plain_kwargs)
    if graph:
        graph.record(op, (plain_args, plain_kwargs), result)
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
    torch.compiler.set_stance("force_eager")  # It has no compiler.
    library = torch.library.Library("aten", "IMPL")
    library.impl("_copy_from", copy_from, "PrivateUse1")
    # These operations take no tensor, so they reach the backend and not the subclass.
    ranges = (aten.arange.default, aten.arange.start, aten.arange.start_step)
    for op in (aten.empty.memory_format, aten.empty_strided.default, aten.eye.default, *ranges):
        library.impl(op, partial(compute, op), "PrivateUse1")
    return library
