"""Check ltlkit on a GPU: a smoke test, the benchmarks, and the paper's full LTL setting.

It works in stages that each have a time limit, and a later call continues where this one stopped.
It needs no installation, no network, and neither Spot nor PySAT.
"""

import argparse
import itertools
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SECONDS_TO_STOP = 20  # for a command to clean up, once its stage is out of time

# A rehearsal adds these flags to the command of the same stage.
REHEARSAL = {
    "train-speed": "--recipes default --count 200 --turns 1 --seconds 0",
    "answer-speed": "--formulas 2 --turns 1",
    "paper-data": "--count 200 --size 3..8 --workers 1",
    "paper-train": "--steps 3 --batch-size 8 --width 16 --heads 2 --feed-forward 16 "
    "--encoder-layers 1 --decoder-layers 1 --validation-samples 4",
    "paper-evaluate": "--limit 4 --draws 2 --spread 0 --renamed 1 --renamings 2",
}
UNREHEARSED = ("paper-grid",)  # which repeats the stage before it, on more


def stages(out: Path, device: str, data: Path | None) -> dict[str, list[object]]:
    """Give the arguments of Python for each stage. Without `data`, a stage generates them."""
    ltlkit, on_device, run = ["-m", "ltlkit"], ["--device", device], out / "paper"
    speed = [ROOT / "benchmarks/train_speed.py", out / "speed", "--labels", "shortest", *on_device]
    config, folder = ROOT / "examples/paper-ltl.yaml", data or out / "data"
    scoring = ["--model", run, "--overwrite", *on_device, "--out"]
    commands: dict[str, list[object]] = {
        "smoke": [ROOT / "benchmarks/gpu_smoke.py", out / "smoke", *on_device],
        "train-speed": [*speed, "--seconds", 1, "--profile", *(["--data", data] if data else [])],
        "answer-speed": [ROOT / "benchmarks/answer_speed.py", *on_device],
        "paper-data": [*ltlkit, "generate", "ltl", "--count", 1_000_000, "--out", folder],
        "paper-train": [
            *ltlkit,
            "train",
            config,
            "--data",
            folder,
            "--resume",
            *on_device,
            "--out",
            run,
        ],
        "paper-evaluate": [*ltlkit, "evaluate", folder, "--limit", 10_000, *scoring, out / "test"],
        "paper-grid": [*ltlkit, "evaluate", "grid", *scoring, out / "grid"],
    }
    if data:
        del commands["paper-data"]
    return commands


def run_stage(arguments: list[object], log: Path, seconds: float) -> int | None:
    """Run Python, append its results to `log`, and give its exit code, or None if time ran out."""
    command = [sys.executable, "-u", *map(str, arguments)]
    print("$", shlex.join(command), flush=True)
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    with log.open("a") as results:
        process = subprocess.Popen(command, stdout=results, env=os.environ | {"PYTHONPATH": path})
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        process.terminate()
        try:
            process.wait(SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()


def reports(out: Path) -> int:
    """Count the checkpoints that the paper's model has reached."""
    path = out / "paper/metrics.jsonl"
    return len(path.read_text().splitlines()) if path.exists() else 0


def check(commands: dict[str, list[object]], out: Path, seconds: float, most: int | None) -> None:
    """Run at most `most` unfinished stages. Training takes as many stages as it needs."""
    out.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count()
    for name, arguments in commands.items():
        # The results get their final name only once the stage is finished.
        finished, log = out / f"{name}.txt", out / f"{name}.unfinished.txt"
        while not finished.exists():
            if next(numbers) == most:
                print(f"Run this again to continue with {name}.")
                return
            started, before = time.monotonic(), reports(out)
            code = run_stage(arguments, log, seconds)
            print(f"{name} ran for {time.monotonic() - started:.0f} s.", flush=True)
            if code == 0:
                print(log.rename(finished).read_text(), flush=True)
            elif code is not None:
                sys.exit(f"{name} failed with exit code {code}; its output is above and in {log}")
            elif reports(out) == before:
                sys.exit(f"{name} ran out of time with nothing to resume; raise --minutes")
    print(f"All stages are finished. Their results are the .txt files in {out}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="default: out/gpu, or out/gpu-rehearsal")
    parser.add_argument("--stages", type=int, help="stop after so many stages")
    parser.add_argument("--minutes", type=float, default=9, help="the limit of a stage")
    parser.add_argument("--data", type=Path, help="an LTL dataset, such as one with Spot's labels")
    parser.add_argument("--device", help="default: cuda, or cpu in a rehearsal")
    parser.add_argument("--rehearse", action="store_true", help="run at a tiny size")
    given = parser.parse_args()
    out = given.out or Path("out/gpu-rehearsal" if given.rehearse else "out/gpu")
    commands = stages(out, given.device or ("cpu" if given.rehearse else "cuda"), given.data)
    if given.rehearse:
        commands = {
            name: [*arguments, *REHEARSAL.get(name, "").split()]
            for name, arguments in commands.items()
            if name not in UNREHEARSED
        }
    check(commands, out, 60 * given.minutes, given.stages)


if __name__ == "__main__":
    main()
