"""Train with the defaults on three unlike tasks with 5 names, and test with 12 unseen ones.

python benchmarks/own_tasks.py out/own-tasks --minutes 5
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from random import Random

import ltlkit

Pair = tuple[str, str]


def swap(names: list[str], rng: Random) -> Pair:
    """Swap two variables in a call."""
    arguments = rng.choices(names, k=rng.randint(2, 12))
    first, second = rng.sample(sorted({*arguments, *rng.sample(names, 2)}), 2)
    swapped = [{first: second, second: first}.get(name, name) for name in arguments]
    problem = f"swap {first} {second} in f ( {' , '.join(arguments)} )"
    return problem, f"f ( {' , '.join(swapped)} )"


def infix_to_code(names: list[str], rng: Random) -> Pair:
    """Compile an expression to three-address code, whose temporaries are new names."""
    lines: list[str] = []

    def expression(operators: int) -> Pair:
        if not operators:
            return (name := rng.choice(names)), name
        on_left, operator = rng.randrange(operators), rng.choice("+-*/")
        (left, first), (right, second) = expression(on_left), expression(operators - 1 - on_left)
        lines.append(f"{(result := f'v{100 + len(lines)}')} = {first} {operator} {second};")
        return f"({left} {operator} {right})", result

    return expression(rng.randint(1, 6))[0], " ".join(lines)


def last_value(names: list[str], rng: Random) -> Pair:
    """Run a program of assignments, and tell what it prints."""
    values: dict[str, str] = {}
    lines = []
    for _ in range(rng.randint(2, 8)):
        source = rng.choice(list(values)) if values and rng.random() < 0.3 else rng.randrange(10)
        values[target := rng.choice(names)] = values.get(str(source), str(source))
        lines.append(f"{target} = {source};")
    printed = rng.sample(list(values), min(2, len(values)))
    return " ".join([*lines, f"print({', '.join(printed)})"]), " ".join(map(values.get, printed))


TASKS: dict[str, Callable[[list[str], Random], Pair]] = {
    "swap": swap,
    "code": infix_to_code,
    "run": last_value,
}


def make(task: str, out: Path, numbers: range, count: int, all_test: bool) -> Path:
    names, rng, file = (
        [f"v{n}" for n in numbers],
        Random(f"{task}/{numbers}"),
        out.with_suffix(".jsonl"),
    )
    pairs = (
        dict(zip(("problem", "answer"), TASKS[task](names, rng), strict=True)) for _ in range(count)
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    return ltlkit.generate("pairs", out, source=file, symbols=r"v\d+", all_test=all_test).path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    for task in arguments.tasks:
        folder = arguments.out / task
        data = make(task, folder / "data", range(1, 6), 100_000, all_test=False)
        unseen = make(task, folder / "unseen", range(11, 23), 1000, all_test=True)
        run = ltlkit.train(data, folder / "run", minutes=arguments.minutes, hold_out=unseen)
        for name, test in (("5 names", data), ("12 unseen names", unseen)):
            score = ltlkit.evaluate(test, models=run, limit=1000, spread=0)
            print(
                f"{task}, {name}: {score.correct:.1%} of {score.total:,} correct, alpha-covariance "
                f"{score.alpha_covariance:.1%}, best trivial {max(score.baselines.values()):.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
