"""The answers to formulas, which are traces and partial assignments, and their verdicts."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from solvers.logic.formula import Formula, conjunction
from solvers.logic.operators import Op

Cube = Mapping[str, bool]  # a conjunction of literals


@dataclass(frozen=True, slots=True)
class Trace:
    """A symbolic lasso trace runs through its prefix once, and then through its loop forever.

    Each step is a propositional formula, and the trace allows every sequence of valuations that
    satisfies each step in turn. A proposition that a step leaves open may take another value on
    each pass through the loop. A finite trace is all prefix, and has no loop.
    """

    prefix: tuple[Formula, ...]
    loop: tuple[Formula, ...]

    @classmethod
    def of_cubes(cls, cubes: Sequence[Cube], loop_start: int) -> "Trace":
        """Make a trace whose steps are these conjunctions of literals."""
        step_of = cache(conjunction)  # A long trace has few distinct steps.
        steps = tuple(step_of(tuple(cube.items())) for cube in cubes)
        return cls(steps[:loop_start], steps[loop_start:])

    @property
    def is_finite(self) -> bool:
        return not self.loop

    @property
    def steps(self) -> tuple[Formula, ...]:
        return self.prefix + self.loop

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(n for step in dict.fromkeys(self.steps) for n in step.names))

    def renamed(self, renaming: Mapping[str, str]) -> "Trace":
        new = {step: step.renamed(renaming) for step in set(self.steps)}
        return Trace(
            tuple(map(new.__getitem__, self.prefix)), tuple(map(new.__getitem__, self.loop))
        )

    def key(self) -> Hashable:
        """Return a value that two traces share if they have the same literals at each step."""
        return len(self.prefix), tuple(_without_order(step) for step in self.steps)


@dataclass(frozen=True, slots=True)
class Assignment:
    """A partial assignment fixes some propositions, and allows any values for the others."""

    literals: tuple[tuple[str, bool], ...]

    @classmethod
    def of(cls, cube: Cube) -> "Assignment":
        return cls(tuple(cube.items()))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.literals)

    def renamed(self, renaming: Mapping[str, str]) -> "Assignment":
        return Assignment(tuple((renaming.get(name, name), value) for name, value in self.literals))

    def key(self) -> Hashable:
        """Return a value that two assignments share if they have the same literals."""
        return frozenset(self.literals)


Answer = Trace | Assignment


@dataclass(frozen=True, slots=True)
class Verdict:
    """A verdict says whether an answer is correct.

    A wrong answer has a counterexample: something that it allows and that violates the formula. The
    exception is a trace that is wrong because it allows nothing at all.
    """

    correct: bool
    counterexample: Answer | None = None


def completed(cube: Cube, names: Iterable[str]) -> dict[str, bool]:
    """Extend `cube` with the value false for each of `names` that it leaves open."""
    return {**dict.fromkeys(names, False), **cube}


def _without_order(step: Formula) -> Hashable:
    """Return a key that ignores the order, grouping and repetition of operands of `&` and `|`."""

    # Subformulas are kept as text, because hashing nested tuples would recurse.
    def text(part: tuple[Op | None, set[str]]) -> str:
        op, members = part
        return next(iter(members)) if len(members) == 1 else f"{op}({','.join(sorted(members))})"

    def combine(op: Op, *parts: tuple[Op | None, set[str]]) -> tuple[Op | None, set[str]]:
        if op not in (Op.AND, Op.OR):
            return None, {f"{op}({','.join(map(text, parts))})"}
        groups = [part[1] if part[0] == op else {text(part)} for part in parts]
        smaller, larger = sorted(groups, key=len)
        larger |= smaller
        if op == Op.AND and len(larger) > 1:
            larger.discard(f"{Op.TRUE}()")
        return op, larger

    return text(step.fold(lambda name: (None, {repr(name)}), combine))
