"""The time and memory of `verify SPEC LOG` on long logs, beside reading them with `csv` alone.

python benchmarks/logs.py
"""

import argparse
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from harness import LTLKIT, measure, print_table

SMALL_BOUNDS = """\
G(request -> F(grant | last))
G(grant -> O request)
G(mode = run -> H[0,20] speed < 100)
G(speed > 50 -> (mode != fault) S (mode = run))
G(abs(speed - target) < 100)
"""
# Some of these are violated, so the time includes explaining and marking a violation.
HUGE_BOUNDS = """\
G(request -> F[0,1000000] grant)
G(grant -> O[0,1000000] request)
G[0,1000000](mode = run -> H[0,1000000] speed < 100)
G(speed > 50 -> (mode != fault) U[500000,1000000] (mode = run))
G[0,1000000](abs(speed - target) < 98)
"""
SPECIFICATIONS = {"up to 20": SMALL_BOUNDS, "up to 1,000,000": HUGE_BOUNDS}
READ_ALL = "import csv, sys; rows = list(csv.reader(open(sys.argv[1])))"


def write_log(path: Path, rows: int) -> None:
    rng = Random(0)
    with path.open("w") as file:
        file.write("time,request,grant,mode,speed,target\n0,1,0,run,0,0\n")
        for step in range(1, rows):
            flags, mode = f"{rng.getrandbits(1)},{rng.getrandbits(1)}", rng.choice(["idle", "run"])
            file.write(
                f"{step / 100},{flags},{mode},{rng.uniform(0, 99):.4f},{rng.randrange(90)}\n"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 1_000_000])
    table = []
    with TemporaryDirectory() as folder:
        specification, log = Path(folder, "spec.ltl"), Path(folder, "log.csv")
        for rows in parser.parse_args().rows:
            write_log(log, rows)
            peer = measure(sys.executable, "-c", READ_ALL, log)
            for title, text in SPECIFICATIONS.items():
                specification.write_text(text)
                ours = measure(*LTLKIT, "verify", specification, log, statuses=(0, 1))
                own = [f"{ours.cpu_seconds:.1f}", f"{ours.megabytes:.0f}"]
                ratios = [ours.cpu_seconds / peer.cpu_seconds, ours.megabytes / peer.megabytes]
                table.append([f"{rows:,}", title, *own, *(f"{ratio:.1f}x" for ratio in ratios)])
    header = ["rows", "bounds", "CPU s", "MB", "CPU time over reading", "memory over reading"]
    print_table(header, table)


if __name__ == "__main__":
    main()
