"""Answers that give values to variables, such as `cycle{level = 5}` for `G(level > 3)`.

The checker knows only propositions. So each step of such an answer is restated in the formula's own
comparisons: those that the step decides become literals, and the clauses that relate the others
are kept. The checker then meets no combination of comparisons that no value gives.
Comparisons that bear on other arithmetic, such as `x < y`, stay in the answer for z3 to test.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain

from solvers.builtin.solver import literals_of, satisfying_cube
from solvers.logic import expressions
from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.comparisons import (
    TESTS,
    Atoms,
    Clause,
    Comparison,
    Domain,
    Domains,
    disjunction,
    interpret,
)
from solvers.logic.formula import Formula, all_of, conjunction
from solvers.logic.operators import Op
from solvers.logic.theory import ArithmeticFormula, Theory, names_in
from solvers.support.budget import Budget
from solvers.support.errors import InputError
from solvers.syntax import infix
from solvers.syntax.lexer import QUOTED, WORD

_SIGN = re.compile(rf"{QUOTED}|<?[-=]+>|([=<>≠≤≥]|\bin\b)")
_FALSE = Formula((Op.FALSE,))
_TOO_LARGE = 10**2000  # The lexer reads no longer number.
_HAS_NO_TEXT = "is not a finite number of up to 2,000 digits"
_SEARCH_STEPS = 1_000_000


def gives_values(raw: object, formula: Formula) -> bool:
    """Tell whether an answer, as JSON holds it, speaks of the values of variables."""
    if isinstance(raw, dict):
        return any(type(value) is not bool for value in raw.values()) and (
            with_comparisons(raw, formula) != raw
        )
    has_sign = isinstance(raw, str) and re.search(r"[=<≠≤≥]|[^-]>| in ", raw)
    return bool(has_sign) and any(match[1] for match in _SIGN.finditer(str(raw)))


def with_comparisons(raw: object, formula: Formula) -> object:
    """Rewrite `{"level": 5}` as `{"level = 5": true}`, if the formula compares that variable."""
    if not isinstance(raw, dict):
        return raw
    texts = [name for name in formula.names if " " in name]
    variables = {c.variable for name in texts if (c := _atoms(name).get(name))}
    variables.update(re.findall(WORD, " ".join(texts)), names_in(map(expressions.parse, texts)))
    rewritten = {}
    for name, value in raw.items():
        if name in variables and type(value) in (int, float, str):
            name, value = f"{infix.format_name(name)} {_given_as(value)}", True
            while name in raw:  # The answer may deny this very comparison.
                name += " "
        rewritten[name] = value
    return rewritten


def _given_as(value: float | str) -> str:
    """Write what a value says of its variable. `restated` refuses a number that has no text."""
    if isinstance(value, str):
        return f"= {infix.format_name(value)}"
    return f"= {json.dumps(value)}" if abs(value) < _TOO_LARGE else _HAS_NO_TEXT


def restated(
    formula: Formula, atoms: Atoms, domains: Domains, answer: Answer
) -> tuple[Formula, Answer]:
    """Return the formula and the answer that the checker is to be given.

    If there are no `atoms`, the formula was printed by `solve`, with its comparisons in quotes.
    """
    own, is_trace = formula.names, isinstance(answer, Trace)
    atoms = dict(atoms or chain.from_iterable(_atoms(name).items() for name in own))
    given = dict(_given(answer.names, own, atoms, domains))
    atoms |= given
    meaning = interpret(own, atoms, domains)  # as `solve` has it, whatever the answer gives
    reals = (c.variable for c in atoms.values() if c and isinstance(c.value, Fraction))
    domains = dict.fromkeys(reals, Domain(is_real=True)) | dict(domains)
    steps = answer.steps if isinstance(answer, Trace) else (conjunction(answer.literals),)
    joint = {
        step: interpret(tuple(dict.fromkeys(own + step.names)), atoms, domains)
        for step in dict.fromkeys(steps)
    }
    theories = [each.theory for each in (meaning, *joint.values()) if each.theory]
    theory = Theory.union(theories) if theories else None
    if theory and meaning.theory and not theory.keeps(meaning.theory):
        theory = replace(theory, original=meaning.theory)
    needless = given.keys() - (theory.expressions.keys() if theory else ())

    @cache
    def parts(step: Formula) -> tuple[dict[str, bool] | None, list[Formula]]:
        """Split a step into literals and other conjuncts. The literals are None in a conflict."""
        # The formula's own clauses hold, whatever the step makes of its words and numbers.
        groups = (*joint[step].clauses.values(), *meaning.clauses.values())
        clauses = list(dict.fromkeys(chain(*groups)))
        if (literals := literals_of(step)) is None:
            return {}, [step, *map(disjunction, clauses)]
        cube, rest = _propagated([*((literal,) for literal in literals.items()), *clauses])
        kept = cube and {name: value for name, value in cube.items() if name not in needless}
        return kept, list(map(disjunction, rest))

    def new_step(step: Formula) -> Formula:
        cube, rest = parts(step)
        return _FALSE if cube is None else all_of([conjunction(cube.items())] * bool(cube) + rest)

    if isinstance(answer, Trace):
        trace = Trace(tuple(map(new_step, answer.prefix)), tuple(map(new_step, answer.loop)))
        return replace(meaning, theory=theory).applied(formula, is_trace), trace
    cube, rest = parts(steps[0])
    if cube is None or satisfying_cube(all_of(rest), Budget(_SEARCH_STEPS)) is None:
        # No values give this assignment, so it satisfies nothing.
        return all_of([formula, _FALSE]), answer
    # An assignment has no room for clauses, so they become the formula's premise.
    premise = all_of(rest) if rest else None
    nodes = (Op.IMPLIES, *premise.nodes, *formula.nodes) if premise else formula.nodes
    checked = ArithmeticFormula(nodes, theory, premise) if theory else Formula(nodes)
    return checked, Assignment.of(cube)


def _given(
    names: Sequence[str], own: Sequence[str], atoms: Atoms, domains: Domains
) -> Iterator[tuple[str, Comparison | None]]:
    """Yield the comparisons that an answer adds, or raise if one is more than a value or an order.

    Any other could repeat the formula, as `a != b` does `a xor b`, and leave it to be solved.
    """
    propositions = set(own).difference(atoms)
    mentioned = {x for c in atoms.values() if c for x in (c.variable, c.value)}
    mentioned |= names_in(expressions.parse(name, domains) for name in atoms if not atoms[name])
    mentioned.update(*(domain.values for domain in domains.values()))
    variables = mentioned - propositions
    for name in sorted(set(names).difference(own)):
        if name.endswith(_HAS_NO_TEXT):
            raise InputError(f"the value of {name[-200:]}")
        for comparison in _atoms(name).values():
            if comparison is None:
                is_allowed = not expressions.is_arithmetic(name) or _orders(name, variables)
            elif not isinstance(word := comparison.value, str):
                is_allowed = True
            else:
                is_allowed = comparison.variable not in propositions
                if word not in mentioned or comparison.variable not in variables:
                    comparison = replace(comparison, value=f"'{word}'")  # It can be no variable.
            if not is_allowed:
                cause = "is not in the formula, and gives no value to one of its variables"
                raise InputError(f"'{name[:60]}' {cause}")
            yield name, comparison


def _orders(name: str, variables: Collection[object]) -> bool:
    """Tell whether an expression only compares two of the variables, as `y > x` does."""
    match expressions.parse(name):
        case expressions.Call(sign, (str(left), str(right))):
            return sign in TESTS and left in variables and right in variables
    return False


@lru_cache(4096)
def _atoms(name: str) -> Mapping[str, Comparison | None]:
    """Read a proposition's name as the expression that it was made from, if it is one."""
    with suppress(InputError):
        if " " in name and (parsed := infix.read_formula(name)).formula.size == 1:
            return dict(zip([name], parsed.atoms.values(), strict=False))
    return {}


def _propagated(clauses: Sequence[Clause]) -> tuple[dict[str, bool] | None, list[Clause]]:
    """Apply unit propagation. Return the literals found, or None in a conflict, and the rest."""
    cube: dict[str, bool] = {}
    while True:
        rest, known = [], len(cube)
        for clause in clauses:
            if any(cube.get(name) is value for name, value in clause):
                continue
            unknown = tuple(literal for literal in clause if literal[0] not in cube)
            if not unknown:
                return None, []
            if len(unknown) == 1:
                cube.update(unknown)
            else:
                rest.append(unknown)
        if len(cube) == known:
            return cube, rest
        clauses = rest[::-1]  # A chain of implications may run either way.
