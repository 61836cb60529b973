"""Measure the time and memory of `ltlkit.load`, beside a plain Python reader of the same file.

Usage: python benchmarks/load_data.py [--samples 10000000] [--file DATA_FILE]

Without --file it generates an LTL dataset whose training split has that many samples. Each reader
runs in a process of its own, opens the file, and fetches 100,000 samples at random. The plain
reader keeps a list of pairs of strings, and checks nothing; `ltlkit.load` checks every line.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import ltlkit, measure, print_table

READERS = {
    "plain Python": """
with open(path) as file:
    samples = [(problem[:-1], next(file)[:-1]) for problem in file]
""",
    "`ltlkit.load`": """
import ltlkit
samples = ltlkit.load(path)
""",
}
SCRIPT = """
import json, random, resource, sys, time, zlib
path = sys.argv[1]
{reader}
opened = time.process_time()
picked = [samples[index] for index in random.Random(0).choices(range(len(samples)), k=100_000)]
fetching = (time.process_time() - opened) / len(picked)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
checksum = zlib.crc32(json.dumps(picked).encode())
print(json.dumps([len(samples), checksum, opened, fetching, peak]))
"""


def compare(file: Path) -> None:
    scripts = (SCRIPT.format(reader=reader) for reader in READERS.values())
    plain, ours = (json.loads(measure(sys.executable, "-c", s, file).output) for s in scripts)
    if plain[:2] != ours[:2]:
        sys.exit("the two readers gave different samples")
    print(f"{ours[0]:,} samples in {file.stat().st_size / 1e6:,.0f} MB\n")
    rows = [
        (name, f"{peak:,.0f}", f"{opened:.1f}", f"{fetching * 1e6:.1f}")
        for name, (_, _, opened, fetching, peak) in zip(READERS, (plain, ours), strict=True)
    ]
    rows.append(("ratio", *(f"{ours[column] / plain[column]:.2f}x" for column in (4, 2, 3))))
    print_table(("reader", "peak MB", "CPU seconds to open", "microseconds a sample"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=10_000_000)
    parser.add_argument("--file", type=Path, help="Read this data file.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if arguments.file is None:
            ltlkit("generate", "ltl", "--count", arguments.samples * 5 // 4, "--out", scratch)
        compare(arguments.file or Path(scratch, "train.txt"))


if __name__ == "__main__":
    main()
