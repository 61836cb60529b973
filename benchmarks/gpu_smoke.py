"""Train, resume, evaluate and solve on a device with tiny models, and compare it with the CPU."""

import argparse
import json
import logging
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import torch

from ltlkit import cli
from ltlkit.runs.run_files import read_metrics
from ltlkit.runtime.graphs import has_graphs
from ltlkit.training.resolve import resolve_settings
from ltlkit.training.steps import CapturedSteps
from ltlkit.training.trainer import Trainer

SMALL = {"width": 24, "feed_forward": 32, "batch_size": 8}
# Its heads have a width of 12, which the fused attention kernels take only after padding.
TRANSFORMER = SMALL | {"heads": 2, "encoder_layers": 1, "decoder_layers": 1, "random_width": 8}
WITH_DRAFTS = {"drafts": 2, "symbol_heads": True, "random_method": "orthogonal", "stray_decay": 0.1}
WITH_DRAFTS |= {"width": 64, "heads": 4, "loss": "cross-entropy", "validation_samples": 0}
MODELS = {
    "drafting": SMALL | {"architecture": "drafting", "validation_samples": 0},
    "with-drafts": TRANSFORMER | WITH_DRAFTS,
    "transformer": TRANSFORMER | {"precision": "fp32", "validation_samples": 2},
    "looped": SMALL | {"architecture": "looped", "revision": 1, "validation_samples": 0},
}
PAPER = {"tree_context": False, "dropout": 0.1, "optimizer": "adamw", "length_penalty": 1}
PAPER |= {"mask_special_tokens": True, "rotary_cross_attention": True}
COPYING = {"copy_head": True, "loss": "cross-entropy"}
# Between them, they have every setting that changes what a step of the transformer computes.
VARIANTS = {
    "default": {},
    "paper": PAPER,
    "renaming": {"embedding": "alpha-renaming", "symbols": 7, "tie": False, "reset_every": 2},
    "per-sample": {"draw_per_sample": True, "random_method": "orthogonal", "symbol_heads": True},
    "lexinvariant": {"embedding": "lexinvariant", "random_share": "0..1"} | COPYING,
}
LOSS_TOLERANCE = 0.01  # relative; devices round differently


def ltlkit(*arguments: object, **flags: object) -> None:
    """Run a command in this process. Wrong and unknown answers are results here, not failures."""
    named = {f"--{key.replace('_', '-')}": value for key, value in flags.items()}
    options = [flag if value is True else f"{flag}={value}" for flag, value in named.items()]
    sys.argv = ["ltlkit", *map(str, arguments), *options]
    print("$", *sys.argv, flush=True)
    try:
        cli.main()
    except SystemExit as stop:
        if stop.code not in (0, 1, 3):
            raise


def check_commands(data: Path, out: Path, device: str, settings: Mapping[str, object]) -> None:
    """Require a resumed run to have the same losses on the device as on the CPU, and use it."""
    flags = {**settings, "report_seconds": 0, "warm_up_steps": 0}
    for run, where in ((out / "cpu", "cpu"), (out / "device", device)):
        ltlkit("train", data, "--overwrite", out=run, steps=2, device=where, **flags)
        ltlkit("train", data, "--resume", out=run, steps=3, device=where)
    expected, found = ([r["loss"] for r in read_metrics(out / name)] for name in ("cpu", "device"))
    pairs = zip(expected, found, strict=True)
    # The encoder-decoder samples its drafts on the device, and a GPU's generator gives other
    # numbers than the CPU's.
    is_comparable = not ("drafts" in settings and device.startswith("cuda"))
    if is_comparable and not all(math.isclose(*pair, rel_tol=LOSS_TOLERANCE) for pair in pairs):
        sys.exit(f"the losses on {device} are {found}, but on the CPU {expected}")

    asking = {"model": out / "device", "device": device, "loops": 1}
    ltlkit("evaluate", data, **asking, limit=2, renamings=0, draws=2, spread=0)
    answers = out / "answers.jsonl"
    ltlkit("solve", "--overwrite", "-f", "a U b", **asking, engine="model", out=answers)
    if json.loads(answers.read_text())["engine"] != "model":
        sys.exit(f"the model gave no answer in {answers}")


def check_steps(
    data: Path,
    device: str,
    settings: Mapping[str, object],
    forbid_waits: Callable[[], AbstractContextManager[object]],
) -> None:
    """Take training steps under `forbid_waits`, captured and not, after a first one to set up."""
    flags, run = {**settings, "device": device}, data / "unwritten"
    trainer = Trainer(resolve_settings(data, flags, run, resume=False, overwrite=True), run)
    trainer.take_step()
    if has_graphs(trainer.device) and not isinstance(trainer.steps, CapturedSteps):
        sys.exit(f"a step with {settings} was not captured")
    with forbid_waits():
        for _ in range(2):
            trainer.take_step()
        trainer.uncaptured.take(trainer.step, rate=0.0)


@contextmanager
def forbid_cuda_waits() -> Iterator[None]:
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


def make_data(out: Path) -> Path:
    ltlkit("generate", "ltl", count=100, size="3..8", workers=1, out=out / "data")
    return out / "data"


def make_pairs(out: Path) -> Path:
    """Make a user's task, whose defaults differ from those for formulas."""
    calls = (f"f{n % 7}({', '.join(f'v{digit}' for digit in str(n))})" for n in range(0, 9000, 37))
    pairs = ({"problem": call, "answer": f"v10 = {call}"} for call in calls)
    (file := out / "pairs.jsonl").write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    ltlkit("generate", "pairs", "--from", file, symbols="v[0-9]+", out=out / "pairs")
    return out / "pairs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--device", default="cuda")
    arguments = parser.parse_args()
    out, device = arguments.out, arguments.device
    is_cuda = device.startswith("cuda")
    if is_cuda and not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} sees no GPU. Is it a CUDA build?")
    print(
        f"torch {torch.__version__} on {torch.cuda.get_device_name(device) if is_cuda else device}"
    )
    # A warning tells of a kernel or a capture that has failed, which `train` would survive.
    logging.getLogger("ltlkit").addFilter(lambda warning: sys.exit(warning.getMessage()))
    data = make_data(out)
    for name, settings in MODELS.items():
        check_commands(data, out / name, device, settings)
    forbid_waits = forbid_cuda_waits if is_cuda else nullcontext
    for more in VARIANTS.values():
        check_steps(data, device, TRANSFORMER | more, forbid_waits)
    check_steps(make_pairs(out), device, TRANSFORMER, forbid_waits)
    print("The smoke test has passed.")


if __name__ == "__main__":
    main()
