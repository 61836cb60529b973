"""The scores of the shipped looped models, beside the trivial baselines.

    python benchmarks/shipped_models.py OUT [--specs FOLDER]

FOLDER holds the specifications `owl` and `nl2spec`. Finished steps are skipped, so it can be run
again; empty OUT after a change to a model.
"""

import argparse
import json
import sys
from pathlib import Path

from harness import ltlkit, print_table
from scoring_sets import (
    correct_by_model,
    first,
    generated,
    percent_by_model,
    random_3sat,
    satisfiable_specifications,
    solved,
)

from data_gen.compiled.text import encode_nodes
from data_gen.datasets import baselines
from data_gen.symbols import place
from ltlkit.config import shipped
from ltlkit.config.metadata import DEFAULT_ITERATIONS, QUICK_ITERATIONS
from ltlkit.models.looped.answering import LoopedProposer, answer_text, rows_of
from ltlkit.models.looped.inference import Limits, search
from ltlkit.models.looped.schedules import Stage
from ltlkit.runs.proposers import load_proposer
from solvers.compiled.rows import Rows
from solvers.logic.formula import Logic
from solvers.syntax import infix, polish

KINDS = ("standard", "grid", "wide", "hard")
SAMPLE = 1000  # of each set, for the slower measures
RENAMED, RENAMINGS = 200, 10
FIXED_SHAPES = {"ltl": Stage(4, 6, QUICK_ITERATIONS), "prop": Stage(0, 1, QUICK_ITERATIONS)}


def formulas_of(records: list[dict]) -> Rows:
    formulas = (infix.parse_formula(record["formula"]) for record in records)
    return Rows.of([encode_nodes(f.renamed(place(f.names, 0)).nodes) for f in formulas])


def baseline_scores(formulas: Rows, logic: str) -> list[str]:
    symbols = baselines.symbol_count(formulas)
    guesses = (
        baselines.random_guesses(symbols, Logic.LTL),
        [baselines.Guess(((True,) * symbols,))],
    )
    shares = [f"{100 * baselines.score(formulas, some):.1f}" for some in guesses]
    return [
        *shares,
        f"{100 * baselines.has_constant_trace(formulas, Logic.LTL).mean():.1f}"
        if logic == "ltl"
        else "",
    ]


def without_halting(name: str, records: list[dict]) -> str:
    """One shape of lasso and a fixed number of loops: the network's own verdict plays no part."""
    model = load_proposer(shipped.FOLDER / name, "cpu")
    assert isinstance(model, LoopedProposer)
    task, formulas = model.task, [infix.parse_formula(record["formula"]) for record in records]
    limits = Limits([FIXED_SHAPES[task.name]], halts=False)
    found = search(model.weights, model.settings, rows_of(formulas), limits)
    correct = sum(
        task.is_correct(polish.format_formula(formula), answer_text(lasso, formula, task.logic))
        for formula, (lasso,) in zip(formulas, found, strict=True)
    )
    return f"{100 * correct / len(formulas):.1f}"


def checker_picking(name: str, records: list[dict], path: Path) -> float:
    """A beam's first candidate is the single answer, so only its misses run again."""
    missed = [record["formula"] + "\n" for record in records if not record["verified"]]
    rescued = 0
    if missed:
        path.with_suffix(".txt").write_text("".join(missed))
        flags = ("--model", name, "--beam", 3, "--loops", DEFAULT_ITERATIONS)
        rescued = correct_by_model(solved(path.with_suffix(".txt"), path, *flags))
    return 100 * (correct_by_model(records) + rescued) / len(records)


def confirm(records: list[dict], path: Path) -> None:
    """Spot or PySAT must agree with the built-in checker wherever it finishes."""
    path.write_text("".join(json.dumps(r) + "\n" for r in records if r["verified"]))
    report = json.loads(ltlkit("verify", path, "--checker", "spot", "--timeout", 0.2, "--json"))
    print(f"{path}: {report['correct']} of {report['total']} confirmed", file=sys.stderr)
    if report["correct"] + report["unknown"] != report["total"]:
        sys.exit(f"{path}: the checkers disagree")


def scores(name: str, kind: str, test: Path, out: Path) -> list[object]:
    def stored(measure: str) -> Path:
        return out / name / f"{kind}-{measure}.jsonl"

    alone = ("--model", name, "--engine", "model")
    records = solved(test, stored("alone"), *alone)
    confirm(records[:SAMPLE], stored("verified"))
    formulas = formulas_of(records)
    solved(first(RENAMED, test), stored("renamed"), *alone, "--renamings", RENAMINGS)
    covariance = json.loads(ltlkit("verify", stored("renamed"), "--json"))["alpha_covariance"]
    return [
        f"`{name}`",
        kind,
        f"{len(records):,}",
        percent_by_model(records),
        f"{checker_picking(name, records, stored('picked')):.2f}",
        without_halting(name, records[:SAMPLE]),
        f"{100 * covariance:.2f}",
        *baseline_scores(formulas, name.split("-")[0]),
    ]


def main(out: Path, specs: Path | None, names: list[str]) -> None:
    rows = []
    for name in names:
        tests = {kind: generated(name.split("-")[0], kind, out) for kind in KINDS}
        if name == "ltl" and specs:
            tests["specifications"] = satisfiable_specifications(specs, out)
        if name == "prop":
            tests["3-SAT"] = random_3sat(out)
        (out / name).mkdir(exist_ok=True)
        rows += (scores(name, kind, test, out) for kind, test in tests.items())
    measures = ["one answer", "checker picks of 3", "no halting", "alpha-covariance"]
    trivial = ["random values", "everything true", "best constant trace"]
    print_table(["model", "set", "formulas", *measures, *trivial], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the test sets and predictions")
    parser.add_argument("--specs", type=Path, help="without it, the specifications are left out")
    parser.add_argument("--models", nargs="+", choices=shipped.LOOPED, default=shipped.LOOPED)
    arguments = parser.parse_args()
    main(arguments.out, arguments.specs, arguments.models)
