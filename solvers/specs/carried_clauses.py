"""The clauses that converted formulas carry, for what their new syntax cannot say.

Each formula gets the clauses among its own comparisons, so it keeps its own satisfiability. A
clause that relates the comparisons of different formulas is written once, and only if it can matter
to their conjunction.
"""

from collections.abc import Sequence
from dataclasses import replace

from solvers.logic.comparisons import Clause, Meaning, interpret
from solvers.logic.pure_literals import polarities
from solvers.specs.excerpts import listed
from solvers.specs.read import Problem
from solvers.support.errors import InputError

_ADDED = "what {} imply is added to the formulas, which keeps their satisfiability but not validity"


def carried_clauses(
    problems: Sequence[Problem], keeps_comparisons: bool
) -> tuple[list[Meaning | InputError], list[str]]:
    """Return what to conjoin with each formula, or the limit that it is past, and notes.

    A syntax that `keeps_comparisons` needs only what follows from a model's declarations.
    """
    meanings: list[Meaning | InputError] = []
    for problem in problems:
        try:
            meanings.append(_lost([problem], keeps_comparisons))
        except InputError as error:
            meanings.append(error)
    own = {index: m for index, m in enumerate(meanings) if isinstance(m, Meaning)}
    notes = list(dict.fromkeys(note for meaning in own.values() for note in meaning.notes))
    try:
        whole = _lost([problems[index] for index in own], keeps_comparisons)
    except InputError as error:
        whole = Meaning()
        notes.append(f"the comparisons of different formulas are not related: {error.cause}")
    notes += (note for note in whole.notes if note not in notes)
    written = {frozenset(c) for m in own.values() for group in m.clauses.values() for c in group}
    first = {name: index for index in reversed(own) for name in problems[index].parsed().names}
    signs = {sign for i in own if whole.clauses for sign in polarities(problems[i].parsed())}
    helpful = {
        (name, sign) for name, sign in signs if " " in name and (name, not sign) not in signs
    }
    links: dict[int, list[Clause]] = {}
    for clauses in whole.clauses.values():
        # If one value is the best for every formula, nothing is lost by leaving the others open.
        if any(map(helpful.isdisjoint, clauses)):
            for clause in (clause for clause in clauses if frozenset(clause) not in written):
                links.setdefault(max(first[name] for name, _ in clause), []).append(clause)
    for index, clauses in links.items():
        meanings[index] = replace(own[index], clauses={**own[index].clauses, "": clauses})
    if written or links or whole.frozen:
        notes.append(_ADDED.format("the declarations" if keeps_comparisons else "the comparisons"))
    if whole.opaque:
        notes.append(f"opaque, and written as names: {listed(whole.opaque)}")
    return meanings, notes


def _lost(problems: Sequence[Problem], keeps_comparisons: bool) -> Meaning:
    """Work out the part of the formulas' meaning that their new text would lose."""
    atoms = {name: atom for problem in problems for name, atom in problem.atoms.items()}
    domains = {name: domain for problem in problems for name, domain in problem.domains.items()}
    if not domains and (keeps_comparisons or not atoms):
        return Meaning()
    names = list(dict.fromkeys(name for problem in problems for name in problem.parsed().names))
    meaning = interpret(names, atoms, domains)
    if not keeps_comparisons:
        return meaning
    kept = {frozenset(c) for group in interpret(names, atoms).clauses.values() for c in group}
    lost = {
        x: [c for c in group if frozenset(c) not in kept] for x, group in meaning.clauses.items()
    }
    return Meaning(lost, frozen=meaning.frozen)
