"""The checks of the Triton kernels, which `test_gpu_attention.py` runs in processes of their own.

Triton decides on import whether it interprets a kernel on the CPU or compiles it for a GPU.
"""

import sys
from itertools import product
from pathlib import Path
from unittest.mock import patch

import torch
import triton
from torch._dynamo.testing import CompileCounterWithBackend
from triton.backends.compiler import GPUTarget
from triton.runtime import driver

from ltlkit.models.transformer import kernels
from ltlkit.models.transformer.compiled import gpu_attention as module
from ltlkit.models.transformer.compiled.gpu_attention import gpu_attention
from ltlkit.models.transformer.layers import PackedAttention, RelationBias, padded_attention
from ltlkit.models.transformer.packing import Packing
from tests.ltlkit.models.transformer.padded_twin import (
    PAPER,
    assert_as_padded,
    first_batch,
    noisy_network,
)

CPU = torch.device("cpu")


def packed(lengths, spare):
    lengths = torch.tensor(lengths)
    return Packing.of(torch.arange(lengths.max()) < lengths[:, None], int(lengths.sum()) + spare)


def results(kernel, kind, width, dtype=torch.float32):
    """Attend across the edges of tiles, with fillers that lack queries or lack keys."""
    torch.manual_seed(0)
    queries = packed([1, 16, 35], spare=3)
    keys = packed([17, 2, 33], spare=2) if kind == "cross" else queries
    inputs = [torch.randn(len(x.places), 2, width, dtype=dtype) for x in (queries, keys, keys)]
    inputs, bias = [x.requires_grad_() for x in inputs], None
    if kind == "tree":
        inputs.append(torch.randn(2, 25, requires_grad=True))
        bias = RelationBias(torch.randint(25, (3, 35, 35), dtype=torch.uint8), inputs[3])
    out = PackedAttention(kernel, queries, keys, kind == "causal", bias)(*inputs[:3])
    direction = torch.randn_like(out).masked_fill(queries.is_spare[:, None, None], 0)
    return [out * (direction != 0), *torch.autograd.grad(out, inputs, direction)]


def interpret(datasets):
    for kind, width in [("plain", 22), ("causal", 16), ("cross", 6), ("tree", 16)]:
        found, expected = (results(each, kind, width) for each in (gpu_attention, padded_attention))
        torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)

    assert kernels.tested_gpu_kernel(CPU, torch.float32, 16) is gpu_attention
    with patch.object(module, "gpu_attention", lambda *given: 1.1 * padded_attention(*given)):
        assert kernels.tested_gpu_kernel(CPU, torch.float32, 8) is padded_attention

    # The whole model, with its layers traced as `torch.compile` traces them on a GPU.
    for given in (PAPER, {}):
        network, backend = noisy_network("ltl", **given), CompileCounterWithBackend("aot_eager")
        network.choose_kernel = lambda *_: gpu_attention
        with torch.compiler.set_stance(force_backend=backend), kernels.compiled_layers(network):
            assert_as_padded(network, first_batch(datasets, "ltl", 3), spare=2)
        assert backend.frame_count == 2, "each stack is compiled once, and not each layer"


class Driver:
    """Stands in for a GPU's driver, as far as compiling needs one."""

    def __init__(self, capability):
        self.capability = capability

    def get_current_target(self):
        return GPUTarget("cuda", self.capability, 32)

    def get_current_device(self):
        return self.capability  # a kernel keeps its binaries by device

    def get_current_stream(self, device):
        return 0


def build():
    """Compile for each launch with that launch's own arguments, and run nothing."""
    run, binaries = triton.JITFunction.run, []

    def compile_only(self, *arguments, **options):
        binaries.append(run(self, *arguments, **options | {"warmup": True}))

    cases = [("plain", 22, torch.bfloat16), ("causal", 16, torch.bfloat16)]
    cases += [("tree", 16, torch.bfloat16), ("cross", 16, torch.float32)]
    with patch.object(triton.JITFunction, "run", compile_only):
        for capability, (kind, width, dtype) in product((80, 90), cases):
            driver.set_active(Driver(capability))
            results(gpu_attention, kind, width, dtype)
            for binary in (binaries.pop(), binaries.pop()):
                assert binary.asm["cubin"] and f".target sm_{capability}" in binary.asm["ptx"]
                # Tensor cores for bf16, and none for fp32, which they would round.
                assert ("mma.sync" in binary.asm["ptx"]) == (dtype == torch.bfloat16)


if __name__ == "__main__":
    with patch("ltlkit.models.transformer.packing._FILLERS", 4):  # the interpreter is slow
        interpret(Path(sys.argv[2])) if sys.argv[1] == "interpret" else build()
    print("all checks have passed")
