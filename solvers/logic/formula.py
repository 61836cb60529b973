"""Immutable formulas of linear temporal logic and propositional logic.

A formula is a flat tuple of nodes in prefix order, not a tree of objects. Comparing, hashing,
pickling and walking it therefore never recurse, however deep it nests.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import chain
from typing import TypeVar

from solvers.logic.operators import ARITY, BOOLEAN, FUTURE, PAST_OPERATORS, TABLE, TEMPORAL, Op
from solvers.support.errors import InputError

MAX_SIZE = 200_000
TOO_LARGE = f"larger than the limit of {MAX_SIZE:,} operators and names"

T = TypeVar("T")


class Logic(StrEnum):
    """A logic decides which operators a formula may have, and what an answer to it is."""

    LTL = "ltl"
    LTLF = "ltlf"  # LTL on finite traces. Its `X` is strong, and so false at the last step.
    PROP = "prop"

    @cached_property
    def is_temporal(self) -> bool:
        """Tell whether formulas speak of time, so that an answer is a trace."""
        return _FRAGMENTS[self] != {BOOLEAN}

    @property
    def is_finite(self) -> bool:
        return self is Logic.LTLF

    @property
    def operators(self) -> list[Op]:
        """List the operators and constants of the logic's datasets, sorted by code.

        A temporal formula may have past operators as well, but no dataset or model does.
        """
        return [op for op, row in TABLE.items() if row.fragment in _FRAGMENTS[self]]


_FRAGMENTS = {Logic.LTL: {BOOLEAN, FUTURE}, Logic.LTLF: {BOOLEAN, FUTURE}, Logic.PROP: {BOOLEAN}}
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
        """List the distinct propositions in order of first appearance."""
        return tuple(dict.fromkeys(node for node in self.nodes if isinstance(node, str)))

    @property
    def is_temporal(self) -> bool:
        return not TEMPORAL.isdisjoint(self.nodes)

    @property
    def has_past(self) -> bool:
        return not PAST_OPERATORS.isdisjoint(self.nodes)

    def renamed(self, renaming: Mapping[str, str]) -> "Formula":
        """Rename propositions. Those that `renaming` does not mention stay as they are."""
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
    """Raise an `InputError` if the formula is temporal and the logic is not."""
    if formula.is_temporal and not logic.is_temporal:
        raise InputError("a propositional formula cannot hold a temporal operator")


def negation(formula: Formula) -> Formula:
    return Formula((Op.NOT, *formula.nodes))


def all_of(formulas: Sequence[Formula]) -> Formula:
    """Return the conjunction of the formulas, which is `1` when there are none."""
    nodes = tuple(node for formula in formulas for node in formula.nodes)
    return Formula((Op.AND,) * (len(formulas) - 1) + nodes if formulas else (Op.TRUE,))


def conjunction(literals: Iterable[tuple[str, bool]]) -> Formula:
    """Return the conjunction of (name, value) literals, which is `1` when there are none."""
    parts: list[list[Node]] = [[name] if value else [Op.NOT, name] for name, value in literals]
    return Formula((*[Op.AND] * (len(parts) - 1), *chain(*parts)) if parts else (Op.TRUE,))
