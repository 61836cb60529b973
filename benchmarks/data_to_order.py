"""How fast `--trace-length` builds formulas, and what trivial classifiers get on `--unsat` sets.

    python benchmarks/data_to_order.py

A rate is for the whole process with one worker and the default audit, in CPU time. The peer waits
for long traces: it draws `--hard` formulas, of which those with six steps or more count.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import LTLKIT, ltlkit, measure, print_table

from data_gen.datasets.baselines import lasso_shape
from data_gen.datasets.folder import Sample, read_manifest, read_samples, split_file
from data_gen.splits import SPLITS
from data_gen.tasks import TASKS

LENGTHS = ["6..10", "11..20", "21..30"]
LONG = 6
WAITED_SAMPLES = 100_000
UNSAT_SETS = ["ltl", "ltl --hard", "ltl --patterns", "prop", "prop --hard"]
CLASSIFIERS = ["majority", "size", "token_counts", "first_tokens", "two_guesses", "constant_trace"]


def generate(flags: str, count: int, out: Path) -> float:
    """Return the CPU seconds of `generate`."""
    options = ("--count", count, "--workers", 1, "--overwrite", "--out", out)
    return measure(*LTLKIT, "generate", *flags.split(), *options, cores=1).cpu_seconds


def ltl_samples(folder: Path) -> list[Sample]:
    return [x for split in SPLITS for x in read_samples(split_file(folder, split), TASKS["ltl"])]


def waiting_rate(out: Path) -> float:
    seconds = generate("ltl --hard", WAITED_SAMPLES, out)
    return sum(lasso_shape(sample.answer)[0] >= LONG for sample in ltl_samples(out)) / seconds


def length_row(lengths: str, count: int, waiting: float, out: Path) -> list[object]:
    seconds, manifest = generate(f"ltl --trace-length {lengths}", count, out), read_manifest(out)
    rate, audit = sum(manifest["counts"].values()) / seconds, manifest["audit"]
    return [lengths, f"{rate:,.0f}", f"{rate / waiting:,.0f}x", audit["labels"], audit["timed_out"]]


def unsat_row(flags: str, count: int, out: Path) -> list[object]:
    seconds = generate(f"{flags} --unsat 0.5", count, out)
    scores = json.loads(ltlkit("inspect", out, "--json"))["classifiers"]["test"]
    cells = [f"{100 * scores[key]:.1f}" if key in scores else "" for key in CLASSIFIERS]
    return [f"`{flags}`", f"{count / seconds:,.0f}", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--only", choices=["lengths", "unsat"])
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        out, count = Path(folder), arguments.count
        for flags in ("ltl", "ltl --trace-length 6", "prop"):
            generate(flags, 10, out)  # These runs compile the kernels.
        if arguments.only != "unsat":
            waiting = waiting_rate(out)
            print(f"Waiting gives {waiting:.1f} samples of {LONG} or more steps a second.\n")
            header = ["trace length", "samples/s", "speed over waiting", "audited", "timed out"]
            print_table(header, (length_row(x, count, waiting, out) for x in LENGTHS))
        if arguments.only != "lengths":
            header = ["set", "samples/s", *(key.replace("_", " ") for key in CLASSIFIERS)]
            print_table(header, (unsat_row(flags, count, out) for flags in UNSAT_SETS))


if __name__ == "__main__":
    main()
