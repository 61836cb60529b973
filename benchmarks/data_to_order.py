"""How fast `--trace-length` builds formulas, and what trivial classifiers get on `--unsat` sets.

    python benchmarks/data_to_order.py

A rate is for the whole process with one worker and the default audit, in CPU time. The peer waits
for long traces: it draws `--hard` formulas, of which those with six steps or more count.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness import LTLKIT, ltlkit, measure, print_table

from data_gen.datasets.folder import read_manifest

LENGTHS = ["6", "6..10", "11..20", "21..30", "30"]
LONG = 6
WAITED_SAMPLES = 100_000
UNSAT_SETS = ["ltl", "ltl --hard", "ltl --patterns", "prop", "prop --hard"]
CLASSIFIERS = ["majority", "size", "token_counts", "first_tokens", "two_guesses", "constant_trace"]


def generate(flags: str, count: int, out: Path) -> tuple[float, dict[str, Any]]:
    """Return the CPU seconds of `generate`, and what `inspect` says of its dataset."""
    options = ("--count", count, "--workers", 1, "--overwrite", "--out", out)
    ltlkit("generate", *flags.split(), *options, "--count", 10, "--audit", 1)  # This compiles.
    seconds = measure(*LTLKIT, "generate", *flags.split(), *options, cores=1).cpu_seconds
    return seconds, json.loads(ltlkit("inspect", out, "--json"))


def histogram(report: dict[str, Any], key: str) -> Counter[int]:
    splits = report["splits"].values()
    return sum((Counter({int(x): n for x, n in each[key].items()}) for each in splits), Counter())


def waiting_rate(out: Path) -> float:
    seconds, report = generate("ltl --hard", WAITED_SAMPLES, out)
    steps = histogram(report, "answer_steps")
    return sum(count for length, count in steps.items() if length >= LONG) / seconds


def length_row(lengths: str, count: int, waiting: float, out: Path) -> list[object]:
    seconds, report = generate(f"ltl --trace-length {lengths}", count, out)
    sizes, loops = histogram(report, "sizes"), histogram(report, "loop_steps")
    rate, audit = sizes.total() / seconds, read_manifest(out)["audit"]
    mean_size = sum(size * number for size, number in sizes.items()) / sizes.total()
    figures = [f"{sizes.total():,}", f"{rate:,.0f}", f"{rate / waiting:,.0f}x", f"{mean_size:.0f}"]
    return [lengths, *figures, len(loops), audit["labels"], audit["timed_out"]]


def unsat_row(flags: str, count: int, out: Path) -> list[object]:
    seconds, report = generate(f"{flags} --unsat 0.5", count, out)
    scores = report["classifiers"]["test"]
    cells = [f"{100 * scores[key]:.1f}" if key in scores else "" for key in CLASSIFIERS]
    return [f"`{flags}`", f"{count / seconds:,.0f}", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--only", choices=["lengths", "unsat"])
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        out, count = Path(folder), arguments.count
        if arguments.only != "unsat":
            waiting = waiting_rate(out)
            print(f"Waiting gives {waiting:.1f} samples of {LONG} or more steps a second.\n")
            header = ["trace length", "samples", "samples/s", "speed over waiting", "mean size"]
            header += ["loop lengths", "labels confirmed", "timed out"]
            print_table(header, (length_row(x, count, waiting, out) for x in LENGTHS))
        if arguments.only != "lengths":
            header = ["set", "samples/s", *(key.replace("_", " ") for key in CLASSIFIERS)]
            print_table(header, (unsat_row(flags, count, out) for flags in UNSAT_SETS))


if __name__ == "__main__":
    main()
