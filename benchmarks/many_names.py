"""Satisfiable test formulas that have many names, or that are written as people write them.

    python benchmarks/many_names.py --hold-out FILE
    python benchmarks/many_names.py --write FOLDER [--seed 1] [--count 20]

The seed 0 gives the test sets of `shipped_transformers.py`, so tune on another one. `--hold-out`
writes the test formulas that have at most five names, for the flag of `ltlkit train` that has the
same name. The published properties and Dwyer's patterns come from Spot's `genltl`.
"""

import argparse
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import combinations, count, islice
from pathlib import Path
from random import Random

from data_gen.symbols import SYMBOLS
from solvers.builtin.semantics import truth
from solvers.logic.formula import Formula, Logic, all_of, conjunction, negation
from solvers.logic.operators import Op
from solvers.portfolio import Portfolio
from solvers.support.budget import Budget
from solvers.support.files import write_file
from solvers.syntax import polish
from solvers.syntax.infix import parse_formula

TEST_SEED, TRAINING_NAMES = 0, 5
WOVEN_NAMES = (5, 10, 20, 50, 100)
PUBLISHED_LISTS = ("dac", "eh", "sb", "p", "hkrss")
MOST_PATTERN_TOKENS = 126

CONNECTIVES = (Op.AND, Op.AND, Op.OR, Op.OR, Op.IMPLIES, Op.EQUIV, Op.XOR)
TEMPORAL_PREFIXES = (Op.NEXT, Op.NEXT, Op.EVENTUALLY, Op.ALWAYS)
REQUESTS = (
    "G({r} -> F {g}) & G F {r}",
    "G({r} -> F {g}) & {r} & !{g}",
    "G({r} -> F {g}) & F {r} & G !({r} & {g})",
    "G({r} -> X F {g}) & G F {r} & G({g} -> !{r})",
    "G({r} -> F {g}) & G F {r} & G F !{g}",
)


def some_names(rng: Random, number: int) -> list[str]:
    """Return the first standard symbols, in a random order."""
    return rng.sample(SYMBOLS[:number], number)


def is_satisfiable(formula: Formula, logic: Logic) -> bool:
    with Portfolio() as portfolio:
        return portfolio.solve(formula, logic).answer is not None


def balanced(parts: Sequence[Formula]) -> Formula:
    half = len(parts) // 2
    return all_of([balanced(parts[:half]), balanced(parts[half:])]) if half else parts[0]


def random_tree(rng: Random, leaves: Sequence[str], logic: Logic) -> Formula:
    """Draw a formula that has these leaves, in this order."""
    if len(leaves) == 1:
        tree = Formula((leaves[0],))
    else:
        cut = rng.randrange(1, len(leaves))
        left, right = (random_tree(rng, side, logic) for side in (leaves[:cut], leaves[cut:]))
        op = rng.choice(CONNECTIVES + (Op.UNTIL, Op.RELEASE) * logic.is_temporal)
        tree = Formula((op, *left.nodes, *right.nodes))
    if rng.random() < 0.3:
        tree = negation(tree)
    if logic.is_temporal and rng.random() < 0.4:
        tree = Formula((rng.choice(TEMPORAL_PREFIXES), *tree.nodes))
    return tree


def names_needed(formula: Formula) -> int:
    """Count the fewest names that an answer can state, in a formula that repeats none.

    For a temporal formula this is a lower bound.
    """

    def needs(op: Op, *operands: tuple[int, int]) -> tuple[int, int]:
        """Count them for making a subformula true, and for making it false."""
        (a, not_a), (b, not_b) = operands[0], operands[-1]
        same, different = min(a + b, not_a + not_b), min(a + not_b, not_a + b)
        return {
            Op.NOT: (not_a, a),
            Op.AND: (a + b, min(not_a, not_b)),
            Op.OR: (min(a, b), not_a + not_b),
            Op.IMPLIES: (min(not_a, b), a + not_b),
            Op.EQUIV: (same, different),
            Op.XOR: (different, same),
        }.get(op, (b, not_b))

    return formula.fold(lambda _: (1, 1), needs)[0]


def literals(rng: Random) -> Formula:
    return conjunction((name, rng.random() < 0.5) for name in some_names(rng, rng.randint(11, 100)))


def woven(rng: Random, number: int, logic: Logic) -> Formula:
    """Conjoin half as many small formulas as there are names, all true under one hidden answer.

    Each has 2 to 5 names, and needs all but one of them at least.
    """
    names, steps = some_names(rng, number), rng.randint(2, 4) if logic.is_temporal else 1
    hidden = [{name: rng.random() < 0.5 for name in names} for _ in range(steps)]
    loop_start, parts = rng.randrange(steps), list[Formula]()
    for index in range(number // 2):
        own = names[index :: number // 2]  # so that every name occurs
        others = [name for name in names if name not in own]
        own += rng.sample(others, rng.randint(0, 5 - len(own)))
        while len(parts) == index:
            part = random_tree(rng, rng.sample(own, len(own)), logic)
            is_tight = names_needed(part) >= max(2, len(own) - 1)
            if is_tight and truth(part, hidden, loop_start, Budget()):
                parts.append(part)
    return rng.choice((all_of, balanced))(parts)


def random_formula(rng: Random, number: int) -> Formula:
    """Draw a satisfiable propositional formula with 1.3 leaves for each name."""
    while True:
        leaves = some_names(rng, number)
        leaves += rng.choices(leaves, k=round(0.3 * number))
        formula = random_tree(rng, rng.sample(leaves, len(leaves)), Logic.PROP)
        if is_satisfiable(formula, Logic.PROP):
            return formula


@cache
def patterns(*lists: str) -> list[Formula]:
    command = ["genltl", *(f"--{name}-patterns" for name in lists)]
    return list(map(parse_formula, subprocess.check_output(command, text=True).splitlines()))


def published() -> list[Formula]:
    """List the satisfiable ones among the published properties and their negations."""
    lettered = [
        formula.renamed(dict(zip(formula.names, SYMBOLS, strict=False)))
        for formula in patterns(*PUBLISHED_LISTS)
    ]
    both = dict.fromkeys(each for formula in lettered for each in (formula, negation(formula)))
    return [formula for formula in both if is_satisfiable(formula, Logic.LTL)]


def dwyer(rng: Random) -> Formula:
    """Conjoin two or more of Dwyer's patterns, which share 5 to 8 names."""
    names, limit = some_names(rng, rng.randint(5, 8)), rng.randint(40, MOST_PATTERN_TOKENS)
    fitting = [pattern for pattern in patterns("dac") if len(pattern.names) <= len(names)]
    while True:
        parts: list[Formula] = []
        while all_of(parts).size <= limit:
            pattern = rng.choice(fitting)
            chosen = rng.sample(names, len(pattern.names))
            parts.append(pattern.renamed(dict(zip(pattern.names, chosen, strict=True))))
        if len(parts) > 2 and is_satisfiable(formula := all_of(parts[:-1]), Logic.LTL):
            return formula


def exclusion(rng: Random, names: Sequence[str]) -> list[str]:
    """Say, in one of four ways, that no two of the names ever hold together."""
    pairs = list(combinations(names, 2))
    others = {name: [other for other in names if other != name] for name in names}
    ways = (
        [f"G !({a} & {b})" for a, b in pairs],
        [f"G({a} -> !{b})" for a, b in pairs],
        ["G(" + " & ".join(f"(!{a} | !{b})" for a, b in pairs) + ")"],
        [f"G({name} -> !({' | '.join(others[name])}))" for name in names],
    )
    return rng.choice(ways)


def in_any_order(rng: Random, rules: Sequence[str]) -> Formula:
    return all_of([parse_formula(rule) for rule in rng.sample(rules, len(rules))])


def turns(rng: Random) -> Formula:
    """Let 2 to 5 names exclude each other, and make each recur."""
    names = some_names(rng, rng.randint(2, 5))
    recurring = rng.choice(
        ([f"G F {name}" for name in names], ["G(" + " & ".join(f"F {n}" for n in names) + ")"])
    )
    return in_any_order(rng, exclusion(rng, names) + recurring)


def requests(rng: Random) -> Formula:
    """Write 10 to 25 pairs of a request, which does occur, and a grant that must follow it."""
    names = some_names(rng, 2 * rng.randint(10, 25))
    forms = rng.sample(REQUESTS, rng.randint(2, 3))
    pairs = zip(names[::2], names[1::2], strict=True)
    return in_any_order(rng, [rng.choice(forms).format(r=r, g=g) for r, g in pairs])


def patrol(rng: Random) -> Formula:
    """Keep moving round a one-way ring of 5 to 9 rooms with shortcuts, and visit three for ever."""
    rooms = some_names(rng, rng.randint(5, 9))
    doors = {room: [after] for room, after in zip(rooms, rooms[1:] + rooms[:1], strict=True)}
    for room in rng.sample(rooms, rng.randint(1, 3)):
        doors[room].append(rng.choice([r for r in rooms if r not in (room, *doors[room])]))
    rules = [f"G({' | '.join(rooms)})", *exclusion(rng, rooms)]
    rules += [f"G({room} -> X({' | '.join(after)}))" for room, after in doors.items()]
    rules += [f"G F {room}" for room in rng.sample(rooms, 3)]
    return all_of([parse_formula(rule) for rule in rooms[: rng.randint(0, 1)] + rules])


# Each set's way to draw a formula, and its size.
DRAWN: dict[str, tuple[Callable[[Random], Formula], int]] = {
    "prop-literals": (literals, 100),
    **{f"prop-woven-{n}": (partial(woven, number=n, logic=Logic.PROP), 100) for n in WOVEN_NAMES},
    "prop-random-100": (partial(random_formula, number=100), 100),
    "ltl-dwyer": (dwyer, 60),
    "ltl-turns": (turns, 40),
    "ltl-requests": (requests, 20),
    "ltl-patrols": (patrol, 20),
    **{f"ltl-woven-{n}": (partial(woven, number=n, logic=Logic.LTL), 30) for n in WOVEN_NAMES},
}
PUBLISHED = "ltl-published"
SETS = [*DRAWN, PUBLISHED]


def distinct(name: str, seed: int) -> Iterator[Formula]:
    seen = set()
    for index in count():
        if (formula := DRAWN[name][0](Random(f"{name} {seed} {index}"))) not in seen:
            seen.add(formula)
            yield formula


def formulas(name: str, seed: int = TEST_SEED, most: int | None = None) -> list[Formula]:
    """Build a set, or the first formulas of it. The published set is the same for every seed."""
    if name == PUBLISHED:
        return published()[:most]
    return list(islice(islice(distinct(name, seed), DRAWN[name][1]), most))


def write(path: Path, lines: Sequence[Formula]) -> None:
    write_file(path, "".join(f"{polish.format_formula(formula)}\n" for formula in lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--hold-out", type=Path, help="a file for the test formulas with few names")
    action.add_argument("--write", type=Path, help="a folder for the drawn sets, one file each")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the sets to write")
    parser.add_argument("--count", type=int, help="the most formulas to write of each set")
    arguments = parser.parse_args()
    if arguments.hold_out:
        tests = (formula for name in SETS for formula in formulas(name))
        write(arguments.hold_out, [test for test in tests if len(test.names) <= TRAINING_NAMES])
    else:
        for name in DRAWN:
            write(arguments.write / f"{name}.txt", formulas(name, arguments.seed, arguments.count))
