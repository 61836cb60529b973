"""Time the beam search of the paper's models on the grid, beside a stock transformer's."""

import argparse
import warnings
from copy import deepcopy
from statistics import mean, median

import torch
from harness import print_table, summary
from peers.stock_transformer import Stock
from turns import in_turns, ratios

from ltlkit.config import shipped
from ltlkit.config.metadata import Decoding
from ltlkit.evaluation.samples import draw_grid, evenly
from ltlkit.evaluation.scoring import score_samples
from ltlkit.runs.model_files import load_model
from solvers.portfolio import Portfolio

BEAM, STOCK_FORMULAS, STOCK_BATCH = 3, 256, 64
HEADER = ["model", "formulas", "s to answer and check", "search over stock", "of which the kernel"]


def measure(name: str, given: argparse.Namespace) -> list[object]:
    model = load_model(shipped.locate(name), given.device)
    samples, vocabulary = draw_grid(model.task, given.formulas).samples, model.vocabulary
    problems, device = [s.problem for s in samples], next(model.network.parameters()).device

    def answer_and_check() -> None:
        with Portfolio() as portfolio:
            score_samples(
                model.task, samples, lambda x: model.top_answers(x, Decoding(), 0), portfolio
            )

    few = evenly(problems, STOCK_FORMULAS)
    sources = [torch.tensor(vocabulary.encode(problem)) for problem in few]
    lengths = [1 + max(map(len, map(vocabulary.encode, own))) for own in model.answer(few, BEAM)]
    stock = Stock(model.settings, vocabulary.ordinary + 10, device)

    def stock_search() -> None:
        """Search for as many steps as ours does on average. Weights do not affect its speed."""
        for start in range(0, len(few), STOCK_BATCH):
            part = slice(start, start + STOCK_BATCH)
            stock.beam_search(sources[part], BEAM, round(mean(lengths[part])))

    works = [answer_and_check, lambda: model.answer(problems, BEAM), stock_search]
    if device.type == "cpu" and model.network.fast_search:
        plain = deepcopy(model)
        plain.network.fast_search = None
        works.append(lambda: plain.answer(problems, BEAM))
    whole, ours, theirs, *in_torch = in_turns(works, given.turns, 0)
    theirs = [each * len(problems) / len(few) for each in theirs]
    gains = [summary(ratios(times, ours), 1) for times in (theirs, *in_torch)]
    return [name, f"{len(problems):,}", f"{median(whole):.1f}", *gains, ""][: len(HEADER)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formulas", type=int, default=12_300)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    warnings.filterwarnings("ignore", module="torch.nn.modules.transformer")
    print_table(HEADER, [measure(name, given) for name in shipped.PAPER])


if __name__ == "__main__":
    main()
