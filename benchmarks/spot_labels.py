"""How `generate ltl --labels spot` compares with Spot alone, and how it scales with the workers.

    python benchmarks/spot_labels.py

Our time is that of the whole command. Spot's is that of its own calls on the formulas that were
kept, without start-up. The few that take it over a second count as taking no time at all.
Some labels differ whatever our limits are, since Spot's parser orders operands in its own way.
"""

import argparse
import signal
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from harness import LTLKIT, PEERS, ltlkit, measure, print_table, summary

from data_gen.datasets.folder import Sample, read_samples
from data_gen.splits import SPLITS
from data_gen.tasks import TASKS
from solvers.syntax import infix, polish


def samples_of(folder: Path) -> list[Sample]:
    return [x for split in SPLITS for x in read_samples(folder / f"{split}.txt", TASKS["ltl"])]


def spot_alone(samples: list[Sample], file: Path) -> tuple[float, list[str | None]]:
    """Return Spot's seconds and its labels, with None for a formula that it did not finish."""
    formulas = [infix.format_formula(polish.parse_formula(x.problem)) for x in samples]
    seconds, labels = 0.0, list[str | None]()
    while len(labels) < len(formulas):
        file.write_text("\n".join(formulas[len(labels) :]))
        command = (sys.executable, PEERS / "spot_labels.py", file)
        for line in measure(*command, cores=1, statuses=(0, -signal.SIGALRM)).output.splitlines():
            time, trace = line.split(maxsplit=1)
            seconds += float(time)
            labels.append(polish.format_answer(infix.parse_trace(trace)))
        labels += [None] * (len(labels) < len(formulas))
    return seconds, labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=3, help="each has its own seed")
    arguments = parser.parse_args()
    rows, ratios, gains, replaced_sizes = [], [], [], Counter[int]()
    for seed in range(arguments.turns):
        with TemporaryDirectory() as folder:
            work = Path(folder)
            command = ("generate", "ltl", "--count", arguments.count, "--seed", seed)
            ltlkit(*command, "--out", work / "shortest")  # This also compiles the kernels.
            spot = (*LTLKIT, *command, "--labels", "spot", "--workers")
            one, two = (measure(*spot, n, "--out", work / str(n), cores=n).seconds for n in (1, 2))
            if (kept := samples_of(work / "1")) != samples_of(work / "2"):
                sys.exit("one and two workers give different samples")
            bare, labels = spot_alone(kept, work / "formulas.ltl")
            replaced = yaml.safe_load((work / "1" / "dataset.yaml").read_text())["replaced"]
            lost = {x.problem for x in samples_of(work / "shortest")} - {x.problem for x in kept}
        replaced_sizes.update(polish.parse_formula(problem).size for problem in lost)
        same = sum(x.answer == label for x, label in zip(kept, labels, strict=True))
        ratios.append(one / bare)
        gains.append(one / two)
        shares = (f"{count / len(kept):.2%}" for count in (replaced, same))
        rows.append([seed, *(f"{x:.1f} s" for x in (one, two, bare)), *shares, labels.count(None)])
    header = ["seed", "1 worker", "2 workers", "Spot alone", "replaced", "same label"]
    print_table([*header, "unfinished by Spot alone"], rows)
    header = ["our time over Spot's", "speed of 2 workers over 1"]
    print_table(header, [[summary(ratios, 2), summary(gains, 2)]])
    print_table(["size", "replaced"], sorted(replaced_sizes.items()))


if __name__ == "__main__":
    main()
