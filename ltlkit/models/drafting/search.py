"""Answering: the network proposes drafts and judges them, and the one that it likes best wins.

Nothing here evaluates a formula. Each formula's search is a generator, which yields the draft that
it wants read next, so that the searches of many formulas can share batches.
"""

import math
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np

from ltlkit.models.drafting.network import DraftingNetwork
from ltlkit.models.drafting.random_parts import wide_parts
from ltlkit.models.drafting.reading import Draft, Opinion, opinions
from ltlkit.models.drafting.sheets import FALSE, OPEN, TRUE, Sheet
from ltlkit.models.drafting.skeleton import Skeleton
from ltlkit.models.lassos import Lasso
from solvers.compiled.rows import Array
from solvers.logic.lassos import rolled_up

_SURE = 0.9  # the confidence from which a draft may be the answer without further search
_PER_LITERAL = 0.995  # Of two sure drafts, the better has more confidence times this per literal.
_PATIENCE = 4  # drafts in a row that bring no gain after a sure one, before the search stops
_FIRST_RUN = 5  # drafts on a lasso in its first round, and so many more in each later one
# Sampling must mend a large draft without breaking it elsewhere. So it starts almost without heat,
# and once it has more, the values that are so many nats behind the likeliest fall further behind.
_HEATS, _COOL_DRAFTS, _LATER_HEAT = 0.25 * 1.15 ** np.arange(20), 6, 3.5
_UNLIKELY, _SHARPENING = 1.5, 4
# The steps of a lasso are alike, so a value that is needed at one of them is unlikely at each. The
# rarer of true and false gains so many nats, or else it would never be chosen.
_LEAN = 1.0
_TOKENS_PER_DRAFT = 2048  # A larger draft counts as several, which bounds the work.
_LARGEST_SHEET = 1 << 26  # steps times names times nodes, which bounds the memory

# The lassos after the constant one, as steps and start of the loop. Any of up to 12 steps fits one.
_USUAL = [(2, 1), (2, 0), (4, 3), (4, 2), (4, 1), (7, 6), (6, 2)]
_USUAL += [*((steps, 1) for steps in range(6, 11)), (12, 11)]
_RARE = [(11, 1), (12, 1), (13, 1), *((12, start) for start in range(10, 1, -1))]
_RARE += [(24, 23), (24, 12)]
_RARE_FROM_ROUND = 3


class Judged(NamedTuple):
    """A draft with the network's confidence in it."""

    draft: Draft
    confidence: float
    literals: int  # that it takes to write it

    @property
    def is_sure(self) -> bool:
        return self.confidence >= _SURE

    @property
    def merit(self) -> tuple[bool, float]:
        discount = self.literals * math.log(_PER_LITERAL) if self.is_sure else 0
        return self.is_sure, math.log(self.confidence + 1e-30) + discount


class Limits(NamedTuple):
    """These hold for each formula."""

    drafts: int
    wanted: int = 1  # answers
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
    waiting = dict(enumerate(map(next, searches)))
    seconds, counts = [0.0] * len(skeletons), [0.0] * len(skeletons)
    while waiting:
        asked, drafts, started = list(waiting), list(waiting.values()), time.monotonic()
        waiting = {}
        for index, opinion in opinions(network, drafts):
            with suppress(StopIteration):
                waiting[asked[index]] = searches[asked[index]].send(opinion)
        cost = (time.monotonic() - started) / sum(draft.sheet.size for draft in drafts)
        for formula, (sheet, _) in zip(asked, drafts, strict=True):
            seconds[formula] += cost * sheet.size
            counts[formula] += max(1, sheet.size / _TOKENS_PER_DRAFT)
            if seconds[formula] >= limits.seconds or counts[formula] >= limits.drafts:
                waiting.pop(formula, None)
    return found


class _Chain:
    """The drafts on one lasso. Each is sampled from the proposal for the last, and none recurs."""

    def __init__(self, sheet: Sheet) -> None:
        self.draft: Draft | None = Draft(sheet, sheet.empty_draft())
        self._sheet, self._seen, self._rng = sheet, set[bytes](), np.random.default_rng(0)

    def advance(self, proposal: Array, is_sure: bool) -> None:
        """Try one heat after another until a new draft comes. If none does, the chain ends."""
        assert self.draft
        self._seen.add(self.draft.values.tobytes())
        if self._sheet.lasso.steps > 1:
            is_mostly_true = 2 * (proposal[:, TRUE] > proposal[:, FALSE]).sum() > len(proposal)
            is_rarer = np.arange(3) == (FALSE if is_mostly_true else TRUE)
            proposal = proposal + (0.0 if is_sure else _LEAN) * is_rarer
        elif len(self._seen) > _COOL_DRAFTS:
            behind = proposal.max(1, keepdims=True) - proposal
            proposal = -behind * np.where(behind > _UNLIKELY, _SHARPENING, 1) / _LATER_HEAT
        tries = (sampled_draft(self._sheet, proposal, heat, self._rng) for heat in _HEATS)
        new = (Draft(self._sheet, x) for x in tries if x.tobytes() not in self._seen)
        self.draft = next(new, None)


def _search(skeleton: Skeleton, found: list[Judged], wanted: int) -> _Search:
    """Give each lasso a run of drafts, in ever longer rounds, and add every draft to `found`."""
    parts, chains = wide_parts(skeleton.names), dict[Lasso, _Chain]()
    for number in count(1):
        for lasso, length in _runs(skeleton, number):
            if lasso not in chains:
                chains[lasso] = _Chain(Sheet(skeleton, lasso, parts))
            for _ in range(length):
                if not (chain := chains[lasso]).draft:
                    break
                proposal = yield from _judge(chain.draft, found)
                if found[-1].is_sure:
                    yield from _improve(chain, proposal, found, wanted)
                    return
                chain.advance(proposal, is_sure=False)
        if number >= _RARE_FROM_ROUND and not any(chain.draft for chain in chains.values()):
            return


def _improve(chain: _Chain, proposal: Array, found: list[Judged], wanted: int) -> _Search:
    """Go on from a sure draft, for a shorter one, or for others if more are `wanted`."""
    best, waited = found[-1].merit, 0
    while waited < _PATIENCE * wanted:
        chain.advance(proposal, is_sure=True)
        if not chain.draft:
            return
        proposal = yield from _judge(chain.draft, found)
        best, waited = max(best, found[-1].merit), 0 if found[-1].merit > best else waited + 1


def _judge(draft: Draft, found: list[Judged]) -> Generator[Draft, Opinion, Array]:
    opinion = yield draft
    found.append(Judged(draft, opinion.confidence, _literals(draft)))
    return opinion.proposal


def _runs(skeleton: Skeleton, number: int) -> list[tuple[Lasso, int]]:
    """List the lassos of the round with this number, each with its number of drafts."""
    turns = [(each, number) for each in _USUAL]
    turns += [(each, number + 1 - _RARE_FROM_ROUND) for each in _RARE if number >= _RARE_FROM_ROUND]
    step = len(skeleton) * max(1, len(skeleton.names))
    turns = [turn for turn in turns if skeleton.is_temporal and turn[0][0] * step <= _LARGEST_SHEET]
    return [(Lasso(*each), turn * _FIRST_RUN) for each, turn in [((1, 0), number), *turns]]


def sampled_draft(sheet: Sheet, logits: Array, heat: float, rng: np.random.Generator) -> Array:
    """Draw a draft from the logits (slots, 3) of a proposal. Without heat, take the likeliest."""
    values: Array = (logits + heat * rng.gumbel(size=logits.shape)).argmax(1)
    return values.reshape(-1, sheet.lasso.steps)


def _literals(draft: Draft) -> int:
    steps, _ = rolled_up(draft.values.T.tolist(), draft.sheet.lasso.loop_start)
    return sum(len(step) - step.count(OPEN) for step in steps)
