"""Formulas per second of batched `solve`, beside the dual-part model and the classical solvers.

    python benchmarks/solve_speed.py OUT

Every figure is from whole processes on one core, which take turns. OUT keeps the test sets and the
dual-part models, which have the paper's size and are trained just long enough to write answers of
the usual length.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import median

from harness import LTLKIT, PEERS, ltlkit, measure, print_table, summary
from scoring_sets import first, generated, random_3sat

EXAMPLES = Path(__file__).parent.parent / "examples"
# How many formulas of each set.
SETS = {
    "ltl": {"standard": 10_000, "hard": 10_000, "wide": 300},
    "prop": {"standard": 10_000, "hard": 10_000, "wide": 10_000, "3-SAT": 100},
}
TRAINING = ("--steps", 600, "--batch-size", 32, "--optimizer", "muon", "--learning-rate", 0.003)
SECONDS = 1  # for each formula, in a classical solver


def solve(test: Path, *flags: object) -> tuple[float, float]:
    """The seconds, and the share of the formulas that got a verified answer."""
    run = measure(*LTLKIT, "solve", test, "--json", *flags, cores=1, statuses=(0, 3))
    verified = [json.loads(line)["verified"] for line in run.output.splitlines()]
    return run.seconds, sum(verified) / len(verified)


def against_dual_part(logic: str, out: Path, turns: int) -> list[list[object]]:
    test, run = generated(logic, "standard", out), out / f"{logic}-paper-size"
    config = (EXAMPLES / f"paper-{logic}.yaml", "--data", test.parent, "--precision", "fp32")
    config += (
        "--dropout",
        0,
        "--length-penalty",
        0,
        "--warm-up-steps",
        12,
    )  # a short, compiled run
    ltlkit("train", *config, "--out", run, "--resume", "--validation-samples", 0, *TRAINING)
    rows = []
    for beam in (1, 3):
        alone = ("--engine", "model", "--beam", beam)
        ratios: dict[str, list[float]] = {logic: [], f"{logic}-looped-small": []}
        for _ in range(turns):
            peer, _ = solve(test, "--model", run, *alone)
            for name, found in ratios.items():
                found.append(peer / solve(test, "--model", name, *alone)[0])
        rows += ([f"`{name}`", beam, summary(found, 1)] for name, found in ratios.items())
    return rows


def against_classical(logic: str, kind: str, out: Path, turns: int) -> list[object]:
    count = SETS[logic][kind]
    test = first(count, random_3sat(out) if kind == "3-SAT" else generated(logic, kind, out))
    builtin = ("--engine", "classical", "--checker", "builtin", "--timeout", SECONDS)

    def outside() -> tuple[float, float]:
        run = measure(sys.executable, PEERS / "outside_verdicts.py", logic, test, SECONDS, cores=1)
        return run.seconds, int(run.output) / count

    results = [
        (solve(test, "--model", logic, "--engine", "model"), solve(test, *builtin), outside())
        for _ in range(turns)
    ]
    ratios = ([turn[peer][0] / turn[0][0] for turn in results] for peer in (1, 2))
    shares = (median(turn[solver][1] for turn in results) for solver in range(3))
    answered = " / ".join(f"{100 * share:.1f}" for share in shares)
    return [f"{logic} {kind}", f"{count:,}", *(summary(found, 2) for found in ratios), answered]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the test sets and the peer models")
    parser.add_argument("--logic", choices=list(SETS), help="only this one")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--classical", action="store_true", help="leave out the dual-part model")
    arguments = parser.parse_args()
    logics, rest = [arguments.logic] if arguments.logic else SETS, (arguments.out, arguments.turns)
    if not arguments.classical:
        print_table(
            ["model", "beam", "speed over the dual-part model's"],
            [row for logic in logics for row in against_dual_part(logic, *rest)],
        )
    print_table(
        ["set", "formulas", "over the built-in solver's", "over Spot's or PySAT's", "% answered"],
        [against_classical(logic, kind, *rest) for logic in logics for kind in SETS[logic]],
    )
