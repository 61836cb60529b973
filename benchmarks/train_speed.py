"""Time training and beam search of the dual-part transformer against a stock one of its size."""

import argparse
import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import mean, median

import torch
from harness import ltlkit, print_table, summary
from peers.stock_transformer import Stock

from data_gen.datasets.folder import TrainingData, open_for_training
from ltlkit.models.transformer.encoder_decoder import Transformer
from ltlkit.runtime.device import tuned_cpu
from ltlkit.runtime.memory import keep_freed_memory
from ltlkit.training.resolve import resolve_settings
from ltlkit.training.trainer import Trainer

PAPER = Path(__file__).parents[1] / "examples/paper-ltl.yaml"
BEAM, FORMULAS_AT_ONCE = 3, 64


def seconds(work: Callable[[], object], times: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(times):
        work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return (time.perf_counter() - started) / times


def in_turns(works: list[Callable[[], object]], turns: int, each: float) -> list[list[float]]:
    """Time the works in alternation, for about `each` seconds a turn, and list each one's times."""
    counts = [max(1, round(each / seconds(work))) for work in works]
    times = [list(map(seconds, works, counts)) for _ in range(turns)]
    return [list(own) for own in zip(*times, strict=True)]


def ratios(slow: list[float], quick: list[float]) -> list[float]:
    return [one / other for one, other in zip(slow, quick, strict=True)]


def matmul_peak(trainer: Trainer, each: float) -> float:
    """Measure the operations a second of a large matrix product, in the precision of training."""
    side = 8192 if trainer.device.type == "cuda" else 2048
    dtype = torch.bfloat16 if trainer.objective.bf16 else torch.float32
    matrix = torch.randn(side, side, device=trainer.device, dtype=dtype)
    return 2 * side**3 / min(in_turns([lambda: matrix @ matrix], 3, each)[0])


def useful_operations(network: Transformer, rows: list[tuple[torch.Tensor, torch.Tensor]]) -> float:
    """Count a sample's mean operations: six for each layer weight that a real token meets."""
    weights = Counter[bool]()  # by whether they apply to the problem's tokens or to the answer's
    for name, weight in network.named_parameters():
        if weight.dim() == 2 and name.startswith(("encoder.", "decoder.")):
            reads = name.startswith("encoder.") or "cross_attention.key_value" in name
            weights[reads] += weight.numel()
    return 6 * mean(weights[True] * len(s) + weights[False] * (len(t) - 1) for s, t in rows)


def embedding_work(trainer: Trainer) -> Callable[[], None]:
    """Return a step's work on the dual-part embedding: the draw, the matrix and its gradient."""
    embedding = trainer.model.network.embeddings[0]

    def work() -> None:
        embedding.redraw()
        embedding.weight.sum().backward()
        embedding.zero_grad()

    return work


def measure(trainer: Trainer, dataset: TrainingData, arguments: argparse.Namespace) -> list[str]:
    samples, tests = dataset.train, dataset.val[: arguments.formulas]
    turns, each = arguments.turns, arguments.seconds
    model, settings, rng = trainer.model, trainer.settings, Random(0)
    vocabulary = model.vocabulary
    rows = [tuple(map(torch.tensor, vocabulary.encode_sample(sample))) for sample in samples]
    stock = Stock(settings, vocabulary.ordinary + model.metadata.symbols, trainer.device)
    works = [trainer.take_step, lambda: stock.take_step(rows, rng), embedding_work(trainer)]
    for work in works:
        seconds(work, 3)
    ours, theirs, embedding = in_turns(works, turns, each)
    operations = settings.batch_size * useful_operations(model.network, rows)
    share = operations / median(ours) / matmul_peak(trainer, each / 8)
    rates = [settings.batch_size / median(times) for times in (ours, theirs)]

    steps = arguments.count // 64  # before decoding, so that answers have their natural lengths
    student = Trainer(replace(settings, batch_size=64, steps=steps), trainer.run)
    seconds(student.take_step, steps)
    problems = [sample.problem for sample in tests]
    sources = [torch.tensor(vocabulary.encode(problem)) for problem in problems]
    beams = student.model.answer(problems, BEAM)
    lengths = [1 + max(len(vocabulary.encode(answer)) for answer in own) for own in beams]

    def stock_search() -> None:
        """Search for as many steps as ours does on average. Weights do not affect its speed."""
        for start in range(0, len(sources), FORMULAS_AT_ONCE):
            part = slice(start, start + FORMULAS_AT_ONCE)
            stock.beam_search(sources[part], BEAM, round(mean(lengths[part])))

    searches = in_turns(
        [lambda: student.model.answer(problems, BEAM), stock_search], turns, each / 4
    )
    return [
        f"{rates[0]:,.0f} / {rates[1]:,.0f}",
        summary(ratios(theirs, ours), 1),
        f"{100 * share:.0f}%",
        f"{100 * median(ratios(embedding, ours)):.2f}%",
        summary(ratios(searches[1], searches[0]), 1),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=4.0, help="of a turn of training")
    parser.add_argument("--count", type=int, default=20_000, help="samples to generate")
    parser.add_argument("--labels", default="spot", help="or shortest, which needs no Spot")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--formulas", type=int, default=256, help="for beam search")
    parser.add_argument("--sizes", nargs="+", default=["default", "paper"])
    arguments = parser.parse_args()
    data = arguments.out / "data"
    ltlkit(
        "generate", "ltl", "--count", arguments.count, "--labels", arguments.labels, "--out", data
    )
    dataset = open_for_training(data)
    warnings.filterwarnings("ignore", module="torch.nn.modules.transformer")

    table = []
    for size in arguments.sizes:
        run = arguments.out / size
        flags = {"architecture": "transformer", "data": data, "device": arguments.device}
        flags |= {"dropout": 0, "length_penalty": 0}  # the stock model has neither
        settings = resolve_settings(PAPER if size == "paper" else data, flags, run, False, False)
        table.append([size, *measure(Trainer(settings, run), dataset, arguments)])
    header = ["size", "samples/s, ours / stock", "training", "of matmul peak", "embedding"]
    print_table([*header, "beam search"], table)


if __name__ == "__main__":
    keep_freed_memory()
    with tuned_cpu():
        main()
