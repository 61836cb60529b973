"""The scores of the shipped drafting transformers, beside the trivial baselines.

    python benchmarks/shipped_transformers.py OUT [--logics ltl prop] [--sets NAME ...]

A score counts the model's first candidate, found within the default time limit. The checker sees it
only afterwards. The set `curve` draws the score against the number of names, as OUT/names.png.

OUT keeps each test set, and each result under a hash of the model's files, so parts may run at the
same time and a last run prints them all. Delete OUT/results after a change to how models answer.
"""

import argparse
import hashlib
import json
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import many_names
import torch
from harness import print_table
from matplotlib.figure import Figure

from data_gen.compiled.text import encode
from data_gen.datasets import baselines
from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import draw_split
from data_gen.settings import DataSettings
from data_gen.tasks import TASKS
from data_gen.tokenizers import POLISH
from ltlkit import check_all
from ltlkit.config import shipped
from ltlkit.config.metadata import Decoding
from ltlkit.metrics.alpha_covariance import covariance, inverse, renamings
from ltlkit.models.base import Model
from ltlkit.runs.model_files import load_model
from ltlkit.runs.run_files import CONFIG, WEIGHTS
from solvers.compiled.rows import Rows
from solvers.logic.formula import Logic
from solvers.portfolio import DEFAULT_TIMEOUT
from solvers.support.files import write_file
from solvers.syntax import polish

# The settings of `generate` for each generated set. The other sets are built by `many_names`.
GENERATED: dict[str, dict[str, Any]] = {
    "standard": {},
    "grid": {"grid": True},
    "hard": {"hard": True},
}
WITH_MANY_NAMES = ("literals", "woven-50", "woven-100", "random-100")
AS_PEOPLE_WRITE = ("published", "dwyer", "turns", "requests", "patrols")
SETS = (*GENERATED, "covariance", *WITH_MANY_NAMES, *AS_PEOPLE_WRITE, "curve")
GENERATED_FORMULAS, CURVE_FORMULAS = 10_000, 30
RENAMED, RENAMINGS = 200, 120
SECONDS_TO_STOP = 0.5  # An answer that is later than this after the time limit counts as wrong.
TITLES = {"ltl": "LTL", "prop": "propositional logic"}

LogicName = Literal["ltl", "prop"]


def kept(path: Path, compute: Callable[[], Any]) -> Any:
    if not path.exists():
        write_file(path, json.dumps(compute()))
    return json.loads(path.read_text())


@cache
def loaded(run: Path) -> Model:
    model = load_model(run, "cpu")
    first_answers(model, ["&ab"])  # so that no timed answer pays for the start
    return model


def first_answers(model: Model, problems: Sequence[str]) -> list[str | None]:
    """Give None for a formula that is past the model's limits."""
    formulas = list(map(polish.parse_formula, problems))
    proposals = model.propose(formulas, Decoding(seconds=DEFAULT_TIMEOUT))
    return [found[0] if isinstance(found, list) and found else None for found in proposals]


def literal_count(text: str) -> int:
    return sum(map(polish.is_name, polish.tokenize(text)))


def alpha_covariance(model: Model, samples: list[Sample]) -> float:
    """Compare the answers as text, so that even the order of their literals must agree."""
    problems = {
        p: renamings(names, p, POLISH.renaming_targets(names, 5), RENAMINGS)
        for p, _ in samples
        for names in [polish.names_in(p)]
    }
    variants = [polish.rename(p, each) for p, every in problems.items() for each in every]
    answers, scores = (answer or "" for answer in first_answers(model, variants)), []
    for every in problems.values():
        undone = [
            polish.rename(answer, inverse(renaming, polish.names_in(answer)))
            for renaming, answer in zip(every, islice(answers, len(every)), strict=True)
        ]
        scores += [covariance(undone)] if len(undone) > 1 else []
    return fmean(scores)


class Benchmark:
    """The measurements for one logic, each of which is made once and kept in `out`."""

    def __init__(self, out: Path, logic: LogicName, run: Path | None, most: int) -> None:
        self.out, self.logic, self.most = out, logic, most
        self.run = run or shipped.FOLDER / f"{logic}-transformer"

    def samples(self, name: str, most: int = GENERATED_FORMULAS) -> list[Sample]:
        """Take at most so many samples of a set, evenly over their sizes."""

        def draw() -> list[Sample]:
            if name in GENERATED:
                settings = DataSettings(**GENERATED[name])
                return draw_split(TASKS[self.logic], settings, "test", GENERATED_FORMULAS)
            formulas = many_names.formulas(f"{self.logic}-{name}")
            return [Sample(polish.format_formula(formula), "") for formula in formulas]

        pairs = kept(self.out / "sets" / f"{self.logic}-{name}.json", draw)
        pairs.sort(key=lambda pair: len(polish.tokenize(pair[0])))
        count = min(most, self.most, len(pairs))
        return [Sample(*pairs[index * len(pairs) // count]) for index in range(count)]

    def result(self, run: Path, name: str, compute: Callable[[Model], Any]) -> Any:
        files = (run / WEIGHTS).read_bytes() + (run / CONFIG).read_bytes()
        folder = self.out / "results" / hashlib.sha256(files).hexdigest()[:12]
        return kept(folder / f"{self.logic}-{name}.json", lambda: compute(loaded(run)))

    def score(self, run: Path, name: str, samples: list[Sample]) -> dict[str, Any]:
        """Score a model. A generated set is answered all at once, and any other one by one."""
        problems = [sample.problem for sample in samples]

        def compute(model: Model) -> dict[str, Any]:
            answers, seconds = list[str | None](), []
            for batch in [problems] if name in GENERATED else [[p] for p in problems]:
                started = time.perf_counter()
                found = first_answers(model, batch)
                seconds.append(time.perf_counter() - started)
                is_late = seconds[-1] > len(batch) * DEFAULT_TIMEOUT + SECONDS_TO_STOP
                answers += [None] * len(batch) if is_late else found
            # The paper's model learned from Spot's traces, whose steps may be any Boolean formula.
            strict = run.name not in shipped.PAPER
            outcomes = check_all(problems, answers, strict=strict, logic=self.logic)
            return {"answers": answers, "correct": list(map(bool, outcomes)), "seconds": seconds}

        return dict(self.result(run, f"{name}-{len(samples)}", compute))

    def trivial(self, name: str, samples: list[Sample]) -> dict[str, float]:
        """Give the % that each trivial baseline answers correctly."""
        formulas = Rows.of([encode(sample.problem) for sample in samples])
        symbols = baselines.symbol_count(formulas)
        path = self.out / "baselines" / f"{self.logic}-{name}-{len(samples)}.json"
        shares = kept(path, lambda: baselines.scores(formulas, Logic(self.logic), symbols, None))
        return {key.replace("_", " "): 100 * share for key, share in shares.items()}

    def generated_row(self, name: str) -> dict[str, str]:
        score = self.score(self.run, name, samples := self.samples(name))
        triples = zip(score["answers"], samples, score["correct"], strict=True)
        right = [(answer, label) for answer, (_, label), is_right in triples if is_right]
        own, labels = (sum(literal_count(pair[side]) for pair in right) for side in (0, 1))
        return {
            "test set": name,
            "formulas": f"{len(samples):,}",
            "**correct**": f"**{100 * fmean(score['correct']):.2f}**",
            "literals": f"{own / labels:.2f}" if labels else "",
        } | {key: f"{value:.1f}" for key, value in self.trivial(name, samples).items()}

    def built_row(self, name: str) -> dict[str, str]:
        score = self.score(self.run, name, samples := self.samples(name))
        return {
            "test set": name,
            "formulas": f"{len(samples):,}",
            "**correct**": f"**{100 * fmean(score['correct']):.1f}**",
            "mean seconds": f"{fmean(score['seconds']):.2f}",
            "most seconds": f"{max(score['seconds']):.2f}",
            "best trivial baseline": f"{max(self.trivial(name, samples).values()):.1f}",
        }

    def covariance(self) -> float:
        samples = self.samples("standard", RENAMED)
        name = f"covariance-{len(samples)}"
        return float(self.result(self.run, name, lambda model: alpha_covariance(model, samples)))

    def curves(self) -> dict[str, list[float]]:
        """Give the % correct of each model and baseline, for each number of names."""
        runs = (self.run, shipped.FOLDER / f"paper-{self.logic}")
        points = []
        for name in (f"woven-{number}" for number in many_names.WOVEN_NAMES):
            samples = self.samples(name, CURVE_FORMULAS)
            own = {run.name: 100 * fmean(self.score(run, name, samples)["correct"]) for run in runs}
            points.append(own | self.trivial(name, samples))
        return {key: [point[key] for point in points] for key in points[0]}


def draw_curves(curves: dict[LogicName, dict[str, list[float]]], path: Path) -> None:
    figure = Figure(figsize=(4.6 * len(curves), 4.2), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (logic, lines) in zip(panels, curves.items(), strict=True):
        styles = ("C0o-", "C1s-", "k:", "k--", "k-.")  # two models, then the baselines
        for (label, values), style in zip(lines.items(), styles, strict=False):
            look = {"linewidth": 1, "alpha": 0.6} if style[0] == "k" else {"zorder": 3}
            axes.plot(many_names.WOVEN_NAMES, values, style, label=label, **look)
        axes.set(title=TITLES[logic], xscale="log", ylim=(-4, 104))
        axes.set(xlabel="names in a woven formula", ylabel="% correct")
        axes.set_xticks(many_names.WOVEN_NAMES, map(str, many_names.WOVEN_NAMES))
        axes.minorticks_off()
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, frameon=False)
    figure.savefig(path, dpi=130, metadata={"Software": None})


def main(out: Path, logics: list[LogicName], names: list[str], run: Path | None, most: int) -> None:
    torch.set_num_threads(1)
    curves = {}
    for logic in logics:
        benchmark = Benchmark(out, logic, run, most)
        print(f"`{benchmark.run.name}`\n", flush=True)
        generated = [benchmark.generated_row(name) for name in names if name in GENERATED]
        built = [benchmark.built_row(n) for n in names if f"{logic}-{n}" in many_names.SETS]
        for rows in filter(None, (generated, built)):
            print_table(list(rows[0]), (list(row.values()) for row in rows))
        if "covariance" in names:
            print(f"Its alpha-covariance is {100 * benchmark.covariance():.2f}.\n", flush=True)
        if "curve" in names:
            lines = curves[logic] = benchmark.curves()
            table = ([key, *(f"{value:.0f}" for value in line)] for key, line in lines.items())
            print_table(["names", *map(str, many_names.WOVEN_NAMES)], table)
    if curves:
        draw_curves(curves, out / "names.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the test sets and the results")
    parser.add_argument("--logics", nargs="+", choices=TITLES, default=list(TITLES))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--model", type=Path, help="a run to score in place of the shipped model")
    parser.add_argument("--count", type=int, default=GENERATED_FORMULAS, help="the most of a set")
    arguments = parser.parse_args()
    if arguments.model and len(arguments.logics) > 1:
        parser.error("--model needs --logics with the model's one logic")
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    main(arguments.out, arguments.logics, arguments.sets, arguments.model, arguments.count)
