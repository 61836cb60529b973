"""The Triton kernels, as far as they can be tested without a GPU."""

import sys

import pytest
import torch

from ltlkit.models.transformer import kernels
from ltlkit.models.transformer.layers import padded_attention
from tests.conftest import run_checks

CHECKS = "tests.ltlkit.models.transformer.compiled.triton_checks"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Triton is built only for Linux")


@on_linux
def test_in_the_interpreter_they_give_the_results_and_gradients_of_torch(datasets):
    run_checks(CHECKS, "interpret", datasets, TRITON_INTERPRET="1")


@on_linux
def test_they_compile_for_the_a100_and_the_h100(tmp_path):
    run_checks(CHECKS, "build", TRITON_CACHE_DIR=str(tmp_path))


def test_where_they_cannot_run_torch_takes_over_and_the_user_is_told(caplog):
    assert kernels.tested_gpu_kernel(torch.device("cpu"), torch.float32, 16) is padded_attention
    assert "our attention kernel does not run here" in caplog.text
