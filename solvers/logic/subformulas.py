"""The distinct subformulas of a formula, numbered so that each follows its operands."""

from solvers.logic.formula import Formula, Node


class Subformulas:
    """`rows` has the operator or name of each subformula, and the numbers of its operands."""

    def __init__(self, formula: Formula) -> None:
        numbers: dict[tuple[Node, tuple[int, ...]], int] = {}

        def number(node: Node, *operands: int) -> int:
            return numbers.setdefault((node, operands), len(numbers))

        self.root = formula.fold(number, number)
        self.rows = list(numbers)

    def formula(self, index: int) -> Formula:
        """Write out the subformula that has this number."""
        nodes, pending = [], [index]
        while pending:
            node, operands = self.rows[pending.pop()]
            nodes.append(node)
            pending += reversed(operands)
        return Formula(tuple(nodes))
