"""Formulas as a shared graph of three gates (and, next, until) with negation on the edges.

Every algorithm that follows handles these three instead of thirteen operators. A *signal* is an
integer: twice the index of a gate, plus one if negated. Operands come before the gates that use
them, and numbering depends on a formula's shape alone, never on its names.
"""

from collections.abc import Hashable

from solvers.logic.formula import Formula
from solvers.logic.operators import Op

TRUE, FALSE = 0, 1
CONSTANT, INPUT, AND, NEXT, UNTIL = range(5)


class Circuit:
    def __init__(self) -> None:
        self.gates: list[tuple[int, int, int]] = [(CONSTANT, 0, 0)]  # kind, left, right
        self.temporal: list[bool] = [False]  # per gate: whether it looks past the present step
        self.inputs: dict[Hashable, int] = {}  # label -> signal
        self._known: dict[tuple[int, int, int], int] = {}

    def add(self, formula: Formula) -> int:
        """The signal that is true where `formula` holds."""
        return formula.fold(self.input, self.operator)

    def input(self, label: Hashable) -> int:
        if label not in self.inputs:
            self.inputs[label] = self._gate(INPUT, len(self.inputs), 0, False)
        return self.inputs[label]

    def both(self, left: int, right: int) -> int:
        if left == FALSE or right == FALSE or left == right ^ 1:
            return FALSE
        if left in (TRUE, right):
            return right
        if right == TRUE:
            return left
        return self._gate(AND, left, right, self.temporal[left >> 1] or self.temporal[right >> 1])

    def either(self, left: int, right: int) -> int:
        return self.both(left ^ 1, right ^ 1) ^ 1

    def next(self, operand: int) -> int:
        if operand in (TRUE, FALSE):
            return operand
        # X !a is !X a; one gate for both lets a search see them clash.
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
