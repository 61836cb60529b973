"""A small task of a user's: swap two variables in a call."""

import json
from pathlib import Path
from random import Random

PATTERN = r"v\d+"


def swaps(count, numbers=range(1, 6), sizes=range(2, 9), seed=0):
    rng, names = Random(seed), [f"v{number}" for number in numbers]
    for _ in range(count):
        arguments = rng.choices(names, k=rng.choice(sizes))
        a, b = rng.sample(sorted({*arguments, *rng.sample(names, 2)}), 2)
        swapped = [{a: b, b: a}.get(name, name) for name in arguments]
        problem = f"swap {a} {b} in f({', '.join(arguments)})"
        yield {"problem": problem, "answer": f"f({', '.join(swapped)})"}


def write_pairs(path, pairs):
    Path(path).write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    return Path(path)
