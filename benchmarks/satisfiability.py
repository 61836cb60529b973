"""How many formulas of a satisfiability benchmark are decided in time, beside other solvers.

    python benchmarks/satisfiability.py FOLDER
    python benchmarks/satisfiability.py CHECKOUT --sets future past finite --warm

FOLDER/verdicts.tsv lists each file with SAT or UNSAT. CHECKOUT is one of black-sat/black, whose
public sets have their verdicts in its authors' results. Every solver is a whole process, one at a
time, and the limit includes its start. With --warm, ltlkit and Spot are loaded once instead. BLACK,
aalta and aaltaf take part if they are on PATH. A run that ends in an error is printed and counted.
The last table compares `solve -f` on a small formula with starting Python and importing Spot.
"""

import argparse
import re
import shutil
import subprocess
import sys
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from harness import LTLKIT, PEERS, ltlkit, measure, print_table, summary

from ltlkit import LtlkitError, solve
from solvers.logic.formula import Logic
from solvers.portfolio import Checker, Portfolio
from solvers.specs.read import read_formulas
from solvers.support.budget import Undecided
from solvers.support.files import read_lines

# The folder of each public set, and its file of published results.
SETS = {
    "future": ("future_only", "future-220916.dat"),
    "past": ("past", "past-221008.dat"),
    "finite": ("finite_models", "finite-220918.dat"),
}


class Solver(NamedTuple):
    command: tuple[object, ...]
    syntax: str | None  # that it takes on stdin
    sets: tuple[str, ...]
    finite: tuple[str, ...] = ()  # the flags for finite traces
    end: tuple[str, ...] = ()  # BLACK takes no flag after the file's name.


class Case(NamedTuple):
    path: Path
    set: str
    group: str
    known: str | None

    @property
    def logic(self) -> Literal["ltl", "ltlf"]:
        return "ltlf" if self.set == "finite" else "ltl"


SOLVERS = {
    "ltlkit": Solver((*LTLKIT, "solve", "-", "--json", "--timeout", "{seconds}"), None, (*SETS,)),
    "Spot": Solver(
        (sys.executable, PEERS / "spot_verdict.py"), "spot", ("future", "finite"), ("--finite",)
    ),
    "BLACK": Solver(("black", "solve"), "black", (*SETS,), ("--finite",), ("-",)),
    "aalta": Solver(("aalta",), "aalta", ("future",)),
    "aaltaf": Solver(("aaltaf",), "aalta", ("finite",)),
}
VERDICT = re.compile(r'(?:^|"status": ")((?:un)?sat)\b', re.IGNORECASE | re.MULTILINE)


class Failure(Exception):
    """A solver ended without a verdict, and not for want of time."""


def verdict(solver: str, text: str, seconds: float, *flags: str) -> str | None:
    """Return SAT or UNSAT, or None if the time runs out."""
    words = (*SOLVERS[solver].command, *flags, *SOLVERS[solver].end)
    command = [str(word).replace("{seconds}", str(seconds)) for word in words]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # aalta leaves a file in its working folder.
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(command, text=True, errors="replace", cwd=folder, **pipes) as process,
    ):
        try:
            output, messages = process.communicate(text, timeout=seconds)
        except subprocess.TimeoutExpired:
            process.terminate()  # on which ltlkit ends its helpers
            process.communicate()
            return None
    if found := VERDICT.search(output):
        return found[1].upper()
    if '"status": "unknown"' in output:
        return None
    said = " ".join((messages + output).split())[:300]
    raise Failure(f"`{' '.join(command)}` ended with status {process.returncode}: {said}")


def is_there(solver: str, sets: set[str]) -> bool:
    """Try a solver on each kind of trace, and stop the benchmark if only some of its commands work.

    `black` may as well be Python's formatter, so a solver for which none works is left out.
    """
    if not shutil.which(str(SOLVERS[solver].command[0])):
        print(f"{solver} is left out, as it is not on PATH", file=sys.stderr)
        return False
    trials = {(), SOLVERS[solver].finite} if "finite" in sets else {()}
    faults = []
    for flags in trials:
        try:
            if (found := verdict(solver, "a & !a\n", 60, *flags)) != "UNSAT":
                faults.append(f"its verdict on a & !a is {found}")
        except Failure as failure:
            faults.append(str(failure))
    if 0 < len(faults) < len(trials):
        sys.exit(f"{solver} does not work: {faults[0]}")
    if faults:
        print(f"{solver} is left out: {faults[0]}", file=sys.stderr)
    return not faults


def listed_cases(folder: Path) -> list[Case]:
    rows = (line.split("\t") for line in (folder / "verdicts.tsv").read_text().splitlines())
    return [Case(folder / file, "future", file.split("/")[0], known) for file, known in rows]


def public_cases(checkout: Path, name: str) -> Iterator[Case]:
    """Yield a set's formulas. A verdict is known if the published solvers that gave one agree."""
    folder, results = SETS[name]
    header, *rows = map(
        str.split, (checkout / "benchmarks/results/jar" / results).read_text().splitlines()
    )
    for row in sorted(rows):
        if row[1] == folder and row[2] != "tdllite":
            # ltl2sat contradicts the others on hundreds of files, and aalta does on this family.
            doubted = ("ltl2sat", *["aalta"] * ("demo-v3_cl" in row[0]))
            given = {
                x for title, x in zip(header, row, strict=False) if not title.startswith(doubted)
            }
            known = given & {"SAT", "UNSAT"}
            part = "tuning fifth" if zlib.crc32(row[0].encode()) % 5 == 0 else "the rest"
            path = checkout / "benchmarks/formulas" / row[0]
            yield Case(path, name, f"{name}, {part}", known.pop() if len(known) == 1 else None)


def warm_verdict(solver: str, case: Case, seconds: float, spot: Portfolio) -> str | None:
    """Decide a case from this process. Reading the file counts towards the limit."""
    started, found = time.monotonic(), None
    with suppress(Undecided):
        if solver == "ltlkit":
            found = solve(case.path, logic=case.logic, timeout=seconds).status.upper()
        else:
            file = read_formulas(read_lines(case.path), str(case.path), logic=Logic(case.logic))
            found = "SAT" if spot.is_satisfiable(file.problems[0].parsed(), file.logic) else "UNSAT"
    return found if found in ("SAT", "UNSAT") and time.monotonic() - started <= seconds else None


def cold_verdict(solver: str, case: Case, seconds: float) -> str | None:
    syntax, logic = SOLVERS[solver].syntax, ("--logic", case.logic)
    if syntax is None:
        return verdict(solver, case.path.read_text(), seconds, *logic)
    text = ltlkit("convert", case.path, "--to", syntax, *logic)
    return verdict(solver, text, seconds, *SOLVERS[solver].finite * (case.logic == "ltlf"))


def decided(cases: list[Case], solvers: list[str], options: argparse.Namespace) -> None:
    """Print how many cases each solver decides, gets wrong, and fails on."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    wrong, failed = Counter[str](), Counter[str]()

    def attempt(solver: str, case: Case) -> str | None:
        try:
            if options.warm and solver in ("ltlkit", "Spot"):
                return warm_verdict(solver, case, options.seconds, spot)
            return cold_verdict(solver, case, options.seconds)
        except (Failure, LtlkitError) as failure:
            print(f"{solver} failed on {case.path}: {failure}", file=sys.stderr)
            failed[solver] += 1
            return None

    with Portfolio(Checker.SPOT, options.seconds) as spot:
        for index, case in enumerate(cases):
            has_peers, started = index % options.peers_every == 0, time.monotonic()
            found = {
                solver: attempt(solver, case)
                for solver in solvers
                if case.set in SOLVERS[solver].sets and (has_peers or solver == "ltlkit")
            }
            print(
                case.path, case.known, found, f"{time.monotonic() - started:.1f}", file=sys.stderr
            )
            right = [s for s, x in found.items() if x and case.known in (x, None)]
            wrong.update(s for s, x in found.items() if x and s not in right)
            counts[case.group].update(
                ["files", *(s for s in right if options.peers_every == 1 or s == "ltlkit")]
            )
            if has_peers and options.peers_every > 1:
                counts[f"{case.set}, one in {options.peers_every}"].update(["files", *right])
    rows = dict(sorted(counts.items()))
    if options.peers_every == 1:
        rows["all"] = sum(counts.values(), Counter())
    columns = ["files", *solvers]
    cells = [[key, *(row[c] or "" for c in columns)] for key, row in rows.items()]
    for title, count in (("wrong verdicts", wrong), ("errors and crashes", failed)):
        cells.append([title, "", *(count[solver] for solver in solvers)])
    print_table(["", *columns], cells)


def start_up(turns: int) -> None:
    solve = (*LTLKIT, "solve", "-f", "G(request -> F grant) & F request")
    ratios = [
        measure(*solve).seconds / measure(sys.executable, "-c", "import spot").seconds
        for _ in range(turns + 1)
    ]
    print_table(["`solve -f`, over importing Spot"], [[summary(ratios[1:], 1)]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--solvers", nargs="+", choices=list(SOLVERS), default=list(SOLVERS))
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=[])
    parser.add_argument("--warm", action="store_true")
    parser.add_argument(
        "--peers-every", type=int, default=1, help="Give the peers one file in so many."
    )
    arguments = parser.parse_args()
    public = [case for name in arguments.sets for case in public_cases(arguments.folder, name)]
    decided(
        public or listed_cases(arguments.folder),
        [solver for solver in arguments.solvers if is_there(solver, set(arguments.sets))],
        arguments,
    )
    start_up(turns=15)
