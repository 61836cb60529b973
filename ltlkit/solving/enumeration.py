"""Several answers to one formula, by navigation (arXiv 2410.02284).

A language model is told its earlier answers in the prompt. Here they are denied in the formula, so
any model and any solver can be asked for another one.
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

_ROUNDS_PER_ANSWER = 3  # some give a wrong answer, or one that replaces an earlier one


@dataclass
class _Search:
    blank: Record
    formula: Formula
    denied: list[Answer] = field(default_factory=list)
    found: list[tuple[Answer, Record]] = field(default_factory=list)
    first: Record | None = None  # stands for the formula if no answer is found
    is_open: bool = True

    @property
    def question(self) -> Record:
        return replace(self.blank, formula=blocking(self.formula, self.denied))

    def take(self, record: Record, solver: Solver, count: int) -> None:
        record, answer = replace(record, formula=self.formula), record.answer
        self.first = self.first or record
        self.is_open = False
        if not isinstance(answer, Answer) or answer in self.denied:
            return
        if not record.verified:  # it may be right, though not new in the way that was asked
            record = solver.checked(replace(record, message=None), self.formula, answer)
        if record.verified:
            answer = answer if solver.engine == Engine.MODEL else self._thinned(answer, solver)
            if not any(extends(answer, other) for other, _ in self.found):
                self.found = [pair for pair in self.found if not extends(pair[0], answer)]
                self.found.append((answer, replace(record, answer=answer)))
        self.denied.append(answer)
        size = blocking(self.formula, self.denied).size
        self.is_open = len(self.found) < count and size <= MAX_SIZE

    def records(self) -> list[Record]:
        numbered = [replace(record, solution=n) for n, (_, record) in enumerate(self.found, 1)]
        return numbered or [self.first or self.blank]

    def _thinned(self, answer: Answer, solver: Solver) -> Answer:
        def is_correct(other: Answer) -> bool:
            with suppress(Undecided):
                return solver.portfolio.check(self.formula, other).correct
            return False

        with solver.portfolio.one_limit():
            return minimized(answer, is_correct)


def several(solver: Solver, blanks: Iterable[Record], count: int) -> Iterator[Record]:
    """For each blank, up to `count` verified answers; or else the one record that `solve` gives."""
    if count == 1:
        yield from solver.solve(blanks)
        return
    # A model is quicker with many formulas at once. Without one, each is given when it is done.
    for batch in batches(blanks) if solver.model else ([blank] for blank in blanks):
        searches = {
            index: _Search(blank, blank.formula)
            for index, blank in enumerate(batch)
            if isinstance(blank.formula, Formula) and blank.status != Status.ERROR
        }
        for _ in range(_ROUNDS_PER_ANSWER * count):
            going = [search for search in searches.values() if search.is_open]
            records = solver.solve([search.question for search in going])
            for search, record in zip(going, records, strict=True):
                search.take(record, solver, count)
        for index, blank in enumerate(batch):
            yield from searches[index].records() if index in searches else [blank]
