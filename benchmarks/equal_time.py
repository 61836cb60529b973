"""What the architecture gains and what the labels gain: each pair is trained for the same time.

    python benchmarks/equal_time.py OUT

Finished steps are skipped, so it can be run again.
"""

import argparse
from pathlib import Path

from harness import ltlkit, print_table
from scoring_sets import first, generated, percent_by_model, solved

from data_gen.splits import SPLIT_RULE

MINUTES = 3
SAMPLES = 50_000  # few, because Spot's labels are slow to make
TESTED = 2000  # of each set
KINDS = ("standard", "grid", "hard")
LOOPED = ("--architecture", "looped", "--revision", "1")
DUAL_PART = ("--embedding", "dual-part", "--precision", "fp32")
# The kind of label, and the flags of `train`.
RUNS = {
    "dual-part-spot": ("spot", DUAL_PART),
    "dual-part-shortest": ("shortest", DUAL_PART),
    "looped-spot": ("spot", (*LOOPED, "--teacher", "labels")),
    "looped-shortest": ("shortest", (*LOOPED, "--teacher", "labels")),
    "looped-own-answers": ("shortest", LOOPED),
}


def compare(logic: str, out: Path, names: list[str]) -> None:
    tests = {kind: first(TESTED, generated(logic, kind, out, SPLIT_RULE)) for kind in KINDS}
    rows = []
    for name in names:
        labels, flags = RUNS[name]
        data, run = out / f"{logic}-{labels}", out / f"{logic}-{name}"
        if not (data / "dataset.yaml").exists():
            options = ("--labels", labels, "--count", SAMPLES, "--timeout", 1)
            ltlkit("generate", logic, *options, "--out", data)
        budget = ("--minutes", MINUTES, "--validation-samples", 0)
        ltlkit("train", data, "--out", run, "--resume", *budget, *flags)
        is_partial = logic == "prop" and name.startswith("dual-part")
        for decoding in [(), ("--complete",)] if is_partial else [()]:
            alone = ("--model", run, "--engine", "model", "--loops", 64, *decoding)
            scores = [
                percent_by_model(solved(test, run / f"{kind}{''.join(decoding)}.jsonl", *alone))
                for kind, test in tests.items()
            ]
            rows.append([" ".join([name, *decoding]), *scores])
    print_table([logic, *KINDS], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the data, the runs and predictions")
    parser.add_argument("--logic", choices=["ltl", "prop"], help="only this one")
    parser.add_argument("--runs", nargs="+", choices=list(RUNS), default=list(RUNS))
    arguments = parser.parse_args()
    for logic in [arguments.logic] if arguments.logic else ["ltl", "prop"]:
        compare(logic, arguments.out, arguments.runs)
