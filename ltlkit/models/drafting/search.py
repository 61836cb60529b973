"""Answering: the network proposes drafts and judges them, and the one that it likes best wins.

Nothing here evaluates a formula. Each formula's search is a generator, which yields the draft that
it wants read next, so that the searches of many formulas can share batches.
"""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from ltlkit.models.drafting.network import DraftingNetwork
from ltlkit.models.drafting.random_parts import wide_parts
from ltlkit.models.drafting.reading import Draft, Opinion, opinions
from ltlkit.models.drafting.sheets import OPEN, Lasso, Sheet
from ltlkit.models.drafting.skeleton import Skeleton
from ltlkit.models.lassos import rolled_up
from solvers.compiled.rows import Array

_SURE = 0.9  # the confidence from which a draft may be the answer without further search
_PER_LITERAL = 0.96  # Of two sure drafts, the better has more confidence times this per literal.
_PATIENCE = 2  # drafts in a row that bring no gain after a sure one, before the search stops
_FULL_HEAT_AT = 6  # The first proposal is the likeliest, and later ones are sampled more freely.
_FIRST_RUN = 5  # drafts on a lasso in the first round
_LARGEST_SHEET = 1 << 26  # steps times names times nodes, which bounds the memory

# The lassos after the constant one, as steps and start of the loop. Any of up to 12 steps fits one.
_LASSOS = [
    *[(2, 1), (2, 0), (4, 3), (4, 2), (4, 1), (7, 6), (6, 2)],
    *((loop + 1, 1) for loop in range(5, 13)),
    *((12, loop_start) for loop_start in range(11, 1, -1)),
    *[(24, 12), (24, 23)],
]


class Judged(NamedTuple):
    """A draft with the network's confidence in it."""

    draft: Draft
    confidence: float
    literals: int  # that it takes to write it

    @property
    def merit(self) -> tuple[bool, float]:
        is_sure = self.confidence >= _SURE
        discount = self.literals * math.log(_PER_LITERAL) if is_sure else 0
        return is_sure, math.log(self.confidence + 1e-30) + discount


class Limits(NamedTuple):
    """These hold for each formula."""

    drafts: int
    wanted: int = 1  # different drafts that the network is sure of
    seconds: float = math.inf


_Search = Generator[Draft, Opinion, None]


def search(
    network: DraftingNetwork, skeletons: Sequence[Skeleton], limits: Limits
) -> list[list[Judged]]:
    """Give each formula's drafts, in the order in which the network read them.

    A formula is charged for its tokens' share of the time, and stops when it has had its seconds.
    """
    found: list[list[Judged]] = [[] for _ in skeletons]
    searches = [_search(*each, limits.wanted) for each in zip(skeletons, found, strict=True)]
    waiting, spent = dict(enumerate(map(next, searches))), [0.0] * len(skeletons)
    while waiting:
        asked, drafts, started = list(waiting), list(waiting.values()), time.monotonic()
        waiting = {}
        for index, opinion in opinions(network, drafts):
            if draft := _next_draft(searches[asked[index]], opinion):
                waiting[asked[index]] = draft
        cost = (time.monotonic() - started) / sum(draft.sheet.size for draft in drafts)
        for formula, draft in zip(asked, drafts, strict=True):
            spent[formula] += cost * draft.sheet.size
            if spent[formula] >= limits.seconds or len(found[formula]) >= limits.drafts:
                waiting.pop(formula, None)
    return found


def _next_draft(search: _Search, opinion: Opinion) -> Draft | None:
    try:
        return search.send(opinion)
    except StopIteration:
        return None


def _search(skeleton: Skeleton, found: list[Judged], wanted: int) -> _Search:
    """Try one lasso after another, each with a run of drafts, and add every draft to `found`."""
    parts, rng = wide_parts(skeleton.names), np.random.default_rng(0)
    best, waited = (False, -math.inf), 0
    for lasso, length in _runs(skeleton):
        sheet = Sheet(skeleton, lasso, parts)
        values = sheet.empty_draft()
        for number in count():
            opinion = yield (draft := Draft(sheet, values))
            found.append(judged := Judged(draft, opinion.confidence, _literals(draft)))
            waited = 0 if judged.merit > best else waited + 1
            best = max(best, judged.merit)
            if best[0] and (waited >= _PATIENCE * wanted or not judged.literals):
                return
            if not best[0] and number + 1 >= length:
                break
            heat = min(1, (waited if best[0] else number) / _FULL_HEAT_AT)
            values = sampled_draft(sheet, opinion.proposal, heat, rng)
            if best[0] and wanted == 1 and (values == draft.values).all():
                return


def _runs(skeleton: Skeleton) -> Iterator[tuple[Lasso, int]]:
    """Yield for ever the lassos to try, each with its number of drafts."""
    step = len(skeleton) * max(1, len(skeleton.names))
    fitting = [Lasso(*each) for each in _LASSOS if each[0] * step <= _LARGEST_SHEET]
    lassos = [Lasso(1, 0), *fitting * skeleton.is_temporal]
    for turn in count(1):
        for lasso in lassos:
            yield lasso, _FIRST_RUN * turn


def sampled_draft(sheet: Sheet, logits: Array, heat: float, rng: np.random.Generator) -> Array:
    """Draw a draft from the logits (slots, 3) of a proposal. Without heat, take the likeliest."""
    values: Array = (logits + heat * rng.gumbel(size=logits.shape)).argmax(1)
    return values.reshape(-1, sheet.lasso.steps)


def _literals(draft: Draft) -> int:
    steps, _ = rolled_up(draft.values.T.tolist(), draft.sheet.lasso.loop_start)
    return sum(len(step) - step.count(OPEN) for step in steps)
