"""The time and memory of `verify SPEC LOG` on long logs, beside reading them with `csv` alone.

python benchmarks/logs.py
"""

import argparse
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from harness import LTLKIT, measure, print_table

SPECIFICATION = """\
G(request -> F(grant | last))
G(grant -> O request)
G(mode = run -> H[0,20] speed < 100)
G(speed > 50 -> (mode != fault) S (mode = run))
G(abs(speed - target) < 100)
"""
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 1_000_000])
    table = []
    with TemporaryDirectory() as folder:
        (specification := Path(folder, "spec.ltl")).write_text(SPECIFICATION)
        for rows in parser.parse_args().rows:
            write_log(log := Path(folder, "log.csv"), rows)
            ours = measure(*LTLKIT, "verify", specification, log)
            peer = measure(sys.executable, "-c", READ_ALL, log)
            print(
                f"{rows:,} rows: {ours.cpu_seconds:.1f} s, {ours.megabytes:.0f} MB", file=sys.stderr
            )
            table.append(
                [
                    f"{rows:,}",
                    f"{ours.cpu_seconds / peer.cpu_seconds:.1f}x",
                    f"{ours.megabytes / peer.megabytes:.2f}x",
                ]
            )
    print_table(["rows", "CPU time over reading", "memory over reading"], table)
