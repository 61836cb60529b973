"""The reader and writer of DIMACS CNF files.

Variable 7 is the proposition `x7`, unless a comment line `c name 7 "text"` gives it a name.
"""

import re
from collections.abc import Sequence
from itertools import count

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


def parse_formula(lines: Sequence[str]) -> Formula:
    """Read the lines of a whole file as one formula. An error names its line where it has one."""
    declared: tuple[int, int, int] | None = None  # variables, clauses, and the header's line
    names: dict[int, str] = {}
    clauses: list[list[int]] = [[]]
    size = 0
    for number, line in enumerate(lines, start=1):
        words = line.partition("#")[0].split()
        if named := _NAME.fullmatch(line):
            names[int(named[1])] = unquote(named[2])
        if not words or (kind := words[0][0].lower()) == "c":
            continue
        if kind == "%":  # SATLIB ends with `%` and a `0` that is no clause
            break
        if kind == "p":
            if declared or size:
                cause = "a file may have only one 'p' line, before its clauses"
                raise InputError(cause, line=number)
            declared = (*_header(words, number), number)
            continue
        if kind in _EXTENSIONS:
            raise InputError(f"{_EXTENSIONS[kind]} are not supported", line=number)
        for word in words:
            if not _LITERAL.fullmatch(word):
                raise InputError(f"expected a literal such as 3 or -3, not {word!r}", line=number)
            if declared and abs(int(word)) > declared[0]:
                cause = f"variable {abs(int(word))} is past the {declared[0]} of the 'p' line"
                raise InputError(cause, line=number)
            if literal := int(word):
                clauses[-1].append(literal)
            else:
                clauses.append([])
            if (size := size + (3 if literal < 0 else 2 if literal else 0)) > MAX_SIZE + 1:
                raise InputError(TOO_LARGE, line=number)
    if not clauses[-1]:
        clauses.pop()
    if declared and clauses[declared[1] :] == [[]]:  # SATLIB's `0` without its `%`
        clauses.pop()
    if declared and len(clauses) != declared[1]:
        cause = f"declares {declared[1]:,} clauses, but the file has {len(clauses):,}"
        raise InputError(cause, line=declared[2])
    return _formula(clauses, names)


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


def _header(words: list[str], line: int) -> tuple[int, int]:
    if len(words) > 1 and words[1].lower() != "cnf":
        raise InputError(f"the DIMACS format '{words[1]}' is not supported, only 'cnf'", line=line)
    if len(words) != 4 or not all(re.fullmatch("[0-9]{1,18}", word) for word in words[2:]):
        raise InputError("expected 'p cnf VARIABLES CLAUSES'", line=line)
    return int(words[2]), int(words[3])


def _formula(clauses: list[list[int]], names: dict[int, str]) -> Formula:
    taken = set(names.values())
    if len(taken) < len(names):
        raise InputError("two variables have the same name")
    nodes: list[Node] = [Op.AND] * (len(clauses) - 1) if clauses else [Op.TRUE]
    for clause in clauses:
        nodes += [Op.OR] * (len(clause) - 1) if clause else [Op.FALSE]
        for literal in clause:
            if (name := names.get(abs(literal))) is None:
                name = f"x{abs(literal)}"
                while name in taken:
                    name += "_"
            nodes += (name,) if literal > 0 else (Op.NOT, name)
    if len(nodes) > MAX_SIZE:
        raise InputError(TOO_LARGE)
    return Formula(tuple(nodes))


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
