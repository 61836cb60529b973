"""Whether the data is right: its labels by Spot and PySAT, its distribution and format by DeepLTL.

    python benchmarks/data_quality.py OUT --deepltl CHECKOUT --tensorflow PYTHON

Datasets stay in OUT, so an interrupted run goes on where it stopped.
"""

import argparse
import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from shutil import rmtree
from typing import Any

from harness import PEERS, deepltl_data, ltlkit, measure, print_table

from data_gen.datasets.folder import read_manifest

SAMPLES = 100_000
SETS = {
    "ltl": ["", "--hard", "--grid", "--wide", "--patterns", "--labels=spot"],
    "prop": ["", "--hard", "--grid", "--wide", "--labels=spot"],
}
# DeepLTL's own output is compared at this count, since small sizes run out in a larger set.
COMPARED_SAMPLES = 20_000
# DeepLTL's quotas leave no room for the sizes under 10, so it reaches its count before the top
# sizes are full, unless --alpha sets a share aside.
DEEPLTL_FLAGS = {"default": (), "filled": ("--alpha", 0.17, "--timeout", 2)}
SIZE_BANDS = [range(start, start + 5) for start in range(1, 36, 5)]
BASELINES = ["random_values", "everything_true", "best_fixed_answer", "best_constant_trace"]


def inspect(folder: Path) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(ltlkit("inspect", folder, "--json"))
    return report


def audited(task: str, flag: str, out: Path) -> list[object]:
    """`generate` fails on a disagreement, and with it this benchmark."""
    folder = out / f"{task}{flag}"
    ltlkit("generate", task, *flag.split(), "--count", SAMPLES, "--audit", "all", "--out", folder)
    manifest, report = read_manifest(folder), inspect(folder)
    assert not any(pair["up_to_renaming"] for pair in report["overlap"])
    audit, scores = manifest["audit"], report["baselines"]["test"]
    counts = [audit["labels"], audit["rejections"], audit["timed_out"], manifest["past_budget"]]
    baselines = [f"{100 * scores[key]:.1f}" if key in scores else "" for key in BASELINES]
    return [f"`{f'{task} {flag}'.strip()}`", *(f"{count:,}" for count in counts), *baselines]


def shares(folder: Path) -> dict[str, float]:
    """% of formulas in each band of sizes, and % of tokens of each kind."""
    sizes, tokens = Counter[int](), Counter[str]()
    for split in inspect(folder)["splits"].values():
        sizes.update({int(size): count for size, count in split["sizes"].items()})
        tokens.update(split["operators"])
    bands = {f"size {b[0]}-{b[-1]}": sum(sizes[s] for s in b) / sizes.total() for b in SIZE_BANDS}
    kinds = {f"`{token}`": count / tokens.total() for token, count in tokens.items()}
    return {key: 100 * share for key, share in (bands | kinds).items()}


def compare(out: Path, checkout: Path) -> Mapping[str, Mapping[str, float]]:
    ltlkit("generate", "ltl", "--count", COMPARED_SAMPLES, "--out", out / "compared")
    rows = {"ltlkit": shares(out / "compared")}
    for name, flags in DEEPLTL_FLAGS.items():
        folder, partial = out / f"deepltl-{name}", out / "deepltl-unfinished"
        if not folder.exists():
            rmtree(partial, ignore_errors=True)
            deepltl_data(checkout, partial, COMPARED_SAMPLES, *flags)[1].rename(folder)
        rows[f"DeepLTL, {name}"] = shares(folder)
    return rows


def read_by_deepltl(task: str, folder: Path, checkout: Path, python: str) -> list[object]:
    command = (python, PEERS / "deepltl_reader.py", task, folder)
    read = int(measure(*command, env={"PYTHONPATH": checkout.absolute()}).output.split()[-1])
    return [task, f"{sum(read_manifest(folder)['counts'].values()):,}", f"{read:,}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--deepltl", type=Path, help="a checkout of reactive-systems/deepltl")
    parser.add_argument("--tensorflow", help="a Python with TensorFlow, for DeepLTL's reader")
    arguments = parser.parse_args()
    out, checkout = arguments.out.absolute(), arguments.deepltl
    if arguments.tensorflow and not checkout:
        parser.error("--tensorflow needs --deepltl")

    header = ["set", "labels confirmed", "rejections confirmed", "timed out", "past budget"]
    rows = (audited(task, flag, out) for task, flags in SETS.items() for flag in flags)
    print_table([*header, *(key.replace("_", " ") for key in BASELINES)], rows)
    if checkout:
        found = compare(out, checkout)
        rows = ([key, *(f"{row[key]:.1f}" for row in found.values())] for key in found["ltlkit"])
        print_table(["%", *found], rows)
    if arguments.tensorflow:
        rows = (read_by_deepltl(task, out / task, checkout, arguments.tensorflow) for task in SETS)
        print_table(["task", "samples written", "read by DeepLTL"], rows)


if __name__ == "__main__":
    main()
