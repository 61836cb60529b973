"""An LTL formula as a transition system in clauses: the symbolic form of `builtin.tableau`.

A state is a set of *obligations*, the subformulas that must hold now. A model of the clauses is a
transition: it gives values to the propositions and leaves obligations for the next step. An `until`
is an *eventuality*, and is *pending* on a transition that postpones it.

Every clause is an implication from an obligation to what it needs. So a state with fewer
obligations has all the transitions of one with more, and an unsatisfiable core of a state also
holds for every state that contains the core.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce

from solvers.builtin.tableau import conjuncts_of
from solvers.logic.circuit import AND, FALSE, INPUT, NEXT, TRUE, UNTIL, Circuit
from solvers.logic.formula import Formula
from solvers.logic.operators import Op

State = int  # one bit for each obligation
LassoLiterals = tuple[list[Sequence[int]], int]  # each step's literals, and the loop's start


class TransitionSystem:
    """The clauses that relate one step to the next. Obligation 0 is the formula itself.

    The variables 1 to `len(now)` are the next state's obligations. Those of the eventualities
    follow, and then those of the propositions. `now` has, for each obligation, the literal which
    says that it holds now. `eventualities` maps each `until` obligation to the variable which says
    that it is pending, and `goals` maps it to the literal that fulfils it.

    `selectors` are propositions that must hold for ever. Each has an obligation of its own in the
    `initial` state, so that an unsatisfiable core of that state tells which of them are needed.
    """

    def __init__(self, formula: Formula, selectors: Sequence[str] = ()) -> None:
        plain = Circuit()
        self._circuit, root = _merged(plain, plain.add(formula))
        # A pair of literals gets no variable. In `a & b -> F c`, the solver could set that one to
        # its preferred value without `a & b` being so, and take on `F c` for nothing.
        self._shared = {
            gate
            for gate in _shared_gates(self._circuit, root)
            if not _is_pair_of_literals(self._circuit, gate)
        }
        # What must hold at every step is asserted once, and so stays out of states and cores.
        conjuncts = conjuncts_of(self._circuit, root)
        bodies = [_under_always(self._circuit, signal) for signal in conjuncts]
        invariants = [body for body in bodies if body is not None]
        rest = [signal for signal, body in zip(conjuncts, bodies, strict=True) if body is None]
        start = reduce(self._circuit.both, rest, TRUE)
        held = [self._circuit.operator(Op.ALWAYS, self._circuit.input(name)) for name in selectors]
        needs = self._needs([start, *invariants, *held])

        gates = self._circuit.gates
        untils = [s for s in needs if gates[s >> 1][0] == UNTIL]
        operands = [needs[s][0] for s in needs if gates[s >> 1][0] == NEXT]
        later = {s: v for v, s in enumerate(dict.fromkeys([start, *untils, *operands]), start=1)}
        pending = {s: v for v, s in enumerate((s for s in untils if not s & 1), len(later) + 1)}
        self.names = [str(label) for label in self._circuit.inputs]
        first_input = len(later) + len(pending) + 1
        self.propositions = slice(first_input - 1, first_input - 1 + len(self.names))

        self.variables = true = first_input + len(self.names)
        literal = {TRUE: true, FALSE: -true}
        inlined = self._inlined(needs, {*later, *invariants})
        for signal, parts in needs.items():
            kind, left, _ = gates[signal >> 1]
            if kind == INPUT:
                literal[signal] = -(first_input + left) if signal & 1 else first_input + left
            elif kind == NEXT:
                literal[signal] = later[parts[0]]
            elif signal not in literal and signal not in inlined:
                literal[signal] = self.variables = self.variables + 1

        self.selectors: list[State] = [1 << later[signal] - 1 for signal in held]
        self.initial: State = 1 | sum(self.selectors)
        self.now = [literal[signal] for signal in later]
        self.eventualities = {later[s] - 1: variable for s, variable in pending.items()}
        self.goals = {later[s] - 1: literal[needs[s][1]] for s in pending}
        self.clauses = [[true], *([literal[signal]] for signal in invariants)]
        self.clauses += ([-v, -later[s ^ 1]] for s, v in later.items() if s & 1 and s ^ 1 in later)
        for signal, parts in needs.items():
            if signal in inlined:
                continue
            kind, holds = gates[signal >> 1][0], literal[signal]
            given = [literal[x] for part in parts for x in inlined.get(part, [part])]
            if kind == AND and signal & 1:
                self.clauses.append([-holds, *given])
            elif kind == AND:
                options = (inlined.get(part, [part]) for part in parts)
                self.clauses += ([-holds, *map(literal.__getitem__, x)] for x in options)
            elif kind == UNTIL and signal & 1:
                self.clauses += ([-holds, given[1]], [-holds, given[0], later[signal]])
            elif kind == UNTIL:
                postponed = pending[signal]
                self.clauses.append([-holds, given[1], postponed])
                self.clauses += ([-postponed, given[0]], [-postponed, later[signal]])

    def _inlined(self, needs: dict[int, list[int]], named: set[int]) -> dict[int, list[int]]:
        """Find the disjunctions that can be clauses of their one conjunction, with no variable."""
        gates, uses = self._circuit.gates, Counter(x for parts in needs.values() for x in parts)
        return {
            part: needs[part]
            for signal, parts in needs.items()
            if gates[signal >> 1][0] == AND and not signal & 1
            for part in parts
            if gates[part >> 1][0] == AND and part & 1 and uses[part] == 1 and part not in named
        }

    def _needs(self, roots: list[int]) -> dict[int, list[int]]:
        """Map each signal below `roots` to its operands, once negation is pushed inwards."""
        needs: dict[int, list[int]] = {}
        todo = roots[::-1]
        while todo:
            if (signal := todo.pop()) in needs:
                continue
            (kind, left, right), negated = self._circuit.gates[signal >> 1], signal & 1
            if kind == AND:
                parts = conjuncts_of(self._circuit, signal ^ negated, self._shared)
            else:
                parts = [left] if kind == NEXT else [left, right] if kind == UNTIL else []
            needs[signal] = [part ^ negated for part in parts]
            todo += reversed(needs[signal])
        return needs


def obligations_of(state: State) -> Iterator[int]:
    """Yield the numbers of a state's obligations, lowest first."""
    while state:
        lowest = state & -state
        yield lowest.bit_length() - 1
        state ^= lowest


def blocking_clause(state: State) -> list[int]:
    """Return the clause which says that the next state does not contain `state`."""
    return [-obligation - 1 for obligation in obligations_of(state)]


def _merged(circuit: Circuit, root: int) -> tuple[Circuit, int]:
    """Rewrite `G a & G b` as `G(a & b)`, and `FG a & FG b` as `FG(a & b)`, in a new circuit.

    This also merges their duals, such as `F a | F b`, which are the same gates negated.
    """
    merged, shared = Circuit(), _shared_gates(circuit, root)
    labels = list(circuit.inputs)

    def always(bodies: list[int]) -> int:
        return merged.until(TRUE, reduce(merged.both, bodies, TRUE) ^ 1) ^ 1

    def conjunction(parts: list[int]) -> int:
        invariant, stable, rest = [], [], []
        for part in parts:
            kind, left, right = merged.gates[part >> 1]
            if (body := _under_always(merged, part)) is not None:
                invariant.append(body)
            elif (kind, left) == (UNTIL, TRUE) and (body := _under_always(merged, right)):
                stable.append(body)
            else:
                rest.append(part)
        return reduce(merged.both, [*rest, always(invariant), merged.until(TRUE, always(stable))])

    inner = {
        operand >> 1
        for kind, *operands in circuit.gates
        if kind == AND
        for operand in operands
        if not operand & 1 and circuit.gates[operand >> 1][0] == AND
    } - shared
    image = [TRUE, FALSE]
    for index, (kind, left, right) in enumerate(circuit.gates[1:], start=1):
        if kind == INPUT:
            signal = merged.input(labels[left])
        elif kind == NEXT:
            signal = merged.next(image[left])
        elif kind == UNTIL:
            signal = merged.until(image[left], image[right])
        elif index in inner:
            signal = TRUE  # It is never read: the conjunction above takes its operands directly.
        else:
            signal = conjunction([image[part] for part in conjuncts_of(circuit, 2 * index, shared)])
        image += (signal, signal ^ 1)
    return merged, image[root]


def _shared_gates(circuit: Circuit, root: int) -> set[int]:
    """Find the gates with several uses. Flattening them into each use could square the size."""
    operands = (signal for kind, *pair in circuit.gates if kind >= AND for signal in pair)
    uses = Counter(signal >> 1 for signal in (root, *operands))
    return {gate for gate, count in uses.items() if count > 1}


def _is_pair_of_literals(circuit: Circuit, gate: int) -> bool:
    kind, *operands = circuit.gates[gate]
    return kind == AND and all(circuit.gates[signal >> 1][0] == INPUT for signal in operands)


def _under_always(circuit: Circuit, signal: int) -> int | None:
    """Return the `a` of a signal `G a`, or None if the signal has another form."""
    kind, left, right = circuit.gates[signal >> 1]
    return right ^ 1 if (kind, left) == (UNTIL, TRUE) and signal & 1 else None
