"""Keeping the drafts of a search, and then comparing the model's beliefs with the truth."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ltlkit.config.metadata import Decoding
from ltlkit.models.drafting.adapter import with_visible_drafts
from ltlkit.models.drafting.compiled.targets import targets_for
from ltlkit.models.drafting.reading import opinions
from ltlkit.models.drafting.search import Judged
from ltlkit.models.drafting.sheets import FALSE, OPEN, TRUE
from ltlkit.models.drafting.skeleton import ASSOCIATIVE, Skeleton
from ltlkit.models.lassos import Lasso
from ltlkit.models.proposer import Candidates, Proposer
from ltlkit.records.record import Record
from ltlkit.solving.solver import WRONG_ANSWER
from solvers.compiled.rows import Array
from solvers.logic.formula import Formula
from solvers.logic.operators import Op
from solvers.logic.subformulas import Subformulas
from solvers.support.errors import LtlkitError

_NEGATION = np.array([OPEN, FALSE, TRUE])


class Part(NamedTuple):
    """A subformula as it stands in its parent, with any `!` and `X` in front of it."""

    formula: Formula
    depth: int
    node: int  # in the skeleton
    is_flipped: bool  # whether the negations further up make the node's value the opposite


class ReviewedDraft(NamedTuple):
    """Each array has a column for each step, and holds `OPEN`, `TRUE` or `FALSE`."""

    number: int  # in the search, counting from one
    lasso: Lasso
    values: Array  # a row for each name
    confidence: float
    is_correct: bool | None  # None if the checker could not tell
    believed: Array  # a row for each part
    actual: Array


class Review(NamedTuple):
    """Some of the drafts behind the answer in `record`, with some of the subformulas."""

    record: Record
    names: tuple[str, ...]
    parts: list[Part]
    drafts: list[ReviewedDraft]
    answer: int  # the number of the draft that became the answer
    all_parts: int
    all_drafts: int


class DraftRecorder:
    """It answers in a model's place. A second search could differ, since time may cut one short."""

    def __init__(self, model: Proposer | None, name: str) -> None:
        self._model = with_visible_drafts(model, name)
        self.task, self.metadata = self._model.task, self._model.metadata
        self._found: list[Judged] = []

    def proposals(self, formulas: Sequence[Formula], decoding: Decoding) -> Iterator[Candidates]:
        for formula, found in zip(formulas, self._model.drafts(formulas, decoding), strict=True):
            if isinstance(found, LtlkitError):
                yield found
            else:
                self._formula, self._found = formula, found
                self._best = max(range(len(found)), key=lambda index: found[index].merit)
                yield [self._model.text_of(found[self._best].draft, decoding.complete)]

    def review(
        self, record: Record, checked: Callable[[str], Record], most_drafts: int, most_parts: int
    ) -> Review | None:
        """Review the answer, the drafts around it and a few first ones, if there was a search."""
        model, found = self._model, self._found
        if not found:
            return None
        best, skeleton = self._best, found[0].draft.sheet.skeleton
        by_interest = sorted(
            range(len(found)), key=lambda i: (i != best, min(3 * i, abs(best - i)))
        )
        shown = sorted(by_interest[:most_drafts])
        as_read = model.as_read(self._formula) or self._formula
        parts, all_parts = outermost_parts(as_read, skeleton, most_parts)
        drafts = []
        read = dict(opinions(model.network, [found[index].draft for index in shown]))
        for place, index in enumerate(shown):
            sheet, values = draft = found[index].draft
            uniform = np.full((values.size, 3), 1 / 3, np.float32)
            truth = targets_for(sheet, values, values, uniform, 0)[0, : sheet.first_slot]
            believed, actual = (
                _plain(each.reshape(len(skeleton), -1), parts, skeleton, sheet.lasso)
                for each in (read[place].beliefs.argmax(2), truth)
            )
            verdict = record if index == best else checked(model.text_of(draft))
            is_correct = verdict.verified or (False if verdict.message == WRONG_ANSWER else None)
            confidence = found[index].confidence
            facts = index + 1, sheet.lasso, values, confidence, is_correct
            drafts.append(ReviewedDraft(*facts, believed, actual))
        return Review(record, skeleton.names, parts, drafts, best + 1, all_parts, len(found))


def outermost_parts(formula: Formula, skeleton: Skeleton, most: int) -> tuple[list[Part], int]:
    """Give the `most` outermost subformulas in prefix order, and count all of them.

    A skeleton regroups a chain such as `a & b & c`. So the links within a chain are skipped, in
    both trees, and what remains of the two is in the same order.
    """
    nodes, table = skeleton.nodes, Subformulas(formula)
    links = {
        child
        for parent in np.flatnonzero(np.isin(nodes.operators, ASSOCIATIVE))
        for child in (nodes.left[parent], nodes.right[parent])
        if nodes.operators[child] == nodes.operators[parent]
        and nodes.negated[child] == nodes.negated[parent]
        and not nodes.delay[child]
    }
    unmatched = (node for node in range(len(skeleton)) if node not in links)
    found = []
    waiting: list[tuple[int, int, Op | str | None]] = [(table.root, 0, None)]
    while waiting:
        index, depth, above = waiting.pop()
        (head, operands), is_negated, is_delayed = table.rows[index], False, False
        while head in (Op.NOT, Op.NEXT):
            is_negated, is_delayed = is_negated ^ (head is Op.NOT), is_delayed or head is Op.NEXT
            head, operands = table.rows[operands[0]]
        if head != above or head not in ASSOCIATIVE or is_negated or is_delayed:
            node = next(unmatched)
            found.append((depth, node, index, bool(nodes.negated[node]) != is_negated))
            depth += 1
        waiting += [(operand, depth, head) for operand in reversed(operands)]
    kept = [Part(table.formula(i), depth, n, flip) for depth, n, i, flip in sorted(found)[:most]]
    return sorted(kept, key=lambda part: part.node), len(found)


def _plain(values: Array, parts: Sequence[Part], skeleton: Skeleton, lasso: Lasso) -> Array:
    """Turn the values (nodes, steps) of a skeleton into those of the parts as they are written."""
    rows = []
    for part in parts:
        times = np.arange(lasso.steps) + skeleton.nodes.delay[part.node]
        row = values[part.node, lasso.wrapped(times)]
        rows.append(_NEGATION[row] if part.is_flipped else row)
    return np.array(rows)
