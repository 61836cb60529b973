"""Time the steps that `ltlkit train` takes, beside a stock transformer of the same size."""

import argparse
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean, median

import torch
from harness import ltlkit, print_table, summary
from peers.stock_transformer import Stock
from turns import in_turns, ratios, seconds

from data_gen.datasets.folder import open_for_training
from ltlkit.runtime.device import tuned_cpu
from ltlkit.runtime.memory import keep_freed_memory
from ltlkit.training.resolve import resolve_settings
from ltlkit.training.steps import CapturedSteps
from ltlkit.training.trainer import Trainer

EXAMPLES = Path(__file__).parents[1] / "examples"
RECIPES = {"default": "ltl", "paper-ltl": "ltl", "paper-prop": "prop"}  # and the logic of each
HEADER = ["recipe", "steps", "tokens in / out", "ms a step", "stock fp32", "stock bf16"]
HEADER += ["over the better one", "of matmul peak"]

Rows = list[tuple[torch.Tensor, ...]]


def matmul_peak(trainer: Trainer, each: float) -> float:
    """Measure the operations a second of a large matrix product, in the precision of training."""
    side = 8192 if trainer.device.type == "cuda" else 2048
    dtype = torch.bfloat16 if trainer.objective.bf16 else torch.float32
    matrix = torch.randn(side, side, device=trainer.device, dtype=dtype)
    return 2 * side**3 / min(in_turns([lambda: matrix @ matrix], 3, each)[0])


def useful_operations(network: torch.nn.Module, read: float, written: float) -> float:
    """Count a sample's mean operations: six for each layer weight that a real token meets."""
    weights = Counter[bool]()  # by whether they apply to the problem's tokens or to the answer's
    for name, weight in network.named_parameters():
        if weight.dim() == 2 and name.startswith(("encoder.", "decoder.")):
            reads = name.startswith("encoder.") or "cross_attention.key_value" in name
            weights[reads] += weight.numel()
    return 6 * (weights[True] * read + weights[False] * written)


def measure(trainer: Trainer, rows: Rows, turns: int, each: float) -> list[str]:
    model, settings = trainer.model, trainer.settings
    tokens = model.vocabulary.ordinary + model.metadata.symbols
    stock = Stock(settings, tokens, trainer.device)
    stock_steps = [partial(stock.take_step, rows, Random(0), bf16) for bf16 in (False, True)]
    seconds(trainer.take_step)  # which compiles
    ours, *theirs = in_turns([trainer.take_step, *stock_steps], turns, each)
    read, written = mean(len(s) for s, _ in rows), mean(len(t) - 1 for _, t in rows)
    operations = settings.batch_size * useful_operations(model.network, read, written)
    path = "captured" if isinstance(trainer.steps, CapturedSteps) else "uncaptured"
    return [
        f"{path}, {'bf16' if trainer.objective.bf16 else 'fp32'}",
        f"{read:.1f} / {written:.1f}",
        *(f"{1000 * median(times):,.2f}" for times in (ours, *theirs)),
        summary(ratios(min(theirs, key=median), ours), 1),
        f"{100 * operations / median(ours) / matmul_peak(trainer, each / 8):.0f}%",
    ]


def print_profile(trainer: Trainer) -> None:
    with torch.profiler.profile() as profile:
        seconds(trainer.take_step, 10)
    key = "self_cpu_time_total" if trainer.device.type == "cpu" else "self_device_time_total"
    print(profile.key_averages().table(sort_by=key, row_limit=25, header="Ten steps"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=4.0, help="of a turn")
    parser.add_argument("--count", type=int, default=20_000, help="samples to generate")
    parser.add_argument("--labels", default="spot", help="or shortest, which needs no Spot")
    parser.add_argument("--data", type=Path, help="an LTL dataset, in place of a generated one")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--profile", action="store_true", help="list the slowest kernels too")
    given = parser.parse_args()
    warnings.filterwarnings("ignore", module="torch.nn.modules.transformer")

    table = []
    for recipe in given.recipes:
        logic, run = RECIPES[recipe], given.out / recipe
        data = given.data if given.data and logic == "ltl" else given.out / logic
        if not (data / "train.txt").exists():
            ltlkit(
                "generate", logic, "--count", given.count, "--labels", given.labels, "--out", data
            )
        flags = {"architecture": "transformer", "data": data, "device": given.device}
        source = data if recipe == "default" else EXAMPLES / f"{recipe}.yaml"
        trainer = Trainer(resolve_settings(source, flags, run, False, False), run)
        samples = open_for_training(data).train[: given.count]
        rows = [
            tuple(map(torch.tensor, trainer.model.vocabulary.encode_sample(s))) for s in samples
        ]
        table.append([recipe, *measure(trainer, rows, given.turns, given.seconds)])
        if given.profile:
            print_profile(trainer)
    print_table(HEADER, table)


if __name__ == "__main__":
    keep_freed_memory()
    with tuned_cpu():
        main()
