"""What one iteration of the looped network costs, beside the first release in the same run.

    python benchmarks/iteration_speed.py RELEASE OUT

RELEASE is a checkout of commit 2c2dc39. Both programs run that release's weights, so the width is
equal, and this one then runs its own shipped models. Each formula is made unsatisfiable, so that
all iterations are spent. A run with few iterations is subtracted, which takes out the loading.
"""

import argparse
import sys
from pathlib import Path

from harness import ltlkit, measure, print_table

# The logic, the flags of `generate`, and how many of those formulas share a file.
SETS = {
    "colouring, 50 vertices, 8 formulas": ("prop", ("--family", "colouring", "--scale", 50), 8),
    "colouring, 50 vertices, alone": ("prop", ("--family", "colouring", "--scale", 50), 1),
    "arbiter, 4 clients, 4 formulas": ("ltl", ("--family", "arbiter", "--scale", 4), 4),
    "trace length 12, alone": ("ltl", ("--trace-length", 12), 1),
}
FEW = 4


def unsatisfiable(logic: str, flags: tuple, count: int, out: Path) -> Path:
    ltlkit("generate", logic, *flags, "--count", count, "--all-test", "--out", out, "--overwrite")
    problems = (out / "test.txt").read_text().splitlines()[::2]
    (path := out / "formulas.txt").write_text("".join(f"&&a!a{each}\n" for each in problems))
    return path


def seconds(tree: Path, model: Path, formulas: Path, loops: int) -> float:
    command = (sys.executable, "-P", "-m", "ltlkit", "solve", formulas, "--model", model)
    command += ("--engine", "model", "--syntax", "polish", "--json", "--loops")
    runs = [
        measure(*command, count, cores=1, env={"PYTHONPATH": tree.absolute()}, statuses=(3,))
        for count in (FEW, FEW, loops)  # The first may compile kernels.
    ]
    return runs[2].cpu_seconds - runs[1].cpu_seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("out", type=Path)
    arguments, here, rows = parser.parse_args(), Path(__file__).parents[1], []
    for number, (name, (logic, flags, count)) in enumerate(SETS.items()):
        formulas = unsatisfiable(logic, flags, count, arguments.out / str(number))
        (old,), loops = arguments.release.glob(f"ltlkit/*/{logic}"), 2048 // count
        before = seconds(arguments.release, old, formulas, loops)
        ratios = [before / seconds(here, old, formulas, loops)]
        # The new `ltl` tries other shapes of trace, so its iterations are not the same work.
        if logic == "prop":
            ratios.append(before / seconds(here, here / "ltlkit/weights/prop", formulas, loops))
        rows.append([name, *(f"{ratio:.1f}x" for ratio in ratios), *[""] * (logic != "prop")])
    print_table(["formulas", "speed at equal width", "speed of the shipped `prop`"], rows)
