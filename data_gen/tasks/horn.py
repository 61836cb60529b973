"""This task asks whether an atom follows from Horn rules, after arXiv 2604.21632.

`a. a -> b. c -> d. b?` has the answer `b true`: atoms in the order in which forward chaining
derives them, and then the verdict. With `false`, they must be all the atoms that follow. So an
answer is a proof either way.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from random import Random
from typing import NamedTuple

from data_gen.settings import DataSettings
from data_gen.symbols import SYMBOLS
from data_gen.task import SequenceTask
from data_gen.words import SENTENCES, Words
from solvers.logic.answers import Assignment
from solvers.logic.formula import Formula, Logic, all_of
from solvers.logic.operators import Op
from solvers.specs.deepltl import UNSATISFIABLE
from solvers.support.errors import InputError
from solvers.syntax import polish

_SIDE_ATOMS = 2  # the number of extra facts, and also of atoms that no rule derives
_SIDE_PREMISES = 0.5  # the share of a chain's rules that also need an extra fact
_AND, _IMPLIES = Op.AND.value, Op.IMPLIES.value
_GRAMMAR = re.compile(r"(?:a\.|a(?:&a)*->a\.)*a\?")


class Rule(NamedTuple):
    premises: list[str]  # empty for a fact
    head: str


class HornTask(SequenceTask):
    name = "horn"
    tokens = (".", "&", "->", "?", "true", "false")
    tokenizer = Words(r"[a-z]|p\d+", SYMBOLS, SENTENCES, takes_any_name=False)
    accepted_settings = ("aps", "size", "depth", "skip_symbols")
    defaults: Mapping[str, object] = {"aps": 20, "size": "1..3"}
    audit_logic = Logic.PROP
    has_unordered_parts = True

    def require_supported(self, settings: DataSettings) -> None:
        super().require_supported(settings)
        self._require_pool(settings, 2 * (settings.depths[-1] + 1 + _SIDE_ATOMS))

    def draw_sample(self, settings: DataSettings, rng: Random) -> tuple[str, str]:
        """Draw two chains of rules alike, and ask for the end of either.

        Only the start of one is a fact, and the distractors never fire. So nothing but following a
        whole chain tells a true query from a false one.
        """
        depth = rng.choice(settings.depths)
        atoms = rng.sample(self._pool(settings), 2 * (depth + 1 + _SIDE_ATOMS))
        facts, dead = atoms[:_SIDE_ATOMS], atoms[_SIDE_ATOMS : 2 * _SIDE_ATOMS]
        live, decoy = chains = atoms[2 * _SIDE_ATOMS :: 2], atoms[2 * _SIDE_ATOMS + 1 :: 2]
        rules = [Rule([], fact) for fact in (*facts, live[0])]
        for chain in chains:
            for premise, head in pairwise(chain):
                side = [rng.choice(facts)] if rng.random() < _SIDE_PREMISES else []
                rules.append(Rule([premise, *side], head))
        for _ in range(rng.choice(settings.sizes)):
            head = rng.choice(live[1:] + decoy[1:])
            premise = rng.choice([atom for atom in live + decoy if atom != head])
            rules.append(Rule([premise, rng.choice(dead)], head))
        rng.shuffle(rules)
        rules.sort(key=lambda rule: bool(rule.premises))

        def line(rule: Rule) -> str:
            premises = " & ".join(rng.sample(rule.premises, len(rule.premises)))
            return f"{premises} -> {rule.head}." if premises else f"{rule.head}."

        query = rng.choice(chains)[-1]
        verdict = "true" if query == live[-1] else "false"
        return " ".join([*map(line, rules), f"{query}?"]), " ".join([*live[1:], verdict])

    def accepts(self, problem: list[str], answer: list[str]) -> bool:
        rules, query = self._parse(problem)
        known = {rule.head for rule in rules if not rule.premises}

        def derivable() -> set[str]:
            return {rule.head for rule in rules if known.issuperset(rule.premises)} - known

        for atom in answer[:-1]:
            if atom not in derivable():
                return False
            known.add(atom)
        if query in known:
            return answer[-1:] == ["true"]
        return answer[-1:] == ["false"] and not derivable()

    def claim(self, problem: str, answer: str) -> tuple[str, str]:
        """Conjoin the rules with the negated query, which is unsatisfiable if the query follows.

        If it does not follow, the atoms of the answer and the facts make up a satisfying
        assignment.
        """
        rules, query = self._parse(self.tokenizer.tokenize(problem))
        clauses = [
            Formula((*(node for p in premises for node in (Op.IMPLIES, p)), head))
            for premises, head in rules
        ]
        formula = all_of([*clauses, Formula((Op.NOT, query))])
        *atoms, verdict = self.tokenizer.tokenize(answer)
        known = {*atoms, *(rule.head for rule in rules if not rule.premises)}
        values = Assignment.of({name: name in known for name in formula.names})
        label = UNSATISFIABLE if verdict == "true" else polish.format_answer(values)
        return polish.format_formula(formula), label

    def as_tree(self, problem: list[int]) -> list[int]:
        """Conjoin the facts and rules.

        The query is left out. Small problems are few, and this way every split has as many true
        queries as false ones.
        """
        period, start, tree = self.tokens.index("."), 0, list[int]()
        count = problem.count(period)
        for _ in range(count):
            end = problem.index(period, start)
            if premises := (end - start) // 2:
                tree += [_IMPLIES, *[_AND] * (premises - 1)]
            tree += problem[start:end:2]
            start = end + 1
        return [_AND] * (count - 1) + tree if count else problem[:1]

    def _parse(self, tokens: list[str]) -> tuple[list[Rule], str]:
        if not _GRAMMAR.fullmatch("".join("a" if t in self.tokenizer.index else t for t in tokens)):
            raise InputError("expected facts, rules and a query, as in 'a. b. a & b -> c. c?'")
        clauses = (clause.split() for clause in " ".join(tokens).split(".")[:-1])
        return [Rule(clause[:-1:2], clause[-1]) for clause in clauses], tokens[-2]
