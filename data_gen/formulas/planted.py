"""A formula under construction, together with a *planted* answer that satisfies it."""

from collections.abc import Callable, Iterable, Sequence
from random import Random

import numpy as np

from data_gen.formulas.terms import DoesNotFit, Term, always, conjunction, exactly_one, literal
from data_gen.symbols import MAX_SYMBOLS
from solvers.builtin.semantics import Timeline, sure_steps
from solvers.compiled.rows import LOOP_CLOSE, LOOP_OPEN, NAME, STEP_END, Array, constant_token
from solvers.logic.circuit import Circuit
from solvers.logic.formula import Formula
from solvers.logic.operators import Op
from solvers.support.budget import Budget

Tokens = list[int]

_OPERATORS = {op.value: op for op in Op}
_MAX_FAILURES = 300  # give a scale up after so many in a row


class Planted:
    """A list of conjuncts, and the value of each proposition at each step of one answer."""

    def __init__(self, length: int = 1, prefix: int = 0) -> None:
        self.length, self.prefix = length, prefix  # all steps, and those before the loop
        self._timeline = Timeline(length, prefix)
        self.conjuncts: list[Term] = []
        self.values: list[int] = []  # for each proposition, a mask of the steps where it is true

    @property
    def names(self) -> list[Term]:
        return [Term([NAME + index]) for index in range(len(self.values))]

    def name(self, *values: object) -> Term:
        """Make a new proposition, which the answer gives these values, one for each step."""
        if len(self.values) == MAX_SYMBOLS:
            raise DoesNotFit
        self.values.append(sum(bool(value) << step for step, value in enumerate(values)))
        return Term([NAME + len(self.values) - 1])

    def one_of(self, count: int, *chosen: int) -> list[Term]:
        """Make `count` propositions, of which the `chosen` one is true at each step."""
        return [self.name(*(each == index for each in chosen)) for index in range(count)]

    def coded(self, count: int, chosen: Sequence[int], rng: Random) -> list[Term]:
        """Give a term for each of `count` states: a proposition of its own, or a binary number."""
        if count < 3 or rng.random() < 0.6:
            states = self.one_of(count, *chosen)
            self.require(map(always, exactly_one(states)))
            return states
        places = range((count - 1).bit_length())
        bits = [self.name(*(state >> place & 1 for state in chosen)) for place in places]
        states = [
            conjunction([bits[at] if state >> at & 1 else ~bits[at] for at in places])
            for state in range(1 << len(bits))
        ]
        self.require(always(~unused) for unused in states[count:])
        return states[:count]

    def holds(self, term: Term, step: int = 0) -> bool:
        """Tell whether a literal is true at a step."""
        return self.values[term[-1] - NAME] >> step & 1 != (term[0] == Op.NOT)

    def after(self, step: int) -> int:
        return step + 1 if step + 1 < self.length else self.prefix

    def true_literal(self, name: Term, step: int = 0) -> Term:
        return name if self.holds(name, step) else ~name

    def require(self, terms: Iterable[Term]) -> None:
        self.conjuncts += terms

    def offer(self, terms: Iterable[Term]) -> bool:
        """Require the terms if the answer satisfies them all, and say whether it does."""
        terms = list(terms)
        if terms and not self._satisfies(conjunction(terms)):
            return False
        self.require(terms)
        return True

    def _satisfies(self, term: Term) -> bool:
        circuit, timeline, given = Circuit(), self._timeline, {}
        root = circuit.add(Formula(tuple(_OPERATORS.get(token, str(token)) for token in term)))
        for name, signal in circuit.inputs.items():
            given[signal] = self.values[int(str(name)) - NAME]
            given[signal ^ 1] = given[signal] ^ timeline.everywhere
        return bool(sure_steps(circuit, root, given, timeline, Budget())[root] & 1)

    def tokens(self, is_temporal: bool, rng: Random) -> tuple[Tokens, Tokens]:
        """Write the formula and its answer, with conjuncts and names in a random order."""
        if not self.conjuncts:
            raise DoesNotFit
        formula = conjunction(rng.sample(self.conjuncts, len(self.conjuncts)))
        used = sorted({token for token in formula if token >= NAME})
        rng.shuffle(used)
        renaming = {token: NAME + index for index, token in enumerate(used)}
        tokens = [renaming.get(token, token) for token in formula]
        values = [self.values[token - NAME] for token in used]
        return tokens, self._trace(values) if is_temporal else _assignment(values)

    def _trace(self, values: list[int]) -> Tokens:
        tokens: Tokens = []
        for step in range(self.length):
            cube = conjunction([literal(at, x >> step << at) for at, x in enumerate(values)])
            tokens += [*[LOOP_OPEN] * (step == self.prefix), *cube, STEP_END]
        return [*tokens[:-1], LOOP_CLOSE]


def _assignment(values: list[int]) -> Tokens:
    return [token for at, x in enumerate(values) for token in (NAME + at, constant_token(x))]


def build_each(
    wanted: Array, build: Callable[[int], tuple[Tokens, Tokens]]
) -> tuple[list[Tokens], list[Tokens], Array]:
    """Build `wanted[scale]` formulas of each scale, or fewer if hardly any fits.

    The result holds the formulas, their answers and their scales.
    """
    formulas, answers, scales = [], [], []
    for scale, missing in enumerate(wanted.tolist()):
        failures = 0
        while missing and failures < _MAX_FAILURES:
            try:
                formula, answer = build(scale)
            except DoesNotFit:
                failures += 1
                continue
            formulas.append(formula)
            answers.append(answer)
            scales.append(scale)
            missing, failures = missing - 1, 0
    return formulas, answers, np.array(scales, np.int64)
