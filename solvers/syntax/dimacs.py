"""The reader and writer of DIMACS CNF files.

Variable 7 is the proposition `x7`, unless a comment line `c name 7 "text"` gives it a name.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import NamedTuple

from solvers.logic.circuit import FALSE, INPUT, TRUE, Circuit
from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Node
from solvers.logic.operators import Op
from solvers.support.errors import InputError
from solvers.syntax.lexer import QUOTED, quote, unquote

HEADER = re.compile(r"\s*p\s+(\w*(?:cnf|sat)\w*\+?)\s+(?=\d)", re.IGNORECASE)
CLAUSE = re.compile(r"\s*(?:-?[1-9][0-9]*\s+)+0\s*")

_NAME = re.compile(rf"\s*c name ([0-9]{{1,18}}) ({QUOTED})\s*")
_LITERAL = re.compile(r"[-+]?[0-9]{1,18}")
_EXTENSIONS = {"a": "QDIMACS quantifiers", "e": "QDIMACS quantifiers", "x": "XOR clauses"}


class Header(NamedTuple):
    """The counts that the `p` line declares, and the number of that line."""

    variables: int
    clauses: int
    line: int


@dataclass
class LineReader:
    """A reader takes the lines of one file in order, and keeps what is not a clause."""

    declared: Header | None = None
    names: dict[int, str] = field(default_factory=dict)
    has_literals: bool = False
    has_ended: bool = False

    def numbers(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[int]]]:
        """Yield the literals and zeros of each numbered line that has some."""
        for number, line in lines:
            words = line.partition("#")[0].split()
            if named := _NAME.fullmatch(line):
                self.names[int(named[1])] = unquote(named[2])
            if not words or (kind := words[0][0].lower()) == "c":
                continue
            if kind == "%":  # SATLIB ends with `%` and a `0` that is no clause
                self.has_ended = True
                return
            if kind in _EXTENSIONS:
                raise InputError(f"{_EXTENSIONS[kind]} are not supported", line=number)
            if kind != "p":
                yield number, [self._literal(word, number) for word in words]
            elif self.declared or self.has_literals:
                cause = "a file may have only one 'p' line, before its clauses"
                raise InputError(cause, line=number)
            else:
                self.declared = _header(words, number)

    def admits(self, variable: int) -> bool:
        """Tell whether the header allows this variable, and note that the clauses have begun."""
        if self.declared and variable > self.declared.variables:
            return False
        self.has_literals |= variable > 0
        return True

    def finish(self, zeros: int, last_two: list[int]) -> tuple[int, int]:
        """Check the count of clauses, and return it and how many zeros to add at the file's end.

        The last clause may lack its `0`, and SATLIB's extra `0` may come without its `%`.
        """
        change = int(any(last_two[-1:]))
        if declared := self.declared:
            change -= zeros == declared.clauses + 1 and not any(last_two)
            if zeros + change != declared.clauses:
                cause = f"declares {declared.clauses:,} clauses, but the file has"
                raise InputError(f"{cause} {zeros + change:,}", line=declared.line)
        return zeros + change, change

    def namer(self) -> Callable[[int], str]:
        """Return the function that gives each variable the name of its proposition."""
        if len(taken := set(self.names.values())) < len(self.names):
            raise InputError("two variables have the same name")

        def name_of(variable: int) -> str:
            if (name := self.names.get(variable)) is None:
                name = f"x{variable}"
                while name in taken:
                    name += "_"
            return name

        return name_of if self.names else "x{}".format

    def _literal(self, word: str, line: int) -> int:
        if not _LITERAL.fullmatch(word):
            raise InputError(f"expected a literal such as 3 or -3, not {word[:40]!r}", line=line)
        if not self.admits(abs(literal := int(word))) and self.declared:
            cause = f"variable {abs(literal)} is past the {self.declared.variables} of the 'p' line"
            raise InputError(cause, line=line)
        return literal


def parse_formula(lines: Sequence[str]) -> Formula:
    """Read the lines of a whole file as one formula. An error names its line where it has one."""
    return parse_with_names(lines)[0]


def parse_with_names(lines: Sequence[str]) -> tuple[Formula, Callable[[int], str]]:
    """Read a formula, and the function that gives each variable's proposition."""
    reader, numbers, size = LineReader(), list[int](), 0
    for line, found in reader.numbers(enumerate(lines, start=1)):
        numbers += found
        if (size := size + sum(2 + (literal < 0) for literal in found if literal)) > MAX_SIZE + 1:
            raise InputError(TOO_LARGE, line=line)
    clauses, _ = reader.finish(numbers.count(0), numbers[-2:])
    name_of, remaining = reader.namer(), iter(numbers)
    nodes: list[Node] = [Op.AND] * (clauses - 1) if clauses else [Op.TRUE]
    for clause in (list(takewhile(bool, remaining)) for _ in range(clauses)):
        nodes += [Op.OR] * (len(clause) - 1) if clause else [Op.FALSE]
        for literal in clause:
            nodes += (name_of(literal),) if literal > 0 else (Op.NOT, name_of(-literal))
    if len(nodes) > MAX_SIZE:
        raise InputError(TOO_LARGE)
    return Formula(tuple(nodes)), name_of


def format_formula(formula: Formula) -> str:
    """Write a formula's own clauses if it is in CNF, and otherwise its Tseitin encoding.

    The Tseitin encoding adds a variable for each gate, and preserves satisfiability.
    """
    if formula.is_temporal:
        raise InputError("DIMACS cannot hold a temporal operator")
    names = formula.names
    is_numbered = all(re.fullmatch(r"x[1-9][0-9]{0,6}", name) for name in names)
    variables = {name: int(name[1:]) if is_numbered else i for i, name in enumerate(names, start=1)}
    clauses = _own_clauses(formula, variables)
    if clauses is None:
        clauses = _tseitin(formula, variables)
    most = max([0, *variables.values(), *(abs(v) for clause in clauses for v in clause)])
    lines = [] if is_numbered else [f"c name {v} {quote(name)}" for name, v in variables.items()]
    lines += [f"p cnf {most} {len(clauses)}", *(" ".join(map(str, [*c, 0])) for c in clauses)]
    return "\n".join(lines) + "\n"


def _header(words: list[str], line: int) -> Header:
    if len(words) > 1 and words[1].lower() != "cnf":
        raise InputError(f"the DIMACS format '{words[1]}' is not supported, only 'cnf'", line=line)
    if len(words) != 4 or not all(re.fullmatch("[0-9]{1,18}", word) for word in words[2:]):
        raise InputError("expected 'p cnf VARIABLES CLAUSES'", line=line)
    return Header(int(words[2]), int(words[3]), line)


def _own_clauses(formula: Formula, variables: dict[str, int]) -> list[list[int]] | None:
    """Return the clauses of a formula in CNF, and None for any other formula."""
    clauses: list[list[int]] = []
    missing, sign = 0, 1  # the literals that the last clause still lacks
    for node in formula.nodes:
        if not missing and node == Op.AND:
            continue
        if not missing:
            clauses.append([])
            missing = 1
        if isinstance(node, str):
            clauses[-1].append(sign * variables[node])
            missing, sign = missing - 1, 1
        elif node == Op.NOT:
            sign = -sign
        elif node == Op.OR and sign > 0:
            missing += 1
        else:
            return None
    return clauses


def _tseitin(formula: Formula, variables: dict[str, int]) -> list[list[int]]:
    circuit, fresh = Circuit(), count(max(variables.values(), default=0) + 1)
    root, labels = circuit.add(formula), list(circuit.inputs)
    if root in (TRUE, FALSE):
        return [[]] * (root == FALSE)
    literal, clauses = [0, 0], list[list[int]]()
    for kind, left, right in circuit.gates[1:]:
        out = variables[str(labels[left])] if kind == INPUT else next(fresh)
        if kind != INPUT:
            a, b = literal[left], literal[right]
            clauses += ([-out, a], [-out, b], [out, -a, -b])
        literal += (out, -out)
    return [*clauses, [literal[root]]]
