"""Solving and checking formulas that have arithmetic, by lazy SMT solving.

A solver of LTL proposes a witness, with each expression as a free proposition. z3 then looks for
values that give its steps. If there are none, the conflict becomes a lemma, and the solver is asked
again (de Moura, Rueß and Sorea, "Lazy Theorem Proving for Bounded Model Checking over Infinite
Domains", CADE 2002). A witness that z3 cannot settle is ruled out too, but from then on finding no
other proves nothing.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from solvers.builtin.solver import cubes_of, step_literals
from solvers.logic.answers import Answer, Assignment, Trace, Verdict
from solvers.logic.formula import MAX_SIZE, Formula, Logic, all_of, conjunction, negation
from solvers.logic.lassos import answer_like, loop_start_of
from solvers.logic.operators import Op
from solvers.logic.theory import ArithmeticFormula, Theory, abstraction
from solvers.support.budget import Budget, Undecided
from solvers.support.errors import ToolError

if TYPE_CHECKING:
    from solvers.backends.arithmetic.conflicts import WitnessChecker

_MOST_DOUBTS = 16  # witnesses that could not be settled
_FALSE = Formula((Op.FALSE,))


@dataclass(frozen=True)
class Refinement:
    """A refinement works on one formula. `plain_check` is a checker that knows no arithmetic."""

    formula: ArithmeticFormula
    logic: Logic
    plain_check: Callable[[Formula, Answer], Verdict]
    budget: Budget

    def solve(self, plain_solve: Callable[[Formula], Answer | None]) -> Answer | None:
        """Find an answer that some values give, or None if there is none."""
        goal = abstraction(self.formula)
        return self._real_witness(lambda lemmas: plain_solve(all_of([goal, *lemmas])), goal, ())

    def check(self, answer: Answer) -> Verdict:
        """Tell whether some values give the answer, and all that do satisfy the formula.

        If the answer reads the variables in its own way, what it decides must also be correct as
        the formula reads them. So no answer is correct for a formula that `solve` calls unsat.
        """
        if not self.is_real(answer):
            return Verdict(False)
        answer = self._spelled_out(answer)
        counterexample = self._violation(abstraction(self.formula), answer)
        if counterexample is None and (original := self.formula.theory.original):
            formula = replace(self.formula, theory=original)
            return replace(self, formula=formula).check(answer)
        return Verdict(counterexample is None, counterexample)

    def is_real(self, answer: Answer) -> bool:
        """Tell whether some values give a behaviour that the answer allows."""
        premise = self.formula.premise
        return self._violation(negation(premise) if premise else _FALSE, answer) is not None

    def _spelled_out(self, answer: Answer) -> Answer:
        """Add what the answer's values decide, which would otherwise take a lemma for each step."""
        checker, names = _checker(self.formula.theory, self.logic, self.budget), self.formula.names
        literals, start = step_literals(answer, self.budget), loop_start_of(answer)
        assert literals, "a real answer allows something"
        implied = checker.consequences(literals.stated, start, names)
        if isinstance(answer, Assignment):
            return Assignment((*answer.literals, *implied[0].items()))
        pairs = zip(answer.steps, implied, strict=True)
        steps = tuple(all_of([step, conjunction(cube.items())]) for step, cube in pairs)
        return Trace(steps[:start], steps[start:])

    def _violation(self, formula: Formula, answer: Answer) -> Answer | None:
        """Find a real behaviour that the answer allows, and that violates `formula`."""

        def propose(lemmas: list[Formula]) -> Answer | None:
            premise = (Op.IMPLIES, *all_of(lemmas).nodes) if lemmas else ()
            return self.plain_check(Formula(premise + formula.nodes), answer).counterexample

        return self._real_witness(propose, negation(formula), answer.names)

    def _real_witness(
        self,
        propose: Callable[[list[Formula]], Answer | None],
        goal: Formula,
        kept: Collection[str],
    ) -> Answer | None:
        """Ask for witnesses of `goal` that satisfy the lemmas, until values are found for one.

        A witness may lose the propositions that z3 cannot settle, except for those to be `kept`.
        """
        theory, doubts = self.formula.theory, list[Formula]()
        lemmas, checker = theory.lemmas[self.logic], _checker(theory, self.logic, self.budget)
        while len(doubts) <= _MOST_DOUBTS and (witness := propose(lemmas + doubts)) is not None:
            cubes, loop_start = cubes_of(witness, self.budget), loop_start_of(witness)
            if not (conflicts := checker.conflicts(cubes, loop_start)):
                return witness
            lemmas += (lemma for lemma, is_proved in conflicts if is_proved)
            if self.formula.size + sum(lemma.size + 1 for lemma in lemmas) > MAX_SIZE:
                raise Undecided("what was learnt of the arithmetic is past the size of a formula")
            if any(is_proved for _, is_proved in conflicts):
                continue
            doubts += (lemma for lemma, _ in conflicts)
            needless = set(all_of(doubts).names).difference(kept)
            cubes = [{n: value for n, value in cube.items() if n not in needless} for cube in cubes]
            thinner = answer_like(witness, cubes, loop_start)
            if self.plain_check(goal, thinner).correct and not checker.conflicts(cubes, loop_start):
                return thinner
        if doubts:
            names = "; ".join(all_of(doubts).names[:3])
            raise Undecided(f"z3 could not settle the arithmetic of {names[:200]}")
        return None


def logic_of(answer: Answer) -> Logic:
    """Return the logic that has answers of this kind."""
    if isinstance(answer, Assignment):
        return Logic.PROP
    return Logic.LTLF if answer.is_finite else Logic.LTL


def _checker(theory: Theory, logic: Logic, budget: Budget) -> "WitnessChecker":
    try:
        from solvers.backends.arithmetic.conflicts import WitnessChecker
    except ImportError as error:
        raise ToolError(f"arithmetic needs z3 (pip install z3-solver): {error}") from None
    return WitnessChecker(theory, logic, budget)
