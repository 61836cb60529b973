"""The checks that `test_device.py` runs in a process of their own, on the pretend device."""

import io
import sys
from contextlib import redirect_stderr
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

from benchmarks import gpu_smoke
from ltlkit.config import shipped
from ltlkit.config.metadata import Decoding
from ltlkit.models.transformer import beam_search
from ltlkit.models.transformer.losses import AdaCos
from ltlkit.runs.model_files import load_model
from ltlkit.runtime.attention import fused_attention
from tests import pretend_device
from tests.pretend_device import DEVICE, Waited, rules


def forbid_waits():
    return rules(may_wait=False)


def check_that_the_device_is_strict():
    x = torch.arange(3.0, device=DEVICE)
    waits = [x.tolist, x.nonzero, x.sum().item, lambda: x[x > 1], lambda: x[torch.tensor([0])]]
    waits += [lambda: torch.ones(1).to(DEVICE), lambda: torch.tensor([1], device=DEVICE)]
    for operation in waits:
        with forbid_waits(), pytest.raises(Waited):
            operation()
    with pytest.raises(RuntimeError, match="of the host and of the device"):
        x + torch.ones(3)
    with pytest.raises((RuntimeError, TypeError)):
        x.numpy()


def check_that_attention_pads_heads_and_avoids_cudnn():
    attend, calls = torch.nn.functional.scaled_dot_product_attention, []

    def spy(queries, *arguments, **options):
        calls.append((queries.shape[-1], torch.backends.cuda.cudnn_sdp_enabled()))
        return attend(queries, *arguments, **options)

    parts = torch.randn(3, 2, 2, 5, 12)
    with patch("torch.nn.functional.scaled_dot_product_attention", spy):
        found = fused_attention(*parts.transpose(2, 3).to(DEVICE), is_causal=True).transpose(1, 2)
    torch.testing.assert_close(found.cpu(), attend(*parts, is_causal=True))
    assert calls == [(16, False)] and torch.backends.cuda.cudnn_sdp_enabled()


def check_that_a_transformer_step_never_waits(data):
    for more in ({}, {"embedding": "alpha-renaming"} | gpu_smoke.PAPER):
        gpu_smoke.check_steps(data, "pretend", gpu_smoke.TRANSFORMER | more, forbid_waits)
    # One look at a value is enough to fail it.
    looking = patch.object(AdaCos, "_adapt", lambda self, cosines, _: float(cosines.max()))
    with looking, pytest.raises(SystemExit, match="was not captured"):
        gpu_smoke.check_steps(data, "pretend", gpu_smoke.TRANSFORMER, forbid_waits)


def check_that_beam_search_waits_only_between_runs_of_tokens():
    extend, written = beam_search._Search._extend, []

    def without_waiting(self):
        with forbid_waits():
            extend(self)
        written.append(len(self._beams.rows))

    on_cpu, model = (load_model(shipped.locate("paper-prop"), x) for x in ("cpu", "pretend"))
    problems = ["a", "&&&&a!bc!de", "|xorab!c", "&a!a"]
    for complete in (False, True):
        expected = on_cpu.answer(problems, 3, complete)
        with patch.object(beam_search._Search, "_extend", without_waiting):
            assert model.answer(problems, 3, complete) == expected
    # The short answers are handed out once the device has its next tokens to work on.
    written.clear()
    with patch.object(beam_search._Search, "_extend", without_waiting):
        assert next(model.top_answers(problems[:2], Decoding(), 0)) == (0, "a1")
    assert written == [2] * 8 + [1] * 8


def check_that_a_lack_of_memory_names_a_flag(data, run):
    wide = {"model": run, "beam": 900}
    for arguments, flags, elements, advice in [
        (
            ("train", data, "--resume"),
            {"out": run, "steps": 9, "batch_size": 80},
            3000,
            "--batch-size",
        ),
        (("evaluate", data), wide | {"draws": 1}, 3000, "--beam"),
        (("solve", "-f", "a"), wide | {"engine": "model"}, 3000, "--beam"),
        (("solve", "-f", "a"), wide, 10, "--device cpu"),
    ]:
        errors = io.StringIO()
        with (
            rules(most_elements=elements),
            redirect_stderr(errors),
            pytest.raises(SystemExit) as stop,
        ):
            gpu_smoke.ltlkit(*arguments, **flags, device="pretend")
        message = errors.getvalue().splitlines()[-1]
        assert stop.value.code == 2 and "ran out of memory" in message and advice in message


if __name__ == "__main__":
    pretend_device.register()
    check_that_the_device_is_strict()
    check_that_attention_pads_heads_and_avoids_cudnn()
    check_that_beam_search_waits_only_between_runs_of_tokens()
    data = gpu_smoke.make_data(out := Path(sys.argv[1]))
    check_that_a_transformer_step_never_waits(data)
    for name, settings in gpu_smoke.MODELS.items():
        gpu_smoke.check_commands(data, out / name, "pretend", settings)
    check_that_a_lack_of_memory_names_a_flag(data, out / "transformer/device")
    print("all checks have passed")
