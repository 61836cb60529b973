"""Translating finite traces and past operators into future-time LTL, which the solvers know.

A finite trace becomes an infinite one on which a new proposition, *alive*, holds for just the
trace's own steps (De Giacomo and Vardi, "Linear Temporal Logic and Linear Dynamic Logic on Finite
Traces", IJCAI 2013). A past subformula becomes a new proposition, which is defined step by step.
As in Plaisted and Greenbaum's clause form, a definition runs only in the needed directions.
The result is linear in size, and satisfiable exactly if the formula is.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from solvers.logic.formula import Formula, Node, all_of
from solvers.logic.operators import OPERATORS, PAST_OPERATORS, TEMPORAL, WEAK_PAST, Op
from solvers.logic.subformulas import Subformulas

_POSITIVE, _NEGATIVE, _BOTH = 1, 2, 3  # the polarities of a subformula
_FLIPPED = {_POSITIVE: _NEGATIVE, _NEGATIVE: _POSITIVE, _BOTH: _BOTH}

# These are in Polish notation. `a` and `b` are the operands, and `v` is *alive*.
_ON_FINITE_TRACES = {
    Op.NEXT: "X & v a",
    Op.EVENTUALLY: "F & v a",
    Op.ALWAYS: "G -> v a",
    Op.UNTIL: "U a & v b",
    Op.RELEASE: "R a -> v b",
    Op.WEAK_UNTIL: "W -> v a & v b",
    Op.STRONG_RELEASE: "M & v a b",
}
_IS_FINITE = "& v U v G ! v"
_AT_FIRST_STEP = {
    Op.YESTERDAY: "0",
    Op.WEAK_YESTERDAY: "1",
    Op.ONCE: "a",
    Op.HISTORICALLY: "a",
    Op.SINCE: "b",
    Op.TRIGGERED: "b",
}
# `p` is the subformula's own value one step earlier.
_FROM_STEP_BEFORE = {
    Op.ONCE: "| a p",
    Op.HISTORICALLY: "& a p",
    Op.SINCE: "| b & a p",
    Op.TRIGGERED: "& b | a p",
}


class Translation(NamedTuple):
    """A formula of future-time LTL. Without its new propositions, a model is the original's."""

    formula: Formula
    alive: str | None  # None if the original is about infinite traces


class _Use(NamedTuple):
    part: int  # the number of the subformula
    polarity: int
    is_at_start: bool  # It is read at the first step alone.


def needs_translation(formula: Formula, is_finite: bool) -> bool:
    return is_finite or formula.has_past


def translated(formula: Formula, is_finite: bool, taken: tuple[str, ...] = ()) -> Translation:
    """Translate a formula. The new propositions differ from its own, and from those `taken`.

    >>> from solvers.syntax.infix import format_formula, parse_formula
    >>> format_formula(translated(parse_formula("F Y a"), False).formula)
    'F aux_1 & (!aux_1 & G(X aux_1 -> a))'
    """
    stem = unused_stem(formula.names + taken)
    translator = _Translator(formula, stem, f"{stem}alive" if is_finite else None)
    return Translation(all_of(list(translator.conjuncts())), translator.alive)


def unused_stem(names: tuple[str, ...]) -> str:
    """Return a word with which none of the names begins."""
    ours = (name[3:] for name in names if name.startswith("aux"))
    return "aux" + "_" * (1 + max((len(x) - len(x.lstrip("_")) for x in ours), default=0))


class _Translator:
    def __init__(self, formula: Formula, stem: str, alive: str | None) -> None:
        self._parts, self._stem, self.alive = Subformulas(formula), stem, alive
        self._polarities: dict[int, int] = defaultdict(int)  # of the past subformulas in use

    def conjuncts(self) -> Iterator[Formula]:
        yield self._written("a", a=_Use(self._parts.root, _POSITIVE, True))
        if self.alive:
            yield self._written(_IS_FINITE)
        # A definition adds uses only of subformulas with lower numbers.
        for index in range(self._parts.root, -1, -1):
            if polarity := self._polarities.get(index):
                yield self._definition(index, polarity)

    def _definition(self, index: int, polarity: int) -> Formula:
        op, operands = self._parts.rows[index]
        name = f"{self._stem}{index}"
        uses = {key: _Use(x, polarity, False) for key, x in zip("ab", operands, strict=False)}

        def always(defined: str, body: str) -> str:
            forms = {_POSITIVE: "G -> {0} {1}", _NEGATIVE: "G -> {1} {0}", _BOTH: "G <-> {0} {1}"}
            return forms[polarity].format(defined, body)

        start = "p" if op in WEAK_PAST else "! p"
        if isinstance(op, str) or op not in _FROM_STEP_BEFORE:
            return self._written(f"& {start} {always('X p', 'a')}", p=name, **uses)
        template = f"& {start} & {always('X p', 's')} {always('s', _FROM_STEP_BEFORE[op])}"
        return self._written(template, s=name, p=f"{name}_before", **uses)

    def _written(self, template: str, **slots: str | _Use) -> Formula:
        """Fill in a template, and translate the subformulas that it uses."""
        nodes: list[Node] = []
        pending = self._filled(template, slots)
        while pending:
            if isinstance(piece := pending.pop(), _Use):
                pending += self._expanded(piece)
            else:
                nodes.append(piece)
        return Formula(tuple(nodes))

    def _filled(self, template: str, slots: dict[str, str | _Use]) -> list[Node | _Use]:
        """List a template's pieces, the last one first."""
        known: dict[str, Node | _Use] = {**slots, "v": self.alive or ""}
        return [OPERATORS.get(word, known.get(word, "")) for word in reversed(template.split())]

    def _expanded(self, use: _Use) -> list[Node | _Use]:
        """List the pieces of one subformula's translation, the last one first."""
        op, operands = self._parts.rows[use.part]
        if isinstance(op, str):
            return [op]
        if op in PAST_OPERATORS and not use.is_at_start:
            self._polarities[use.part] |= use.polarity
            return [f"{self._stem}{use.part}"]
        polarity = _BOTH if op in (Op.EQUIV, Op.XOR) else use.polarity
        first = _FLIPPED[polarity] if op in (Op.NOT, Op.IMPLIES) else polarity
        is_at_start = use.is_at_start and (op in PAST_OPERATORS or op not in TEMPORAL)
        uses = [_Use(x, p, is_at_start) for x, p in zip(operands, (first, polarity), strict=False)]
        if template := _AT_FIRST_STEP.get(op) or (self.alive and _ON_FINITE_TRACES.get(op)):
            return self._filled(template, dict(zip("ab", uses, strict=False)))
        return [*reversed(uses), op]
