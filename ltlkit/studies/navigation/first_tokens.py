"""This module gets many replies to each of some prompts, by choosing their first tokens.

Top-k and in-context navigation are those of arXiv 2410.02284. The prompts advance together, since a
large model answers a batch far more cheaply than its members one by one.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import torch

from ltlkit.studies.navigation.huggingface import BATCH_SIZE, LanguageModel, ReplyLimit
from solvers.support.progress import ProgressCallback

_Item = TypeVar("_Item")
_PROMPTS_AT_ONCE = 32

Replies = list[list[str]]  # For each prompt, a list of replies with the best first.
# It gets a prompt's index and the replies so far, and writes the prompt for the next round.
Reprompt = Callable[[int, list[str]], str]


class Explorer:
    """It keeps each greedy reply, so that strategies that choose the same token share the work."""

    def __init__(self, model: LanguageModel, prompts: Sequence[str], limit: ReplyLimit) -> None:
        self._model, self._prompts, self._limit = model, prompts, limit
        self._probabilities = model.first_token_probabilities(prompts)
        self._replies: dict[tuple[str, int], str] = {}

    def ranked(self, k: int) -> list[list[int]]:
        """Return each prompt's k likeliest first tokens."""
        return _likeliest(self._probabilities, k)

    def complete(self, tokens: Sequence[Sequence[int]]) -> Replies:
        """Finish a reply greedily from each of the first tokens that are given for a prompt."""
        starts = [
            [(x, token) for token in own] for x, own in zip(self._prompts, tokens, strict=True)
        ]
        new = list(dict.fromkeys(x for own in starts for x in own if x not in self._replies))
        self._replies.update(zip(new, self._model.complete(new, self._limit), strict=True))
        return [[self._replies[start] for start in own] for own in starts]

    def top(self, k: int) -> Replies:
        """Finish a reply from each of the k likeliest first tokens."""
        return self.complete(self.ranked(k))

    def sampled(self, k: int, rng: torch.Generator) -> Replies:
        """Sample k whole replies independently, at temperature 1."""
        tokens = self._probabilities.multinomial(k, replacement=True, generator=rng).tolist()
        starts = [(x, token) for x, own in zip(self._prompts, tokens, strict=True) for token in own]
        replies = self._model.complete(starts, self._limit, rng)
        return [replies[at : at + k] for at in range(0, len(replies), k)]

    def in_rounds(self, k: int, per_round: int, reprompt: Reprompt) -> Replies:
        """In each round, take new first tokens from another prompt. Finish from the original."""
        k = min(k, self._probabilities.shape[1])
        tried = self.ranked(min(k, per_round))
        while (room := min(per_round, k - len(tried[0]))) > 0:
            prompts = [reprompt(index, own) for index, own in enumerate(self.complete(tried))]
            rankings = _likeliest(self._model.first_token_probabilities(prompts), k)
            for own, ranking in zip(tried, rankings, strict=True):
                own += list(islice((token for token in ranking if token not in own), room))
        return self.complete(tried)


def greedy_replies(model: LanguageModel, prompts: Sequence[str], limit: ReplyLimit) -> list[str]:
    """Return the model's one greedy reply to each prompt."""
    parts = (prompts[at : at + BATCH_SIZE] for at in range(0, len(prompts), BATCH_SIZE))
    return [own[0] for part in parts for own in Explorer(model, part, limit).top(1)]


def in_batches(
    model: LanguageModel, items: Sequence[_Item], progress: ProgressCallback
) -> Iterator[Sequence[_Item]]:
    """Yield the items in batches, and free the model's cache after each."""
    for at in range(0, len(items), _PROMPTS_AT_ONCE):
        progress(at, len(items))
        yield items[at : at + _PROMPTS_AT_ONCE]
        model.forget()


def _likeliest(probabilities: torch.Tensor, k: int) -> list[list[int]]:
    return probabilities.argsort(dim=1, descending=True, stable=True)[:, :k].tolist()
