"""Measure `check` and `check_all` beside one Spot check for each pair, and `verify` by file size.

    python benchmarks/check_speed.py [--count 5120] [--no-spot]

The formulas are distinct, so that no cache helps. All times are CPU time, on one core, after the
kernels have loaded. Spot gets the same pairs, and its verdicts must be ours.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from harness import LTLKIT, PEERS, measure, print_table

import ltlkit
from ltlkit.data.records import export_records
from ltlkit.data.settings import ExportSettings

BATCH = 256
SINGLES = 2000


def samples(task: str, folder: Path, count: int, **flags: Any) -> list[dict[str, Any]]:
    data = ltlkit.generate(task, folder, count=count * 5 // 4, **flags)
    return list(export_records(data.path, ExportSettings(split="train")))


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def row(
    name: str, formulas: Sequence[str], answers: Sequence[str], peer: Path | None, extract: bool
) -> list[str]:
    """Time our two ways to check these pairs, and then Spot's if there is a file for it."""
    outcomes: list[ltlkit.Outcome] = []

    def in_batches() -> None:
        for start in range(0, len(formulas), BATCH):
            part = slice(start, start + BATCH)
            outcomes.extend(ltlkit.check_all(formulas[part], answers[part], extract=extract))

    def singly() -> None:
        for formula, answer in zip(formulas[:SINGLES], answers, strict=False):
            ltlkit.check(formula, answer, extract=extract)

    ltlkit.check_all(formulas[-8:], answers[-8:], extract=extract)
    batched = len(formulas) / seconds(in_batches)
    single = min(SINGLES, len(formulas)) / seconds(singly)
    cells = [name, f"{100 * sum(map(bool, outcomes)) / len(outcomes):.0f}"]
    cells += [f"{batched:,.0f}", f"{single:,.0f}"]
    if peer is None:
        return [*cells, "", "", ""]
    peer.write_text("")
    start_up = measure(sys.executable, PEERS / "spot_checks.py", peer).cpu_seconds
    write(peer, formulas, answers)
    run = measure(sys.executable, PEERS / "spot_checks.py", peer)
    if json.loads(run.output) != [n for n, outcome in enumerate(outcomes, 1) if not outcome]:
        sys.exit(f"Spot disagrees on {name}")
    spot = len(formulas) / (run.cpu_seconds - start_up)
    return [*cells, f"{spot:,.0f}", f"{batched / spot:.1f}x", f"{single / spot:.1f}x"]


def write(path: Path, formulas: Sequence[str], answers: Sequence[str]) -> None:
    records = ({"formula": f, "answer": a} for f, a in zip(formulas, answers, strict=False))
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20 * BATCH)
    parser.add_argument("--no-spot", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        file = folder / "pairs.jsonl"
        sets = {
            "LTL": samples("ltl", folder / "ltl", options.count),
            "hard LTL": samples("ltl", folder / "hard", options.count, hard=True),
            "propositional": samples("prop", folder / "prop", options.count),
        }
        for title, records in sets.items():
            formulas, labels, polish, polish_labels = (
                [record[key] for record in records]
                for key in ("formula", "reference", "polish", "polish_reference")
            )
            others, peer = labels[1:] + labels[:1], None if options.no_spot else file
            peer = peer if "LTL" in title else None
            rows.append(row(f"{title}, its labels", formulas, labels, peer, False))
            rows.append(row(f"{title}, labels of other formulas", formulas, others, peer, False))
            rows.append(row(f"{title}, its labels in Polish", polish, polish_labels, None, False))
            if title == "LTL":
                texts = [f"{'Let me think about it. ' * 20}\nAnswer: {x}" for x in labels]
                rows.append(row("LTL, in 500 characters of text", formulas, texts, None, True))
                for title, answer in (("unsat", "unsat"), ("malformed", "a; cycle{a &}")):
                    rows.append(
                        row(f"LTL, all {title}", formulas, [answer] * len(labels), None, False)
                    )
        header = ["pairs", "% correct", "check_all, /s", "check, /s", "Spot, /s"]
        print_table([*header, "check_all / Spot", "check / Spot"], rows)

        rows, records = [], sets["LTL"]
        for count in (199, 200, 1000, 4999, 5000):
            write(file, [r["formula"] for r in records[:count]], [r["reference"] for r in records])
            rows.append(
                [
                    f"{min(count, len(records)):,}",
                    f"{measure(*LTLKIT, 'verify', file).cpu_seconds:.2f}",
                ]
            )
        print_table(["records", "CPU seconds of `ltlkit verify`, with its start"], rows)


if __name__ == "__main__":
    main()
