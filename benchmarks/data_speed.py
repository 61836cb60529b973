"""How fast data is made and checked, beside the peers, and how that scales.

    python benchmarks/data_speed.py --deepltl CHECKOUT

Every figure is from whole processes. Runs of ltlkit and of its peer take turns, so that a machine
whose speed drifts treats both alike; a figure is the median over the turns, with its range.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from statistics import mean, median
from tempfile import TemporaryDirectory

from harness import LTLKIT, PEERS, Run, deepltl_data, ltlkit, measure, print_table, summary

from data_gen.datasets.folder import read_samples
from data_gen.splits import SPLITS
from data_gen.tasks import TASKS
from ltlkit.records.record import Record, Status
from solvers.logic.formula import Logic
from solvers.syntax import polish

SAMPLES = 1_000_000
# A million would take these peers up to hours, so their rates are compared.
DEEPLTL_SAMPLES, PYSAT_SAMPLES = 10_000, 100_000
PREDICTIONS = 100_000
WRONG_ONE_IN = 10


def generate(task: str, out: Path, count: int = SAMPLES, workers: int = 1, **env: object) -> Run:
    shutil.rmtree(out, ignore_errors=True)
    flags = ("--count", count, "--workers", workers, "--out", out)
    return measure(*LTLKIT, "generate", task, *flags, cores=workers, env=env)


def race(ours: Callable[..., Run], peer: Callable[[], float], turns: int, work: Path) -> list[str]:
    """The peer's seconds over ours, before and after; and over a run that has to compile first."""
    ours()
    peers, ratios = [], []
    for _ in range(turns):
        before = ours().seconds
        peers.append(peer())
        ratios.append(2 * peers[-1] / (before + ours().seconds))
        print(f"ltlkit {peers[-1] / ratios[-1]:.2f} s, peer {peers[-1]:.1f} s", file=sys.stderr)
    with TemporaryDirectory(dir=work) as empty:
        first = ours(LTLKIT_CACHE_DIR=empty).seconds
    return [summary(ratios), f"{median(peers) / first:,.0f}x"]


def ltl_race(work: Path, turns: int, checkout: Path) -> list[str]:
    seeds = iter(range(turns))

    def peer() -> float:
        seed = next(seeds)
        run, _ = deepltl_data(checkout, work / f"deepltl-{seed}", DEEPLTL_SAMPLES, "--seed", seed)
        return run.seconds * SAMPLES / DEEPLTL_SAMPLES

    return race(lambda **env: generate("ltl", work / "ltl", **env), peer, turns, work)


def prop_race(work: Path, turns: int) -> list[str]:
    def peer() -> float:
        command = (PEERS / "pysat_generator.py", PYSAT_SAMPLES, work / "cores.txt")
        return measure(sys.executable, *command, cores=1).seconds * SAMPLES / PYSAT_SAMPLES

    return race(lambda **env: generate("prop", work / "prop", **env), peer, turns, work)


def bare_pysat_race(work: Path, turns: int) -> list[str]:
    def peer() -> float:
        files = [work / "prop" / f"{split}.txt" for split in SPLITS]
        script = PEERS / "pysat_labels.py"
        return measure(sys.executable, script, *files, work / "cores.txt", cores=1).seconds

    return race(lambda **env: generate("prop", work / "prop", **env), peer, turns, work)


def write_predictions(work: Path) -> Path:
    """Labels as answers, except that every tenth formula gets another's label that does not fit."""
    task, rng, path = TASKS["ltl"], Random(0), work / "predictions.jsonl"
    ltlkit("generate", "ltl", "--count", 2 * PREDICTIONS, "--out", work / "checked")
    samples = read_samples(work / "checked" / "train.txt", task)
    lines: list[str] = []
    for problem, label in samples:
        answers = [label]
        if len(lines) % WRONG_ONE_IN == 0:
            others = (rng.choice(samples).answer for _ in range(50))
            answers = [next((a for a in others if not task.is_correct(problem, a)), "")]
        if answers[0] and len(lines) < PREDICTIONS:
            formula, answer = polish.parse_formula(problem), polish.parse_trace(answers[0])
            record = Record(len(lines), Logic.LTL, formula, Status.SAT, answer, "model")
            lines.append(record.to_json() + "\n")
    path.write_text("".join(lines))
    return path


def verify_race(work: Path, turns: int) -> list[str]:
    predictions, verdicts = write_predictions(work), set()

    def ours(**env: object) -> Run:
        run = measure(*LTLKIT, "verify", predictions, "--json", cores=1, env=env, statuses=[1])
        report = json.loads(run.output)
        assert report["correct"] + report["incorrect"] == PREDICTIONS
        verdicts.add(tuple(failure["line"] for failure in report["failures"]))
        return run

    def peer() -> float:
        run = measure(sys.executable, PEERS / "spot_checks.py", predictions, cores=1)
        verdicts.add(tuple(json.loads(run.output)))
        return run.seconds

    figures = race(ours, peer, turns, work)
    if [len(wrong) for wrong in verdicts] != [PREDICTIONS // WRONG_ONE_IN]:
        sys.exit("ltlkit and Spot do not find the same answers wrong")
    return figures


def side_by_side(task: str, work: Path) -> float:
    """Seconds for a million samples from two unrelated runs at once: what two cores are worth."""
    folders = [work / f"{task}-{side}" for side in ("left", "right")]
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    command = (*LTLKIT, "generate", task, "--count", SAMPLES, "--workers", 1, "--out")
    with ThreadPoolExecutor() as pool:
        return mean(pool.map(lambda out: measure(*command, out, cores=2).seconds, folders)) / 2


def scaling(task: str, work: Path, turns: int) -> list[str]:
    settings = [(SAMPLES, 1), (SAMPLES, 2), (10 * SAMPLES, 1), (10 * SAMPLES, 2)]
    generate(task, work / task, 1000)
    runs, ceilings = [], []
    for _ in range(turns):
        shared = side_by_side(task, work)
        runs.append([generate(task, work / task, *setting) for setting in settings])
        ceilings.append(runs[-1][0].seconds / shared)

    def ratio(slow: int, quick: int) -> str:
        return summary([turn[slow].seconds / turn[quick].seconds for turn in runs], 2)

    memory = [f"{max(turn[index].megabytes for turn in runs):.0f} MB" for index in (2, 3)]
    return [task, ratio(0, 1), ratio(2, 3), summary(ceilings, 2), ratio(2, 0), " / ".join(memory)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deepltl", type=Path, help="a checkout of reactive-systems/deepltl")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--only", choices=["ltl", "prop", "labels", "verify", "scaling"])
    arguments = parser.parse_args()
    turns, wanted = arguments.turns, arguments.only
    if wanted in (None, "ltl") and not arguments.deepltl:
        parser.error("the LTL comparison needs --deepltl")
    with TemporaryDirectory() as folder:
        work = Path(folder)
        races = {
            "ltl": lambda: ["1M LTL samples", *ltl_race(work, turns, arguments.deepltl)],
            "prop": lambda: ["1M propositional samples", *prop_race(work, turns)],
            "labels": lambda: ["the same, against PySAT alone", *bare_pysat_race(work, turns)],
            "verify": lambda: ["verifying 100k predictions", *verify_race(work, turns)],
        }
        if rows := [run() for name, run in races.items() if wanted in (None, name)]:
            print_table(["work", "speed over the peer's", "in the first run"], rows)
        if wanted in (None, "scaling"):
            header = ["task", "2 workers, 1M", "2 workers, 10M", "2 unrelated runs"]
            header += ["time of 10M over 1M", "memory at 10M, 1 / 2 workers"]
            rows = [scaling(task, work, turns) for task in ("ltl", "prop")]
            print_table(header, rows)


if __name__ == "__main__":
    main()
