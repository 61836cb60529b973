"""The scores of the shipped transformers, beside the trivial baselines.

    python benchmarks/shipped_transformers.py OUT [--logics ltl prop] [--sets NAME ...]

An answer is the top beam of 3, and the built-in checker sees it only afterwards. The test sets are
kept in OUT, and drawn again only if they are missing.
"""

import argparse
import json
from itertools import islice
from pathlib import Path
from statistics import fmean

import torch
from harness import print_table

from data_gen.compiled.text import encode
from data_gen.datasets import baselines
from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import draw_split
from data_gen.settings import DataSettings
from data_gen.splits import ORDERED_RULE
from data_gen.task import Task
from data_gen.tasks import TASKS
from ltlkit.config import shipped
from ltlkit.metrics.alpha_covariance import covariance, inverse, renamings
from ltlkit.models.transformer.drafting.adapter import DraftingModel
from ltlkit.runs.model_files import load_model
from solvers.compiled.rows import Rows
from solvers.support.files import write_file

# Each set's settings of `generate`, and its number of formulas.
SETS = {
    "standard": ({}, 10_000),
    "grid": ({"grid": True}, 10_000),
    "hard": ({"hard": True}, 10_000),
    "wide": ({"wide": True}, 500),
} | {
    f"{count} propositions": (
        {"aps": f"{count}..{count}", "size": f"{3 * count - 2}..{3 * count}"},
        100,
    )
    for count in (10, 20, 50, 100)
}
ONE_PROPOSAL = 1000  # formulas of each set that are also answered without revising the draft
RENAMED, RENAMINGS = 200, 120


def test_set(task: Task, name: str, out: Path) -> list[Sample]:
    path, (flags, count) = out / f"{task.name}-{name.replace(' ', '-')}.json", SETS[name]
    if not path.exists():
        # The shipped models were trained under this split rule.
        samples = draw_split(task, DataSettings(**flags), "test", count, ORDERED_RULE)
        write_file(path, json.dumps(samples))
    return [Sample(*pair) for pair in json.loads(path.read_text())]


def spread(samples: list[Sample], count: int) -> list[Sample]:
    """Take this many samples, evenly over the sizes."""
    by_size = sorted(samples, key=lambda sample: len(encode(sample.problem)))
    return by_size[:: max(1, len(samples) // count)][:count]


def correct_answers(model: DraftingModel, samples: list[Sample]) -> list[tuple[str, str]]:
    """Return the model's answer and the label, for each sample that it gets right."""
    answers = [beams[0] for beams in model.answer([sample.problem for sample in samples])]
    pairs = zip(samples, answers, strict=True)
    return [(own, label) for (problem, label), own in pairs if model.task.is_correct(problem, own)]


def literal_ratio(model: DraftingModel, pairs: list[tuple[str, str]]) -> float:
    """Divide the literals in the correct answers by those in the same formulas' labels."""
    tokenizer = model.task.tokenizer
    own, labels = (
        sum(token in tokenizer.index for text in texts for token in tokenizer.tokenize(text))
        for texts in zip(*pairs, strict=True)
    )
    return own / labels


def with_one_proposal(model: DraftingModel, samples: list[Sample]) -> float:
    """Let the encoder choose only between the empty draft and its first proposal."""
    model.network.most_drafts = 2
    share = len(correct_answers(model, samples)) / len(samples)
    model.network.most_drafts = model.settings.drafts
    return share


def alpha_covariance(model: DraftingModel, samples: list[Sample]) -> float:
    """Compare the answers as text, so that even the order of their literals must agree."""
    tokenizer, scores = model.task.tokenizer, []
    problems = {p: renamings(tokenizer.names_in(p), p, 5, RENAMINGS) for p, _ in samples}
    variants = [tokenizer.rename(p, each) for p, every in problems.items() for each in every]
    answers = (beams[0] for beams in model.answer(variants))
    for every in problems.values():
        undone = [
            tuple(back.get(token, token) for token in tokenizer.tokenize(answer))
            for renaming, answer in zip(every, islice(answers, len(every)), strict=True)
            for back in [inverse(renaming, tokenizer.names_in(answer))]
        ]
        scores += [covariance(undone)] if len(undone) > 1 else []
    return fmean(scores)


def row(model: DraftingModel, name: str, samples: list[Sample]) -> list[str]:
    formulas, right = Rows.of([encode(s.problem) for s in samples]), correct_answers(model, samples)
    trivial = baselines.scores(formulas, model.task.logic, baselines.symbol_count(formulas), None)
    is_main = len(samples) > ONE_PROPOSAL
    return [
        name,
        f"{len(samples):,}",
        f"**{100 * len(right) / len(samples):.2f}**",
        f"{literal_ratio(model, right):.2f}" if right else "",
        f"{100 * with_one_proposal(model, spread(samples, ONE_PROPOSAL)):.1f}" if is_main else "",
        *(f"{100 * share:.1f}" for share in trivial.values()),
    ]


def main(out: Path, logics: list[str], names: list[str]) -> None:
    for logic in logics:
        sets = {name: test_set(TASKS[logic], name, out) for name in names}
        model = load_model(shipped.FOLDER / f"{logic}-transformer", torch.device("cpu"))
        assert isinstance(model, DraftingModel)
        print(f"`{logic}-transformer`\n")
        measures = ["formulas", "**correct**", "literals", "one proposal"]
        trivial = ["random values", "everything true", *["best constant trace"] * (logic == "ltl")]
        rows = (row(model, name, samples) for name, samples in sets.items())
        print_table(["test set", *measures, *trivial], rows)
        if "standard" in sets:
            share = alpha_covariance(model, spread(sets["standard"], RENAMED))
            print(f"Its alpha-covariance on the standard set is {100 * share:.2f}.\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the test sets")
    parser.add_argument("--logics", nargs="+", choices=("ltl", "prop"), default=("ltl", "prop"))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    arguments = parser.parse_args()
    main(arguments.out, arguments.logics, arguments.sets)
