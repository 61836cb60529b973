"""A formula as a transition system in clauses: the tableau of `builtin.tableau`, never spelled out.

A state is a set of *obligations*, subformulas that must hold now. A model of the clauses is a move:
it gives values to the names, leaves obligations for the next step, and *promises* the `until`s that
it puts off. Every clause is an implication from an obligation to what it needs. So a state with
fewer obligations has all the moves of one with more, and an unsatisfiable core of a state speaks
for every state that contains it.
"""

from collections import Counter
from collections.abc import Sequence
from functools import reduce

from solvers.logic.circuit import AND, FALSE, INPUT, NEXT, TRUE, UNTIL, Circuit
from solvers.logic.formula import Formula

Lasso = tuple[list[Sequence[int]], int]  # per step, the literals of the names; and the loop's start


class System:
    """Variables 1 to `len(now)` are the next state's obligations. The promises follow, then names.

    Obligation 0 is the formula itself.
    """

    def __init__(self, formula: Formula) -> None:
        plain = Circuit()
        self._circuit, root = _merged(plain, plain.add(formula))
        self._shared = _shared_gates(self._circuit, root)
        # What must hold at every step is asserted once, and so stays out of states and cores.
        conjuncts = _conjuncts(self._circuit, root, set())
        bodies = [_under_always(self._circuit, signal) for signal in conjuncts]
        invariants = [body for body in bodies if body is not None]
        rest = [signal for signal, body in zip(conjuncts, bodies, strict=True) if body is None]
        start = reduce(self._circuit.both, rest, TRUE)
        needs = self._needs([start, *invariants])

        gates = self._circuit.gates
        untils = [s for s in needs if gates[s >> 1][0] == UNTIL]
        operands = [needs[s][0] for s in needs if gates[s >> 1][0] == NEXT]
        later = {s: v for v, s in enumerate(dict.fromkeys([start, *untils, *operands]), start=1)}
        promise = {s: v for v, s in enumerate((s for s in untils if not s & 1), len(later) + 1)}
        self.names = [str(label) for label in self._circuit.inputs]
        first_name = len(later) + len(promise) + 1
        self.name_slice = slice(first_name - 1, first_name - 1 + len(self.names))

        self.variables = true = first_name + len(self.names)
        literal = {TRUE: true, FALSE: -true}
        for signal, parts in needs.items():
            kind, left, _ = gates[signal >> 1]
            if kind == INPUT:
                literal[signal] = -(first_name + left) if signal & 1 else first_name + left
            elif kind == NEXT:
                literal[signal] = later[parts[0]]
            elif signal not in literal:
                literal[signal] = self.variables = self.variables + 1

        self.now = [literal[signal] for signal in later]  # per obligation: that it holds now
        self.promises = {later[s] - 1: variable for s, variable in promise.items()}
        self.clauses = [[true], *([literal[signal]] for signal in invariants)]
        self.clauses += ([-v, -later[s ^ 1]] for s, v in later.items() if s & 1 and s ^ 1 in later)
        for signal, parts in needs.items():
            kind, holds, given = gates[signal >> 1][0], literal[signal], [literal[p] for p in parts]
            if kind == AND and signal & 1:
                self.clauses.append([-holds, *given])
            elif kind == AND:
                self.clauses += ([-holds, part] for part in given)
            elif kind == UNTIL and signal & 1:
                self.clauses += ([-holds, given[1]], [-holds, given[0], later[signal]])
            elif kind == UNTIL:
                put_off = promise[signal]
                self.clauses.append([-holds, given[1], put_off])
                self.clauses += ([-put_off, given[0]], [-put_off, later[signal]])

    def _needs(self, roots: list[int]) -> dict[int, list[int]]:
        """Each signal below `roots`, with its operands once negation is pushed inwards."""
        needs: dict[int, list[int]] = {}
        todo = roots[::-1]
        while todo:
            if (signal := todo.pop()) in needs:
                continue
            (kind, left, right), negated = self._circuit.gates[signal >> 1], signal & 1
            if kind == AND:
                parts = _conjuncts(self._circuit, signal ^ negated, self._shared)
            else:
                parts = [left] if kind == NEXT else [left, right] if kind == UNTIL else []
            needs[signal] = [part ^ negated for part in parts]
            todo += reversed(needs[signal])
        return needs


def _merged(circuit: Circuit, root: int) -> tuple[Circuit, int]:
    """The same formula with `G a & G b` as `G(a & b)`, and `FG a & FG b` as `FG(a & b)`.

    Their duals, such as `F a | F b`, are the same gates negated.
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
            signal = TRUE  # never read: the conjunction above takes its operands directly
        else:
            signal = conjunction([image[part] for part in _conjuncts(circuit, 2 * index, shared)])
        image += (signal, signal ^ 1)
    return merged, image[root]


def _shared_gates(circuit: Circuit, root: int) -> set[int]:
    """Those with several uses. Flattening them into each could square the size."""
    uses = Counter([root >> 1])
    for kind, left, right in circuit.gates:
        if kind >= AND:
            uses.update((left >> 1, right >> 1))
    return {gate for gate, count in uses.items() if count > 1}


def _conjuncts(circuit: Circuit, root: int, whole: set[int]) -> list[int]:
    """The operands of a nest of `and` gates. Gates in `whole` are not taken apart."""
    found, seen, todo = [], set(), [root]
    while todo:
        if (signal := todo.pop()) in seen:
            continue
        seen.add(signal)
        kind, left, right = circuit.gates[signal >> 1]
        if kind == AND and not signal & 1 and (signal == root or signal >> 1 not in whole):
            todo += (right, left)
        else:
            found.append(signal)
    return found


def _under_always(circuit: Circuit, signal: int) -> int | None:
    kind, left, right = circuit.gates[signal >> 1]
    return right ^ 1 if (kind, left) == (UNTIL, TRUE) and signal & 1 else None
