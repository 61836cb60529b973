"""Answers that give values to variables, such as `cycle{level = 5}` for `G(level > 3)`.

The checker knows only propositions. So each step of such an answer is restated in the formula's own
comparisons: those that the step decides become literals, and the clauses that relate the others
are kept. The checker then meets no combination of comparisons that no value gives.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain

from solvers.builtin.solver import satisfying_cube
from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.comparisons import (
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
from solvers.support.budget import Budget
from solvers.support.errors import InputError
from solvers.syntax import infix, terms
from solvers.syntax.lexer import QUOTED, WORD
from solvers.syntax.references import Path, path_text
from solvers.syntax.trees import Value

_SIGN = re.compile(rf"{QUOTED}|<?[-=]+>|([=<>≠≤≥]|\bin\b)")
_FALSE = Formula((Op.FALSE,))
_TOO_LARGE = 10**2000  # The lexer reads no longer number.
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
    expressions = [name for name in formula.names if " " in name]
    variables = {c.variable for name in expressions if (c := _atoms(name).get(name))}
    variables.update(re.findall(WORD, " ".join(expressions)))
    rewritten = {}
    for name, value in raw.items():
        is_number = type(value) in (int, float) and abs(value) < _TOO_LARGE
        if name in variables and (is_number or type(value) is str):
            text = json.dumps(value) if is_number else infix.format_name(value)
            name, value = f"{infix.format_name(name)} = {text}", True
            while name in raw:  # The answer may deny this very comparison.
                name += " "
        rewritten[name] = value
    return rewritten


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
    reals = (c.variable for c in atoms.values() if c and isinstance(c.value, Fraction))
    domains = dict.fromkeys(reals, Domain(is_real=True)) | dict(domains)
    meaning = interpret(own, atoms, domains)

    @cache
    def parts(step: Formula) -> tuple[dict[str, bool] | None, list[Formula]]:
        """Split a step into literals and other conjuncts. The literals are None in a conflict."""
        joint = interpret(tuple(dict.fromkeys(own + step.names)), atoms, domains)
        # The formula's own clauses hold, whatever the step makes of its words.
        clauses = list(dict.fromkeys(chain(*joint.clauses.values(), *meaning.clauses.values())))
        if (literals := _literals(step)) is None:
            return {}, [step, *map(disjunction, clauses)]
        known = _Values(c for name, is_true in literals if is_true and (c := atoms.get(name)))
        literals += ((n, truth) for n in joint.opaque if (truth := known.truth(n)) is not None)
        cube, rest = _propagated([*((literal,) for literal in literals), *clauses])
        kept = cube and {name: value for name, value in cube.items() if name not in given}
        return kept, list(map(disjunction, rest))

    def new_step(step: Formula) -> Formula:
        cube, rest = parts(step)
        return _FALSE if cube is None else all_of([conjunction(cube.items())] * bool(cube) + rest)

    if isinstance(answer, Trace):
        trace = Trace(tuple(map(new_step, answer.prefix)), tuple(map(new_step, answer.loop)))
        return meaning.applied(formula, is_trace), trace
    cube, rest = parts(conjunction(answer.literals))
    if cube is None or satisfying_cube(all_of(rest), Budget(_SEARCH_STEPS)) is None:
        # No values give this assignment, so it satisfies nothing.
        return all_of([formula, _FALSE]), answer
    # An assignment has no room for clauses, so they become the formula's premise.
    premise = (Op.IMPLIES, *all_of(rest).nodes) if rest else ()
    return Formula(premise + formula.nodes), Assignment.of(cube)


def _given(
    names: Sequence[str], own: Sequence[str], atoms: Atoms, domains: Domains
) -> Iterator[tuple[str, Comparison | None]]:
    """Yield the comparisons that an answer adds, or raise if one relates propositions.

    Such a comparison could repeat the formula, as `a != b` does `a xor b`.
    """
    propositions = set(own).difference(atoms)
    words = {c.value for c in atoms.values() if c}.union(*(d.values for d in domains.values()))
    for name in sorted(set(names).difference(own)):
        for comparison in _atoms(name).values():
            if comparison and isinstance(word := comparison.value, str):
                if comparison.variable in propositions:
                    raise InputError(f"'{name[:60]}' is no value of a proposition")
                if word in propositions and word not in words:
                    comparison = replace(comparison, value=f"'{word}'")
            yield name, comparison


class _Values:
    """The scope in which each variable that a step sets equal to a constant is that constant."""

    def __init__(self, comparisons: Iterable[Comparison]) -> None:
        self._values = {c.variable: c.value for c in comparisons if c.sign == "="}

    def lookup(self, path: Path) -> Value | None:
        value = self._values.get(path_text(path))
        return None if value is None else terms.constant(value)

    def truth(self, expression: str) -> bool | None:
        """Evaluate an opaque expression, if these values decide it."""
        with suppress(InputError):
            root = infix.read_formula(expression, scope=self).formula.nodes[0]
            return root is Op.TRUE if root in (Op.TRUE, Op.FALSE) else None
        return None


@lru_cache(4096)
def _atoms(name: str) -> Mapping[str, Comparison | None]:
    """Read a proposition's name as the expression that it was made from, if it is one."""
    with suppress(InputError):
        if " " in name and (parsed := infix.read_formula(name)).formula.size == 1:
            return dict(zip([name], parsed.atoms.values(), strict=False))
    return {}


def _literals(step: Formula) -> list[tuple[str, bool]] | None:
    """List the literals of a step that is a conjunction of them, and give None for any other."""
    literals = []
    for before, node in zip((None, *step.nodes), step.nodes, strict=False):
        if isinstance(node, str):
            literals.append((node, before is not Op.NOT))
        elif before is Op.NOT or node not in (Op.AND, Op.NOT, Op.TRUE):
            return None
    return literals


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
