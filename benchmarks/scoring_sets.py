"""The test sets that models are scored on, and the scoring itself.

    python benchmarks/scoring_sets.py OUT --specs FOLDER

writes OUT/specs.txt: the formulas in FOLDER/owl and FOLDER/nl2spec, for `train --hold-out`.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from harness import ltlkit

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import decode
from data_gen.formulas.random_3sat import cnf_tokens
from data_gen.pipeline.generation import generate
from data_gen.settings import DataSettings
from data_gen.splits import ORDERED_RULE, SPLITS
from data_gen.tasks import TASKS
from solvers.compiled.dpll import solve_clauses
from solvers.compiled.results import UNSATISFIABLE
from solvers.compiled.rows import Rows
from solvers.specs.read import read_formulas
from solvers.support.files import read_lines, write_file
from solvers.syntax import infix

FORMULAS = 10_000
VARIABLES, CLAUSES = 50, 218


def generated(logic: str, kind: str, out: Path, rule: int = ORDERED_RULE) -> Path:
    """`kind` is a flag of `generate` without its dashes, or `standard`.

    The default split rule is the one that the shipped models were trained under.
    """
    folder, flags = out / f"{logic}-{kind}-{rule}", {} if kind == "standard" else {kind: True}
    if not (folder / "dataset.yaml").exists():
        generate(TASKS[logic], DataSettings(10 * FORMULAS, **flags), folder, rule=rule)
    return folder / "test.txt"


def random_3sat(out: Path) -> Path:
    """Satisfiable formulas of uniformly drawn clauses, as in SATLIB's uf50-218."""
    path, rng, lines = out / "3sat.txt", np.random.default_rng(0), []
    while not path.exists() and len(lines) < FORMULAS:
        variables = rng.random((500, CLAUSES, VARIABLES)).argpartition(2)[..., :3]
        rows = Rows.of(list(map(cnf_tokens, variables, rng.random(variables.shape) < 0.5)))
        splits = fingerprints(rows, ORDERED_RULE).splits
        rows = rows.take(np.flatnonzero(splits == SPLITS.index("test")))
        satisfiable = np.flatnonzero(solve_clauses(rows).statuses != UNSATISFIABLE)
        lines += (decode(rows[row]) + "\n" for row in satisfiable)
    if lines:
        write_file(path, "".join(lines[:FORMULAS]))
    return path


def specifications(specs: Path, out: Path) -> Path:
    """The distinct formulas of Owl's and nl2spec's files."""
    paths = [*sorted(specs.glob("owl/*.ltl")), *sorted(specs.glob("nl2spec/*"))]
    files = (read_formulas(read_lines(path), str(path)) for path in paths)
    formulas = dict.fromkeys(p.with_meaning(file.logic) for file in files for p in file.problems)
    write_file(out / "specs.txt", "".join(infix.format_formula(f) + "\n" for f in formulas))
    return out / "specs.txt"


def satisfiable_specifications(specs: Path, out: Path) -> Path:
    """All but those that a classical solver shows to be unsatisfiable."""
    records = solved(specifications(specs, out), out / "specs.jsonl", "--engine", "classical")
    kept = [record["formula"] + "\n" for record in records if record["status"] != "unsat"]
    write_file(out / "satisfiable-specs.txt", "".join(kept))
    return out / "satisfiable-specs.txt"


def first(count: int, test: Path) -> Path:
    """A file of the first formulas of `test`."""
    lines = test.read_text().splitlines(keepends=True)
    path = test.with_name(f"{test.stem}-first-{count}.txt")
    write_file(path, "".join(lines[: count * (2 if test.name == "test.txt" else 1)]))
    return path


def solved(test: Path, predictions: Path, *flags: object) -> list[dict]:
    """The records of `solve`, which runs only if they are not stored yet."""
    if not predictions.exists():
        ltlkit("solve", test, "--out", predictions, *flags)
    return [json.loads(line) for line in predictions.read_text().splitlines()]


def correct_by_model(records: list[dict]) -> int:
    return sum(record["verified"] and record["engine"] == "model" for record in records)


def percent_by_model(records: list[dict]) -> str:
    return f"{100 * correct_by_model(records) / len(records):.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--specs", type=Path, required=True)
    arguments = parser.parse_args()
    print(specifications(arguments.specs, arguments.out))
