"""Time and memory on large inputs: DIMACS files, long traces, and many formulas at once.

    python benchmarks/large_inputs.py OUT [dimacs] [traces] [engines]

Every figure is from whole processes, which take turns. Time is the CPU time of a process and all
its children, which other work on the machine disturbs less than the time on the clock.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
from harness import LTLKIT, PEERS, Run, measure, print_table, summary
from scoring_sets import first, generated

STEPS = 100_000
# The formula, the step that the trace repeats, and one right and one wrong step in its place.
TRACES = {
    "a false step": ("G(a -> b)", "a & b", "!a & b", "a & !b"),
    "an open proposition": ("G(a -> X b)", "a & b", "b", "a"),
    "two open propositions that must differ": ("G(a <-> b)", "a & b", "!a & !b", "1"),
}
SETS = [("ltl", "standard", 2000), ("ltl", "hard", 10_000)]
SETS += [("prop", "standard", 2000), ("prop", "wide", 10_000)]


def clause_file(family: str, count: int, out: Path) -> Path:
    """Both families are easy to solve, so the time goes to what ltlkit adds to the solver."""
    if not (path := out / f"{family}-{count}.cnf").exists():
        rng = np.random.default_rng(0)
        if family == "random":
            rows = rng.integers(1, count // 2 + 1, (count, 3)) * rng.choice([-1, 1], (count, 3))
        else:
            rows = np.arange(1, count + 1)[:, None] * [-1, 1] + [0, 1]
        with path.open("w") as file:
            file.write(f"p cnf {np.abs(rows).max()} {count}\n")
            for part in np.array_split(rows, 100):
                line = "%d " * rows.shape[1] + "0\n"
                file.write(line * len(part) % tuple(part.ravel().tolist()))
    return path


def ratios(ours: list[Run], theirs: list[Run]) -> list[str]:
    pairs = list(zip(ours, theirs, strict=True))
    time = summary([a.cpu_seconds / b.cpu_seconds for a, b in pairs], 2)
    return [time, summary([a.megabytes / b.megabytes for a, b in pairs], 2)]


def cost(runs: list[Run]) -> str:
    seconds, megabytes = zip(*((run.cpu_seconds, run.megabytes) for run in runs), strict=True)
    return f"{median(seconds):.1f} s, {median(megabytes):,.0f} MB"


def dimacs(out: Path, turns: int, counts: list[int], families: list[str]) -> Iterator[list[str]]:
    for count in counts:
        for family in families:
            path, record, ours, theirs = clause_file(family, count, out), out / "p.jsonl", [], []
            for _ in range(turns):
                flags = ("--timeout", 3600, "--out", record, "--overwrite")
                ours.append(measure(*LTLKIT, "solve", path, *flags))
                theirs.append(measure(sys.executable, PEERS / "pysat_dimacs.py", path))
            checked = measure(*LTLKIT, "verify", record)
            assert json.loads(record.read_text())["verified"] and "True" in theirs[0].output
            costs = map(cost, (ours, theirs, [checked]))
            yield [family, f"{count:,}", *ratios(ours, theirs), *costs]


def traces(out: Path, turns: int) -> Iterator[list[str]]:
    def verified(formula: str, usual: str, odd: str, status: int) -> Run:
        steps = [usual] * (STEPS - 1)
        steps[-7] = odd
        record = {"formula": formula, "answer": "; ".join([*steps, f"cycle{{{usual}}}"])}
        (out / "trace.jsonl").write_text(json.dumps(record))
        return measure(*LTLKIT, "verify", out / "trace.jsonl", statuses=[status])

    for fault, (formula, usual, right, wrong) in TRACES.items():
        runs = [
            (verified(formula, usual, wrong, 1), verified(formula, usual, right, 0))
            for _ in range(turns)
        ]
        refuted, confirmed = map(list, zip(*runs, strict=True))
        yield [fault, *ratios(refuted, confirmed), cost(refuted), cost(confirmed)]


def engines(out: Path, turns: int) -> Iterator[list[str]]:
    for logic, kind, count in SETS:
        test = first(count, generated(logic, kind, out))
        choices = {"auto": (), "classical": ("--engine", "classical"), "model": ("--model", logic)}
        runs: dict[str, list[Run]] = {name: [] for name in choices}
        for _ in range(turns):
            for name, flags in choices.items():
                runs[name].append(measure(*LTLKIT, "solve", test, "--json", *flags, cores=1))
        better = min(("classical", "model"), key=lambda n: sum(r.cpu_seconds for r in runs[n]))
        compared = ratios(runs["auto"], runs[better])
        yield [f"{logic} {kind}", f"{count:,}", *compared, *map(cost, runs.values())]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the inputs")
    parser.add_argument("parts", nargs="*", default=["dimacs", "traces", "engines"])
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--clauses", type=int, nargs="+", default=[500_000, 5_000_000])
    parser.add_argument("--families", nargs="+", default=["random", "chain"])
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    if "dimacs" in given.parts:
        header = ["family", "clauses", "time over PySAT's", "memory", "solve", "PySAT", "verify"]
        print_table(header, dimacs(given.out, given.turns, given.clauses, given.families))
    if "traces" in given.parts:
        header = ["fault", "time over a right trace's", "memory", "refuted", "confirmed"]
        print_table(header, traces(given.out, given.turns))
    if "engines" in given.parts:
        header = ["set", "formulas", "time over the quicker's", "memory", "auto", "classical"]
        print_table([*header, "model first"], engines(given.out, given.turns))
