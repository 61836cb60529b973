"""Rewriting of formulas into fewer operators, for a model or a tool that knows only those."""

from collections.abc import Collection

from solvers.logic.formula import Formula, Node
from solvers.logic.operators import ARITY, Op
from solvers.syntax.polish import parse_formula

# Definitions in Polish notation, in order of preference; `a` and `b` are the operands.
_DEFINITIONS = {
    Op.AND: ["!|!a!b"],
    Op.OR: ["!&!a!b"],
    Op.IMPLIES: ["|!ab", "!&a!b"],
    Op.EQUIV: ["!xorab", "|&ab&!a!b", "&!&a!b!&!ab"],
    Op.XOR: ["!<->ab", "|&a!b&!ab", "&!&ab!&!a!b"],
    Op.EVENTUALLY: ["!G!a", "U1a"],
    Op.ALWAYS: ["!F!a", "!U1!a"],
    Op.UNTIL: ["!R!a!b"],
    Op.RELEASE: ["!U!a!b"],
    Op.WEAK_UNTIL: ["!U!b&!a!b"],
    Op.STRONG_RELEASE: ["Ub&ab"],
}
_TEMPLATES = {op: [parse_formula(text) for text in texts] for op, texts in _DEFINITIONS.items()}


def with_operators(formula: Formula, operators: Collection[Op], max_size: int) -> Formula | None:
    """Return an equivalent formula that uses `operators` wherever they can define the others.

    Some definitions repeat an operand, so the result can be far larger. It is None if it would
    exceed `max_size`.
    """
    allowed = {*operators, Op.TRUE, Op.FALSE}
    if all(isinstance(node, str) or node in allowed for node in formula.nodes):
        return formula if formula.size <= max_size else None
    definitions = {
        op: template
        for op, templates in _TEMPLATES.items()
        if op not in allowed
        for template in reversed(templates)
        if all(isinstance(node, str) or node in allowed for node in template.nodes)
    }

    def expand(op: Op, *operands: tuple[Node, ...]) -> tuple[Node, ...]:
        template = definitions[op].nodes if op in definitions else (op, *"ab"[: ARITY[op]])
        nodes: list[Node] = []
        for node in template:
            piece = operands["ab".index(node)] if isinstance(node, str) else (node,)
            # Definitions put `!` before operands, and training data never has `!!`.
            if op in definitions and nodes[-1:] == [Op.NOT] and piece[0] == Op.NOT:
                nodes[-1:] = piece[1:]
            else:
                nodes += piece
        if len(nodes) > max_size:
            raise OverflowError  # This ends the fold at once.
        return tuple(nodes)

    try:
        return Formula(formula.fold(lambda name: (name,), expand))
    except OverflowError:
        return None
