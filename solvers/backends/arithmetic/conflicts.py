"""Finding values for the steps of a witness, or else the literals in it that cannot all hold.

Most expressions speak of one step, so each step is tested alone. `next`, `pre` and frozen variables
link the steps. A lasso is then unrolled to find a conflict, and it is confirmed only by values that
repeat, or that move by the same amount in each round.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import z3

from solvers.backends.arithmetic.encoding import Encoding, Repetition, Term, context
from solvers.logic.answers import Cube
from solvers.logic.comparisons import Literal
from solvers.logic.expressions import Call, subterms
from solvers.logic.formula import Formula, Logic, all_of, conjunction, negation
from solvers.logic.operators import Op
from solvers.logic.theory import Theory, names_in
from solvers.support.budget import Budget

_Literals = tuple[Literal, ...]

_ROUNDS = (2, 8, 32, 128)  # for which a loop is unrolled, one after another
_PERIODS = (2, 6)  # the rounds after which values may repeat
_MANY_ROUNDS = 10**30  # Values that still fit after so many are likely to fit for ever.
_FIRST_WAIT = 0.1  # seconds, after which z3 is started again with another seed
_MOST_TURNS = 20  # The last one may take a day.
_TRUE, _LAST = Formula((Op.TRUE,)), Formula((Op.NOT, Op.NEXT, Op.TRUE))


class Conflict(NamedTuple):
    """A witness violates the `lemma`. Every real behaviour satisfies it, if it `is_proved`."""

    lemma: Formula
    is_proved: bool


class _Claim(NamedTuple):
    """One thing that a witness says of a step: as a formula, and as terms of z3."""

    step: int
    formula: Formula | None  # None says that the step is the first.
    possible: Term
    certain: Term


class WitnessChecker:
    """A checker tests witnesses of one theory and logic, within one budget."""

    def __init__(self, theory: Theory, logic: Logic, budget: Budget) -> None:
        self._parts = [_PartChecker(part, logic, budget) for part in theory.parts]

    def conflicts(self, cubes: Sequence[Cube], loop_start: int) -> list[Conflict]:
        """List conflicts in a witness. There are none exactly if values were found for it."""
        return [found for part in self._parts for found in part.conflicts(cubes, loop_start)]

    def consequences(
        self, cubes: Sequence[Cube], loop_start: int, names: Collection[str]
    ) -> list[Cube]:
        """Find, for each step, the values of `names` that follow from it and its neighbours."""
        by_part = (part.consequences(cubes, loop_start, names) for part in self._parts)
        return [
            {n: x for cube in step for n, x in cube.items()} for step in zip(*by_part, strict=True)
        ]


class _PartChecker:
    """This does the work of a `WitnessChecker` for one independent part of its theory."""

    def __init__(self, theory: Theory, logic: Logic, budget: Budget) -> None:
        self._theory, self._logic, self._budget = theory, logic, budget
        heads = (
            [x.head for x in subterms(expression) if isinstance(x, Call)]
            for expression in theory.expressions.values()
        )
        self._reach = max(each.count("next") + each.count("pre") for each in heads)
        declared = theory.domains.keys() & names_in(theory.expressions.values())
        self._is_frozen = any(theory.domains[name].is_frozen for name in declared)
        self._real_steps: set[frozenset[tuple[str, bool]]] = set()

    def conflicts(self, cubes: Sequence[Cube], loop_start: int) -> list[Conflict]:
        known = self._theory.expressions
        cubes = [{name: value for name, value in cube.items() if name in known} for cube in cubes]
        if not any(cubes):
            return []
        if self._reach and self._logic == Logic.LTL:
            return self._in_lasso(cubes, loop_start)
        if self._reach or self._is_frozen:
            return self._in_steps(cubes)
        found: list[Conflict] = []
        for key, cube in {frozenset(cube.items()): cube for cube in cubes}.items():
            if key and key not in self._real_steps:
                found += (conflicts := self._in_steps([cube]))
                self._real_steps.update([] if conflicts else [key])
        return list(dict.fromkeys(found))

    def consequences(
        self, cubes: Sequence[Cube], loop_start: int, names: Collection[str]
    ) -> list[Cube]:
        known, reach = self._theory.expressions, self._reach
        steps = [tuple(item for item in cube.items() if item[0] in known) for cube in cubes]
        loop = steps[loop_start:] if self._logic == Logic.LTL else []
        unrolled = steps + loop * 3 * reach
        wanted = [name for name in names if name in known]

        @cache
        def implied(
            window: tuple[_Literals, ...], place: int, ends: tuple[bool, bool]
        ) -> set[Literal]:
            encoding = Encoding(self._theory)
            claims = self._claims(encoding, list(map(dict, window)))
            untrue = [end for end, is_real in zip((None, _LAST), ends, strict=True) if not is_real]
            terms = [claim.possible for claim in claims if claim.formula not in untrue]
            denials = {
                (name, value): encoding.literal(name, not value, place).possible
                for name in (name for name in wanted if name not in dict(window[place]))
                for value in (True, False)
            }
            terms += encoding.facts
            return {x for x, term in denials.items() if self._solved([*terms, term])[0] == z3.unsat}

        def at(time: int) -> set[Literal]:
            start, stop = max(0, time - reach), time + reach + 1
            window, ends = tuple(unrolled[start:stop]), (start == 0, stop >= len(unrolled))
            return implied(window, time - start, ends if reach else (False, False))

        found: list[Cube] = []
        for step in range(len(steps)):  # A step of the loop has other steps before it later on.
            rounds = reach + 2 if reach and loop and step >= loop_start else 1
            always = set.intersection(*(at(step + n * len(loop)) for n in range(rounds)))
            found.append(dict(sorted(always)))
        return found

    def _in_steps(self, cubes: Sequence[Cube]) -> list[Conflict]:
        encoding = Encoding(self._theory)
        claims = list(self._claims(encoding, cubes))
        result, core = self._core(encoding, claims, [claim.certain for claim in claims])
        if result == z3.sat:
            return []
        return self._refuted(encoding, claims) or [Conflict(self._lemma(core), False)]

    def _in_lasso(self, cubes: Sequence[Cube], loop_start: int) -> list[Conflict]:
        prefix, loop = list(cubes[:loop_start]), list(cubes[loop_start:])
        for rounds in _ROUNDS:
            encoding, unrolled = Encoding(self._theory), prefix + loop * rounds
            claims = list(self._claims(encoding, unrolled))
            if proved := self._refuted(encoding, claims):
                return proved
            if rounds == _ROUNDS[0]:
                result, core = self._core(encoding, claims, [claim.certain for claim in claims])
                if result != z3.sat:
                    return [Conflict(self._lemma(core), False)]
                whole = self._lemma(claims)
            if any(self._repeats(unrolled, loop * period) for period in _PERIODS):
                return []
            if self._drifts(unrolled, loop * _PERIODS[0]):
                return []
        return [Conflict(whole, False)]

    def _repeats(self, prefix: list[Cube], loop: list[Cube]) -> bool:
        """Tell whether values exist that are the same in each round of the loop."""
        encoding = Encoding(self._theory, Repetition(len(prefix), len(loop)))
        return self._model(self._all(encoding, prefix + loop * (self._reach + 1))) is not None

    def _drifts(self, prefix: list[Cube], loop: list[Cube]) -> bool:
        """Guess values that each round moves by a fixed amount, and prove that they always fit."""
        zero, turns = z3.IntVal(0, context()), z3.Int("turns", context())
        early, late = (
            Encoding(self._theory, Repetition(len(prefix), len(loop), x)) for x in (zero, turns)
        )
        settled = prefix + loop * self._reach  # From here on, no step looks back at the prefix.
        fits = self._all(late, settled + loop, len(settled))
        much_later = z3.substitute(fits, (turns, zero + _MANY_ROUNDS))
        if (model := self._model(self._all(early, settled + loop) & much_later)) is None:
            return False
        values = [(x, model.eval(x, model_completion=True)) for x in late.unknowns]
        return bool(self._solved([turns >= 0, ~z3.substitute(fits, values)])[0] == z3.unsat)

    def _all(self, encoding: Encoding, cubes: Sequence[Cube], start: int = 0) -> Term:
        """Conjoin what makes the steps from `start` on certain, in an infinite trace."""
        literals = [
            encoding.literal(name, value, step).certain
            for step in self._timed(range(start, len(cubes)))
            for name, value in cubes[step].items()
        ]
        steps = range(-self._reach, len(cubes) + self._reach)
        places = [(encoding.is_first(step), step == 0) for step in steps]
        places += [(encoding.exists(step), True) for step in steps]
        known = [(term, z3.BoolVal(value, context())) for term, value in places]
        return z3.substitute(z3.And(*literals, *encoding.facts, context()), known)

    def _claims(self, encoding: Encoding, cubes: Sequence[Cube]) -> Iterator[_Claim]:
        for step in self._timed(range(len(cubes))):
            for name, value in cubes[step].items():
                literal = conjunction([(name, value)])
                yield _Claim(step, literal, *encoding.literal(name, value, step))
        if not self._reach:
            return
        yield _Claim(0, None, encoding.is_first(0), encoding.is_first(0))
        for step in range(1, len(cubes) + self._reach):
            is_later, exists = ~encoding.is_first(step), encoding.exists(step)
            if not self._logic.is_finite:
                encoding.facts.append(exists)
            elif step < len(cubes):
                yield _Claim(step, _TRUE, exists, exists)
            elif step == len(cubes):
                yield _Claim(step - 1, _LAST, ~exists, ~exists)
            if not self._logic.is_temporal:
                encoding.facts.append(is_later)
            elif step <= len(cubes) or not self._logic.is_finite:
                yield _Claim(step - 1, _TRUE, is_later, is_later)  # A step goes before this one.

    def _refuted(self, encoding: Encoding, claims: Sequence[_Claim]) -> list[Conflict]:
        """Find sets of claims that no values give, and that have no claim in common."""
        found = []
        while claims:
            result, core = self._core(encoding, claims, [claim.possible for claim in claims])
            if result != z3.unsat:
                break
            found.append(Conflict(self._lemma(core), True))
            spent = set(map(id, core))
            claims = [claim for claim in claims if id(claim) not in spent] if core else []
        return list(dict.fromkeys(found))

    def _core(
        self, encoding: Encoding, claims: Sequence[_Claim], terms: Sequence[Term]
    ) -> tuple[Term, Sequence[_Claim]]:
        """Solve the terms, one for each claim. If they conflict, return only the claims that do."""
        labels = [z3.Bool(index, context()) for index in range(len(claims))]
        result, solver = self._solved([*encoding.facts, *map(z3.Implies, labels, terms)], *labels)
        if result != z3.unsat:
            return result, claims
        core = {label.get_id() for label in solver.unsat_core()}
        return result, [
            c for c, label in zip(claims, labels, strict=True) if label.get_id() in core
        ]

    def _lemma(self, claims: Sequence[_Claim]) -> Formula:
        """Say that the claims never all hold, at their distances from one another."""
        steps: dict[int, list[Formula]] = defaultdict(list)
        for claim in claims:
            steps[claim.step] += [claim.formula] if claim.formula and claim.formula != _TRUE else []
        if not self._logic.is_temporal or not steps:
            return negation(all_of(steps[0]))
        if not self._reach and len(steps) > 1:  # Frozen variables link steps at any distance.
            parts = [Formula((Op.EVENTUALLY, *all_of(step).nodes)) for step in steps.values()]
            return negation(all_of(parts))
        pattern = all_of(steps[max(steps)])
        for step in reversed(range(min(steps), max(steps))):
            pattern = all_of([*steps[step], Formula((Op.NEXT, *pattern.nodes))])
        is_at_start = any(claim.formula is None for claim in claims)
        return Formula((Op.ALWAYS,) * (not is_at_start) + negation(pattern).nodes)

    def _model(self, term: Term) -> Term | None:
        result, solver = self._solved([term])
        return solver.model() if result == z3.sat else None

    def _solved(self, terms: Sequence[Term], *assumptions: Term) -> tuple[Term, Term]:
        """Give z3's result and its solver, within a part of the time that is left.

        On products of variables its luck varies widely, so it gets ever longer turns.
        """
        share = Budget(seconds=self._budget.seconds_left / 3)
        for seed in range(_MOST_TURNS):
            self._budget.spend(0)
            seconds = min(_FIRST_WAIT * 2**seed, share.seconds_left)
            solver = z3.SimpleSolver(ctx=context())
            solver.set("core.minimize", True, "random_seed", seed, "ctrl_c", False)
            solver.set(timeout=max(1, int(1000 * seconds)))
            solver.add(*terms)
            result = _interruptible_check(solver, assumptions)
            if result != z3.unknown or share.seconds_left <= 0:
                break
        return result, solver

    def _timed(self, steps: range) -> Iterator[int]:
        for step in steps:
            self._budget.spend(0)
            yield step


def _interruptible_check(solver: Term, assumptions: Sequence[Term]) -> Term:
    """Run z3 in another thread, since Python handles no signal while its own is in z3."""
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(solver.check, *assumptions).result()
        except BaseException:
            solver.interrupt()
            raise
