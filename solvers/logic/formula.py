"""Immutable formulas of future-time LTL and propositional logic.

A formula is a flat tuple of nodes in prefix order, not a tree of objects. Comparing, hashing,
pickling and walking it therefore never recurse, however deep it nests.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from solvers.logic.operators import ARITY, TEMPORAL, Op
from solvers.support.errors import InputError

MAX_SIZE = 200_000
TOO_LARGE = f"larger than the limit of {MAX_SIZE:,} operators and names"

T = TypeVar("T")


class Logic(StrEnum):
    LTL = "ltl"
    PROP = "prop"

    @property
    def is_temporal(self) -> bool:
        """Tell whether formulas speak of time, so that an answer is a trace."""
        return self is Logic.LTL

    @property
    def operators(self) -> list[Op]:
        return [op for op in Op if self.is_temporal or op not in TEMPORAL]


Node = Op | str  # a string is the name of a proposition


@dataclass(frozen=True, slots=True)
class Formula:
    """A formula, kept exactly as it was written: nothing is simplified or reordered."""

    nodes: tuple[Node, ...]

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def names(self) -> tuple[str, ...]:
        """The distinct propositions, in order of first appearance."""
        return tuple(dict.fromkeys(node for node in self.nodes if isinstance(node, str)))

    @property
    def is_temporal(self) -> bool:
        return not TEMPORAL.isdisjoint(self.nodes)

    def renamed(self, renaming: Mapping[str, str]) -> "Formula":
        """Names that `renaming` does not mention stay as they are."""
        return Formula(tuple(renaming.get(n, n) if isinstance(n, str) else n for n in self.nodes))

    def fold(self, proposition: Callable[[str], T], operator: Callable[..., T]) -> T:
        """Compute bottom-up: `proposition(name)` at names, `operator(op, *operands)` elsewhere."""
        stack: list[T] = []
        for node in reversed(self.nodes):
            if isinstance(node, str):
                stack.append(proposition(node))
            elif (arity := ARITY[node]) == 2:
                stack.append(operator(node, stack.pop(), stack.pop()))
            elif arity == 1:
                stack.append(operator(node, stack.pop()))
            else:
                stack.append(operator(node))
        return stack[0]


def require_logic(formula: Formula, logic: Logic) -> None:
    if formula.is_temporal and not logic.is_temporal:
        raise InputError("a propositional formula cannot hold a temporal operator")


def all_of(formulas: Sequence[Formula]) -> Formula:
    """Their conjunction; `1` when there are none."""
    nodes = tuple(node for formula in formulas for node in formula.nodes)
    return Formula((Op.AND,) * (len(formulas) - 1) + nodes if formulas else (Op.TRUE,))


def conjunction(literals: Iterable[tuple[str, bool]]) -> Formula:
    """The conjunction of (name, value) literals; `1` when there are none."""
    nodes: list[Node] = []
    count = 0
    for name, value in literals:
        nodes += (name,) if value else (Op.NOT, name)
        count += 1
    return Formula((Op.AND,) * (count - 1) + tuple(nodes) if count else (Op.TRUE,))
