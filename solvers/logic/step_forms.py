"""How much of the reasoning the steps of an answer leave to the checker."""

from enum import IntEnum
from itertools import pairwise

from solvers.logic.answers import Answer, Trace
from solvers.logic.formula import Formula
from solvers.logic.operators import ARITY, Op


class StepForm(IntEnum):
    """Each form includes those before it."""

    LITERALS = 0  # a conjunction of literals, which states values
    ALTERNATIVES = 1  # a disjunction of those, as Spot writes its labels
    ANY = 2  # any propositional formula, such as a copy of the question


def form_of(answer: Answer) -> StepForm:
    """Give the narrowest form that all steps of an answer have.

    >>> from solvers.syntax.infix import parse_trace
    >>> [form_of(parse_trace(f"cycle{{{x}}}")).name for x in ("a & !b", "a & b | c", "!(a & b)")]
    ['LITERALS', 'ALTERNATIVES', 'ANY']
    """
    steps = set(answer.steps) if isinstance(answer, Trace) else ()
    return max(map(_form_of_step, steps), default=StepForm.LITERALS)


def _form_of_step(step: Formula) -> StepForm:
    form, missing = StepForm.LITERALS, 0  # the operands that the current conjunction still lacks
    for before, node in pairwise((Op.TRUE, *step.nodes)):
        arity = 0 if isinstance(node, str) else ARITY[node]
        if arity == 2 and before is Op.NOT:
            return StepForm.ANY
        if node is Op.OR and not missing:
            form = StepForm.ALTERNATIVES
        elif arity == 2 and node is not Op.AND:
            return StepForm.ANY
        elif missing or node is Op.AND:
            missing = max(missing, 1) + arity - 1
    return form
