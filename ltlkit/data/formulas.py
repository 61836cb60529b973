"""The formula of the public API, which is an immutable value to walk, rename and print."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from data_gen.symbols import SYMBOLS
from solvers.logic import formula as internal
from solvers.logic.formula import Logic, Node
from solvers.logic.operators import ARITY, SPELLING
from solvers.specs.detect import Syntax
from solvers.specs.read import read_texts
from solvers.support.errors import ArgumentError, InputError, parses, require_type
from solvers.syntax import infix, lbt, polish
from solvers.syntax.dialects import DIALECTS
from solvers.syntax.export import DialectWriter

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ltlkit.data.structure import Graph

_PREFIX_WRITERS = {"polish": polish.format_formula, "lbt": lbt.format_formula}


@dataclass(frozen=True, slots=True, repr=False)
class Formula:
    """A formula is a tree of operators, constants and propositions. `parse` makes one.

    Two formulas are equal if they are the same tree. No method recurses, so any depth will do.

    >>> formula = parse("G(request -> F grant)")
    >>> formula.operator, formula.children
    ('G', (parse('request -> F grant'),))
    >>> [part.operator or part.name for part in formula.walk()]
    ['G', '->', 'request', 'F', 'grant']
    >>> formula.canonical().polish
    'G->aFb'
    """

    nodes: tuple[Node, ...]  # in prefix order

    def __post_init__(self) -> None:
        if type(self.nodes) is not tuple:
            raise ArgumentError("make a formula with ltlkit.parse(text)")

    @property
    def _flat(self) -> internal.Formula:
        return internal.Formula(self.nodes)

    @property
    def operator(self) -> str | None:
        """The operator or constant at the root, such as `U` or `1`. A proposition has None."""
        return None if isinstance(root := self.nodes[0], str) else SPELLING[root]

    @property
    def name(self) -> str | None:
        """The name of the proposition that this formula is, and otherwise None."""
        return root if isinstance(root := self.nodes[0], str) else None

    @property
    def children(self) -> tuple["Formula", ...]:
        """The operands of the root, from left to right."""
        ends, start, found = _ends(self.nodes), 1, []
        while start < len(self.nodes):
            found.append(Formula(self.nodes[start : ends[start]]))
            start = ends[start]
        return tuple(found)

    @property
    def names(self) -> tuple[str, ...]:
        """The distinct propositions, in order of first appearance."""
        return self._flat.names

    @property
    def size(self) -> int:
        """The number of operators, constants and propositions."""
        return len(self.nodes)

    @property
    def depth(self) -> int:
        """The most operators above any one node."""
        return self._flat.fold(lambda _: 0, lambda _, *below: 1 + max(below, default=-1))

    @property
    def is_temporal(self) -> bool:
        """Whether it has a temporal operator."""
        return self._flat.is_temporal

    @property
    def polish(self) -> str:
        """The formula in Polish notation, as a data file has it."""
        return polish.format_formula(self._flat)

    def walk(self) -> Iterator["Formula"]:
        """Yield the formula and all its subformulas, in prefix order."""
        return (Formula(self.nodes[start:end]) for start, end in enumerate(_ends(self.nodes)))

    def rename(self, renaming: Mapping[str, str]) -> "Formula":
        """Rename propositions, all at once. Two of them may not end up with the same name.

        >>> print(parse("a U b").rename({"a": "b", "b": "a"}))
        b U a
        """
        require_type(Mapping, "a mapping from old names to new names", renaming=renaming)
        old_names: dict[str, str] = {}
        for name in self.names:
            require_type(str, "a string", **{"a new name": (new := renaming.get(name, name))})
            if not new.strip() or not new.isprintable():
                raise InputError(f"{new!r} cannot be the name of a proposition")
            if (other := old_names.setdefault(new, name)) != name:
                raise InputError(f"the renaming gives {other!r} and {name!r} the one name {new!r}")
        return Formula(self._flat.renamed(renaming).nodes)

    def canonical(self) -> "Formula":
        """Rename the propositions to `a`, `b`, `c` and so on, in order of first appearance.

        Two formulas have the same canonical form exactly if one is a renaming of the other.
        """
        names = self.names
        symbols = (*SYMBOLS, *(f"p{index}" for index in range(len(SYMBOLS), len(names))))
        return self.rename(dict(zip(names, symbols, strict=False)))

    def format(self, syntax: str = "spot") -> str:
        """Print the formula in a syntax, with other operators in place of those that it lacks.

        >>> parse("G(a -> F b)").format("spin")
        '[](a -> <> b)'
        """
        require_type(str, "a string", syntax=syntax)
        if (name := syntax.lower()) in _PREFIX_WRITERS:
            return _PREFIX_WRITERS[name](self._flat)
        if name not in DIALECTS:
            choices = ", ".join([*DIALECTS, *_PREFIX_WRITERS])
            raise InputError(f"syntax must be one of {choices}, not {syntax!r}")
        writer = DialectWriter(DIALECTS[name], self.names, {})
        text = writer.text(self._flat)
        if writer.stand_ins:
            raise InputError(f"{name} cannot take the name {min(writer.stand_ins)!r}; rename it")
        return text

    def graph(self, merge: bool = False) -> "Graph":
        """Give the tree as arrays. With `merge`, all uses of a proposition are one node."""
        from ltlkit.data import structure

        return structure.graph(self.nodes, merge)

    def tree_positions(self, depth: int = 16) -> "NDArray[np.float32]":
        """Give each node's path from the root, as an array of shape (size, 2 * depth)."""
        from ltlkit.data import structure

        return structure.tree_positions([list(map(arity, self.nodes))], depth).squeeze(0)

    def __str__(self) -> str:
        return infix.format_formula(self._flat)

    def __repr__(self) -> str:
        return f"parse({str(self)!r})"


def parse(text: str | Formula, syntax: str | None = None, logic: str | None = None) -> Formula:
    """Read one formula, in any syntax that `solve` reads. It is detected unless it is given.

    A comparison such as `x < 3` becomes a proposition with that text as its name. With
    `logic="ltlf"`, `WX a` becomes `!X !a`, and `last` becomes `!X 1`.

    >>> parse("&!cU1a") == parse("!c && (true until a)")
    True
    """
    require_type(str | Formula, "a string", text=text)
    require_type(str | None, "a string", syntax=syntax, logic=logic)
    if isinstance(text, Formula):
        return text
    if syntax is not None and syntax.lower() not in list(Syntax):
        raise InputError(f"syntax must be one of {', '.join(Syntax)}, not {syntax!r}")
    if logic is not None and logic.lower() not in list(Logic):
        raise InputError(f"logic must be one of {', '.join(Logic)}, not {logic!r}")
    if syntax is None and " " not in text.strip() and parses(polish.parse_formula, text):
        return Formula(polish.parse_formula(text).nodes)  # In infix text, `Uab` would be a name.
    named = None if logic is None else Logic(logic.lower())
    file = read_texts([text], "formula", None if syntax is None else Syntax(syntax.lower()), named)
    if len(file.problems) != 1:
        raise InputError(f"this text holds {len(file.problems)} formulas, and parse reads one")
    formula = Formula(file.problems[0].parsed().nodes)
    for note in file.notes:
        logging.getLogger("ltlkit").warning("%s", note)
    return formula


def arity(node: Node) -> int:
    return 0 if isinstance(node, str) else ARITY[node]


def _ends(nodes: Sequence[Node]) -> list[int]:
    """Give for each node the index that follows its subtree."""
    ends = [0] * len(nodes)
    for index in reversed(range(len(nodes))):
        end = index + 1
        for _ in range(arity(nodes[index])):
            end = ends[end]
        ends[index] = end
    return ends
