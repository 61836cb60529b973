"""This module finds several different answers to one formula, for `solve --solutions`.

It enumerates with blocking constraints: the answers found so far are ruled out in the formula, so
any model or solver can be asked for another. This is the analogue of in-context navigation (arXiv
2410.02284), in which a language model is shown its earlier answers in the prompt.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from ltlkit.records.record import Record, Status
from ltlkit.solving.options import Engine
from ltlkit.solving.solver import Solver, batches
from solvers.logic.answers import Answer
from solvers.logic.blocking import blocking, extends, minimized
from solvers.logic.formula import MAX_SIZE, Formula

_ROUNDS_PER_ANSWER = 3  # A round may give a wrong answer, or one that replaces an earlier one.


@dataclass
class _Enumeration:
    """This is the state of one formula. Its `first` record is reported if no answer is found."""

    query: Record  # It asks for an answer that differs from all the blocked ones.
    formula: Formula
    blocked: list[Answer] = field(default_factory=list)
    found: list[tuple[Answer, Record]] = field(default_factory=list)
    first: Record | None = None
    is_open: bool = True

    def take(self, record: Record, solver: Solver) -> None:
        """Keep a correct answer unless it only adds literals to another, and block it."""
        record, answer = replace(record, formula=self.formula), record.answer
        self.first = self.first or record
        self.is_open = False
        if not isinstance(answer, Answer) or answer in self.blocked:
            return
        check = partial(solver.checked, replace(record, message=None, verified=False), self.formula)
        if not record.verified:  # It may satisfy the formula, though not the blocking constraints.
            record = check(answer)
        if record.verified:
            if solver.options.engine != Engine.MODEL or solver.options.partial:
                with solver.portfolio.shared_time_limit():
                    answer = minimized(answer, lambda other: check(other).verified)
            if not any(extends(answer, other) for other, _ in self.found):
                self.found = [pair for pair in self.found if not extends(pair[0], answer)]
                self.found.append((answer, replace(record, answer=answer)))
        self.blocked.append(answer)
        self.query = replace(self.query, formula=(blocked := blocking(self.formula, self.blocked)))
        self.is_open = len(self.found) < solver.options.solutions and blocked.size <= MAX_SIZE

    def records(self) -> list[Record]:
        numbered = [replace(record, solution=n) for n, (_, record) in enumerate(self.found, 1)]
        return numbered or [self.first or self.query]


def enumerate_answers(solver: Solver, pending: Iterable[Record]) -> Iterator[Record]:
    """Yield up to `solutions` verified answers for each record, or else the solver's one record."""
    if (count := solver.options.solutions) == 1:
        yield from solver.solve(pending)
        return
    # A model is quicker with many formulas at once. Without one, each is given when it is done.
    for batch in batches(pending) if solver.model else ([record] for record in pending):
        states = {
            index: _Enumeration(record, record.formula)
            for index, record in enumerate(batch)
            if isinstance(record.formula, Formula) and record.status != Status.ERROR
        }
        for _ in range(_ROUNDS_PER_ANSWER * count):
            active = [state for state in states.values() if state.is_open]
            for state, record in zip(active, solver.solve([x.query for x in active]), strict=True):
                state.take(record, solver)
        for index, record in enumerate(batch):
            yield from states[index].records() if index in states else [record]
