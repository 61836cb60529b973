"""This module finds several different answers to one formula, for `solve --solutions`.

It enumerates with blocking constraints: the answers found so far are ruled out in the formula, so
any model or solver can be asked for another. This is the analogue of in-context navigation (arXiv
2410.02284), in which a language model is shown its earlier answers in the prompt.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ltlkit.records.record import Record, Status
from ltlkit.solving.solver import Engine, Solver, batches
from solvers.logic.answers import Answer
from solvers.logic.blocking import blocking, extends, minimized
from solvers.logic.formula import MAX_SIZE, Formula
from solvers.support.budget import Undecided

_ROUNDS_PER_ANSWER = 3  # A round may give a wrong answer, or one that replaces an earlier one.


@dataclass
class _Enumeration:
    """This is the state of one formula. Its `first` record is reported if no answer is found."""

    pending: Record
    formula: Formula
    blocked: list[Answer] = field(default_factory=list)
    found: list[tuple[Answer, Record]] = field(default_factory=list)
    first: Record | None = None
    is_open: bool = True

    @property
    def query(self) -> Record:
        """The query asks for an answer that differs from all the blocked ones."""
        return replace(self.pending, formula=blocking(self.formula, self.blocked))

    def take(self, record: Record, solver: Solver) -> None:
        """Keep a correct answer unless it only adds literals to another, and block it."""
        record, answer = replace(record, formula=self.formula), record.answer
        self.first = self.first or record
        self.is_open = False
        if not isinstance(answer, Answer) or answer in self.blocked:
            return
        if not record.verified:  # It may satisfy the formula, though not the blocking constraints.
            record = solver.checked(replace(record, message=None), self.formula, answer)
        if record.verified:
            if solver.options.engine != Engine.MODEL:
                answer = self._minimized(answer, solver)
            if not any(extends(answer, other) for other, _ in self.found):
                self.found = [pair for pair in self.found if not extends(pair[0], answer)]
                self.found.append((answer, replace(record, answer=answer)))
        self.blocked.append(answer)
        size = blocking(self.formula, self.blocked).size
        self.is_open = len(self.found) < solver.options.solutions and size <= MAX_SIZE

    def records(self) -> list[Record]:
        numbered = [replace(record, solution=n) for n, (_, record) in enumerate(self.found, 1)]
        return numbered or [self.first or self.pending]

    def _minimized(self, answer: Answer, solver: Solver) -> Answer:
        """Drop the literals that the answer does not need."""

        def is_correct(other: Answer) -> bool:
            with suppress(Undecided):
                return solver.portfolio.check(self.formula, other).correct
            return False

        with solver.portfolio.shared_time_limit():
            return minimized(answer, is_correct)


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
