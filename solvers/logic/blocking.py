"""Tools for enumerating answers, which block, compare and minimise them."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice

from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.formula import Formula, all_of
from solvers.logic.lassos import loop_start_of, steps_of
from solvers.logic.operators import Op


def blocking(formula: Formula, answers: Sequence[Answer]) -> Formula:
    """Conjoin `formula` with a blocking constraint for each of `answers`.

    A model of the result contradicts each answer by the end of the first pass through its loop.
    """

    def denial(answer: Answer) -> Formula:
        *earlier, last = steps_of(answer)
        nodes = (node for step in earlier for node in (Op.AND, *step.nodes, Op.NEXT))
        return Formula((Op.NOT, *nodes, *last.nodes))

    return replace(formula, nodes=all_of([formula, *map(denial, answers)]).nodes)


def extends(answer: Answer, other: Answer) -> bool:
    """Tell whether `answer` has every literal of `other`, at every point in time.

    >>> from solvers.syntax.polish import parse_trace
    >>> extends(parse_trace("&ab;{a}"), parse_trace("{a}"))
    True
    >>> extends(parse_trace("{a}"), parse_trace("{a;!a}"))
    False
    """
    (prefix, loop), (other_prefix, other_loop) = _literal_sets(answer), _literal_sets(other)
    if not (loop and other_loop) and len(prefix) != len(other_prefix):
        return False  # Finite traces of different lengths have nothing in common.
    length = max(len(prefix), len(other_prefix)) + math.lcm(len(loop), len(other_loop))
    steps = chain(prefix, cycle(loop)), chain(other_prefix, cycle(other_loop))
    return all(islice(map(set.issuperset, *steps), length))


def _literal_sets(answer: Answer) -> tuple[list[set[Hashable]], list[set[Hashable]]]:
    """Give the conjuncts of each step of the prefix, and of the loop."""
    steps = [{Trace((), (c,)).key() for c in _conjuncts(step)} for step in steps_of(answer)]
    return steps[: loop_start_of(answer)], steps[loop_start_of(answer) :]


def minimized(answer: Answer, is_correct: Callable[[Answer], bool]) -> Answer:
    """Drop literals from a correct answer, one at a time, as long as it stays correct."""
    if isinstance(answer, Assignment):
        for literal in answer.literals:
            fewer = Assignment(tuple(other for other in answer.literals if other != literal))
            answer = fewer if is_correct(fewer) else answer
        return answer
    for index, step in enumerate(answer.steps):
        for part in _conjuncts(step):
            steps = list(answer.steps)
            steps[index] = all_of([other for other in _conjuncts(steps[index]) if other != part])
            shorter = Trace(tuple(steps[: len(answer.prefix)]), tuple(steps[len(answer.prefix) :]))
            answer = shorter if is_correct(shorter) else answer
    return answer


def _conjuncts(step: Formula) -> list[Formula]:
    def combine(op: Op, *parts: list[Formula]) -> list[Formula]:
        if op in (Op.AND, Op.TRUE):
            return [conjunct for part in parts for conjunct in part]
        return [Formula((op, *(node for part in parts for node in all_of(part).nodes)))]

    return step.fold(lambda name: [Formula((name,))], combine)
