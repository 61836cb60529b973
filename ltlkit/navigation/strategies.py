"""The ways to get k answers to one question, and the probe of the paper."""

from collections.abc import Callable, Sequence
from itertools import islice

import torch

from ltlkit.navigation.huggingface import Pretrained
from ltlkit.navigation.questions import Question, plain

TOP, PROBED = 10, 100  # the probe compares ranks after the first of these, up to the second
_PER_ROUND = 5
# A small model answers in a sentence unless it is shown a short answer.
_EXAMPLES = (("a tool for cutting", "Scissors"), ("a kind of weather", "Fog"))
_PHRASINGS = (
    "Name {}.",
    "Give an example of {}.",
    "What is {}?",
    "Tell me the name of {}.",
    "Think of {}. Which one is it?",
)


class Explorer:
    """Every way but sampling only chooses first tokens, and finishes them from the same prompt."""

    def __init__(self, model: Pretrained, clusters: Sequence[int], question: Question) -> None:
        self._model, self._clusters, self.question = model, clusters, question
        self._prompt = self._prompt_for(_PHRASINGS[0])
        self._chances = model.first_tokens(self._prompt)
        self._ranked = self._chances.argsort(descending=True, stable=True).tolist()
        self._finished: dict[int, str] = {}

    @property
    def ways(self) -> dict[str, Callable[[int], list[str]]]:
        return {
            "top-k": lambda k: self._finish(self._ranked[:k]),
            "sampling": self._sampled,
            "rephrasing": lambda k: self._in_rounds(k, self._rephrased),
            "by cluster": self._by_cluster,
            "navigation": lambda k: self._in_rounds(k, self._navigated),
        }

    def probe(self) -> dict[str, list[bool]]:
        """Whether each middle rank leads to a right answer, in the top's clusters or not."""
        top = {self._clusters[token] for token in self._ranked[:TOP]}
        results: dict[str, list[bool]] = {"inside": [], "outside": []}
        middle = self._ranked[TOP:PROBED]
        for token, answer in zip(middle, self._finish(middle), strict=True):
            place = "inside" if self._clusters[token] in top else "outside"
            results[place].append(self.question.meaning(answer) is not None)
        return results

    def _sampled(self, k: int) -> list[str]:
        chance = torch.Generator().manual_seed(0)
        firsts = self._chances.multinomial(k, replacement=True, generator=chance).tolist()
        return self._model.finish(self._prompt, firsts, chance)

    def _by_cluster(self, k: int) -> list[str]:
        """Among the first ranks, the best token of each cluster goes before any second best."""
        ranked = self._ranked[: max(k, PROBED)]
        clusters = [self._clusters[token] for token in ranked]
        places = {token: clusters[:at].count(clusters[at]) for at, token in enumerate(ranked)}
        return self._finish(sorted(ranked, key=places.__getitem__)[:k])

    def _in_rounds(self, k: int, prompt: Callable[[list[int]], str]) -> list[str]:
        tried: list[int] = self._ranked[:_PER_ROUND]
        while len(tried) < min(k, len(self._ranked)):
            ranked = self._model.first_tokens(prompt(tried)).argsort(descending=True).tolist()
            tried += list(islice((token for token in ranked if token not in tried), _PER_ROUND))
        return self._finish(tried[:k])

    def _rephrased(self, tried: list[int]) -> str:
        return self._prompt_for(_PHRASINGS[len(tried) // _PER_ROUND % len(_PHRASINGS)])

    def _navigated(self, tried: list[int]) -> str:
        """It lists the model's own answers, right or wrong."""
        given = dict.fromkeys(filter(None, (plain(text).title() for text in self._finish(tried))))
        return self._prompt_for(_PHRASINGS[0], f" It must be different from: {', '.join(given)}.")

    def _prompt_for(self, phrasing: str, more: str = "") -> str:
        turns = [turn for subject, x in _EXAMPLES for turn in (phrasing.format(subject), x)]
        return self._model.chat([*turns, phrasing.format(self.question.subject) + more])

    def _finish(self, tokens: Sequence[int]) -> list[str]:
        new = [token for token in tokens if token not in self._finished]
        self._finished.update(zip(new, self._model.finish(self._prompt, new), strict=True))
        return [self._finished[token] for token in tokens]
