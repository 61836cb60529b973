"""Formulas as circuits of three gates (and, next, until), with negation on the edges.

This is an and-inverter graph with structural hashing, extended by two temporal gates, so that the
solvers handle three gates instead of every operator. A *signal* is an integer: twice the index of a
gate, plus one if negated. Operands come before the gates that use them, and the numbering depends
on a formula's structure alone, never on the names of its propositions.
"""

from collections.abc import Hashable

from solvers.logic.formula import Formula
from solvers.logic.operators import Op

TRUE, FALSE = 0, 1
CONSTANT, INPUT, AND, NEXT, UNTIL = range(5)


class Circuit:
    """A circuit stores each distinct gate once, and folds constants as gates are added."""

    def __init__(self) -> None:
        self.gates: list[tuple[int, int, int]] = [(CONSTANT, 0, 0)]  # kind, left, right
        self.temporal: list[bool] = [False]  # per gate: whether it looks past the present step
        self.inputs: dict[Hashable, int] = {}  # label -> signal
        self._known: dict[tuple[int, int, int], int] = {}

    def add(self, formula: Formula) -> int:
        """Add the formula's gates, and return the signal that is true where it holds."""
        return formula.fold(self.input, self.operator)

    def input(self, label: Hashable) -> int:
        """Return the signal of the input that has this label, and add the input if it is new."""
        if label not in self.inputs:
            self.inputs[label] = self._gate(INPUT, len(self.inputs), 0, False)
        return self.inputs[label]

    def both(self, left: int, right: int) -> int:
        """Return the signal of the conjunction."""
        if left == FALSE or right == FALSE or left == right ^ 1:
            return FALSE
        if left in (TRUE, right):
            return right
        if right == TRUE:
            return left
        return self._gate(AND, left, right, self.temporal[left >> 1] or self.temporal[right >> 1])

    def either(self, left: int, right: int) -> int:
        """Return the signal of the disjunction."""
        return self.both(left ^ 1, right ^ 1) ^ 1

    def next(self, operand: int) -> int:
        if operand in (TRUE, FALSE):
            return operand
        # X !a is !X a; one gate for both lets a search see their conflict.
        return self._gate(NEXT, operand & ~1, 0, True) ^ (operand & 1)

    def until(self, left: int, right: int) -> int:
        if right in (TRUE, FALSE) or left in (FALSE, right):
            return right
        return self._gate(UNTIL, left, right, True)

    def _gate(self, kind: int, left: int, right: int, temporal: bool) -> int:
        gate = (kind, left, right)
        signal = self._known.get(gate)
        if signal is None:
            signal = self._known[gate] = 2 * len(self.gates)
            self.gates.append(gate)
            self.temporal.append(temporal)
        return signal

    def operator(self, op: Op, a: int = 0, b: int = 0) -> int:
        """Return the signal of `op` applied to the signals `a` and `b`."""
        match op:
            case Op.NOT:
                return a ^ 1
            case Op.AND:
                return self.both(a, b)
            case Op.NEXT:
                return self.next(a)
            case Op.UNTIL:
                return self.until(a, b)
            case Op.OR:
                return self.either(a, b)
            case Op.TRUE:
                return TRUE
            case Op.FALSE:
                return FALSE
            case Op.IMPLIES:
                return self.either(a ^ 1, b)
            case Op.EQUIV:
                return self.either(self.both(a, b), self.both(a ^ 1, b ^ 1))
            case Op.XOR:
                return self.either(self.both(a, b ^ 1), self.both(a ^ 1, b))
            case Op.EVENTUALLY:
                return self.until(TRUE, a)
            case Op.ALWAYS:
                return self.until(TRUE, a ^ 1) ^ 1
            case Op.RELEASE:
                return self.until(a ^ 1, b ^ 1) ^ 1
            case Op.WEAK_UNTIL:
                return self.until(b ^ 1, self.both(a ^ 1, b ^ 1)) ^ 1
            case Op.STRONG_RELEASE:
                return self.until(b, self.both(a, b))
        raise ValueError(f"{op.name} has no gate, and must be translated first")
