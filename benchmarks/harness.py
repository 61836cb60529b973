"""What the benchmarks share: running a whole process under measurement, and printing a table."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from threading import Event, Thread

LTLKIT = (sys.executable, "-m", "ltlkit")
PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the most that all its processes held at once, as sampled
    output: str
    cpu_seconds: float  # of the process and all the children that it waited for


def measure(
    *command: object,
    cores: int = 0,
    env: Mapping[str, object] | None = None,
    statuses: Sequence[int] = (0,),
) -> Run:
    """Run a command from start to end, on only so many cores if given. Needs Linux."""
    allowed = sorted(os.sched_getaffinity(0))
    if cores > len(allowed):
        sys.exit(f"this needs {cores} cores")
    # An installed package has its bytecode at hand.
    variables = {key: v for key, v in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    variables |= {key: str(value) for key, value in (env or {}).items()}
    readings, ended, cpu_before = [0.0], Event(), sum(os.times()[2:4])
    with TemporaryFile("w+") as output:
        os.sched_setaffinity(0, allowed[: cores or None])
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, env=variables)
        os.sched_setaffinity(0, allowed)

        def watch() -> None:
            while not ended.wait(0.1):
                readings.append(_megabytes(process.pid))

        Thread(target=watch, daemon=True).start()
        status, seconds = process.wait(), time.perf_counter() - started
        ended.set()
        if status not in statuses:
            sys.exit(f"{command} ended with status {status}")
        output.seek(0)
        return Run(seconds, max(readings), output.read(), sum(os.times()[2:4]) - cpu_before)


def ltlkit(*arguments: object) -> str:
    """The command's output. Wrong and unknown answers are results here, not failures."""
    command = [*LTLKIT, *map(str, arguments)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode not in (0, 1, 3):
        sys.exit(f"{command} ended with status {result.returncode}")
    return result.stdout


def deepltl_data(checkout: Path, out: Path, count: int, *flags: object) -> tuple[Run, Path]:
    """Run DeepLTL's generator, on one core, for 5 propositions and sizes up to 35."""
    options = ("--num-aps", 5, "--tree-size", 35, "--num-formulas", count, "--output-dir", out)
    command = (sys.executable, "-m", "deepltl.data.generator", *options, *flags)
    run = measure(*command, cores=1, env={"PYTHONPATH": checkout.absolute()})
    (folder,) = out.iterdir()
    return run, folder


def summary(ratios: list[float], digits: int = 0) -> str:
    return f"{median(ratios):,.{digits}f}x ({min(ratios):,.{digits}f}-{max(ratios):,.{digits}f})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def _megabytes(pid: int) -> float:
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        children = [int(child) for text in lists for child in text.split()]
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(_megabytes, children))
    return 0
