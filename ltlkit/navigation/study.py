"""This module runs `ltlkit navigate`: five strategies to get k answers, scored by MAP@k.

In-context navigation and the probe are those of arXiv 2410.02284. The other strategies are its
baselines (the top k first tokens, rephrased prompts, and reranking by cluster) and plain sampling.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from statistics import fmean
from typing import Any

import torch

from ltlkit.metrics import intervals
from ltlkit.metrics.map_at_k import mean_average_precision
from ltlkit.navigation.embeddings import cluster
from ltlkit.navigation.huggingface import LanguageModel
from ltlkit.navigation.questions import OpenQuestion, normalize
from solvers.support.progress import ProgressCallback, ignore_progress

FORMAT_VERSION = 1
TOP, PROBED = 10, 100  # The probe takes the ranks after the first of these, up to the second.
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


class Strategies:
    """These are the strategies for one question.

    All but sampling only choose first tokens, which are completed greedily from the same prompt.
    """

    def __init__(self, model: LanguageModel, clusters: list[int], question: OpenQuestion) -> None:
        self._model, self._clusters, self.question = model, clusters, question
        self._prompt = self._prompt_for(_PHRASINGS[0])
        self._probabilities = model.first_token_probabilities(self._prompt)
        self._ranked = self._probabilities.argsort(descending=True, stable=True).tolist()
        self._completions: dict[int, str] = {}

    @property
    def by_name(self) -> dict[str, Callable[[int], list[str]]]:
        return {
            "top-k": lambda k: self._complete(self._ranked[:k]),
            "sampling": self._sampled,
            "rephrasing": lambda k: self._in_rounds(k, self._rephrased),
            "by cluster": self._by_cluster,
            "navigation": lambda k: self._in_rounds(k, self._navigated),
        }

    def probe(self) -> dict[str, list[bool]]:
        """Tell for each middle-ranked first token whether it leads to a right answer.

        The tokens are grouped by whether they lie inside or outside the top tokens' clusters.
        """
        top = {self._clusters[token] for token in self._ranked[:TOP]}
        results: dict[str, list[bool]] = {"inside": [], "outside": []}
        middle = self._ranked[TOP:PROBED]
        for token, answer in zip(middle, self._complete(middle), strict=True):
            place = "inside" if self._clusters[token] in top else "outside"
            results[place].append(self.question.match(answer) is not None)
        return results

    def _sampled(self, k: int) -> list[str]:
        rng = torch.Generator().manual_seed(0)
        first_ids = self._probabilities.multinomial(k, replacement=True, generator=rng).tolist()
        return self._model.complete(self._prompt, first_ids, rng)

    def _by_cluster(self, k: int) -> list[str]:
        """Rerank the first tokens, so that each cluster's best comes before any second best."""
        ranked = self._ranked[: max(k, PROBED)]
        clusters = [self._clusters[token] for token in ranked]
        places = {token: clusters[:at].count(clusters[at]) for at, token in enumerate(ranked)}
        return self._complete(sorted(ranked, key=places.__getitem__)[:k])

    def _in_rounds(self, k: int, prompt: Callable[[list[int]], str]) -> list[str]:
        """Take a few new first tokens in each round, from a prompt that depends on those tried."""
        tried: list[int] = self._ranked[:_PER_ROUND]
        while len(tried) < min(k, len(self._ranked)):
            probabilities = self._model.first_token_probabilities(prompt(tried))
            ranked = probabilities.argsort(descending=True).tolist()
            tried += list(islice((token for token in ranked if token not in tried), _PER_ROUND))
        return self._complete(tried[:k])

    def _rephrased(self, tried: list[int]) -> str:
        return self._prompt_for(_PHRASINGS[len(tried) // _PER_ROUND % len(_PHRASINGS)])

    def _navigated(self, tried: list[int]) -> str:
        """Make a prompt that lists the model's answers, right or wrong, and asks for another."""
        given = dict.fromkeys(filter(None, (normalize(x).title() for x in self._complete(tried))))
        return self._prompt_for(_PHRASINGS[0], f" It must be different from: {', '.join(given)}.")

    def _prompt_for(self, phrasing: str, more: str = "") -> str:
        turns = [turn for subject, x in _EXAMPLES for turn in (phrasing.format(subject), x)]
        return self._model.chat([*turns, phrasing.format(self.question.subject) + more])

    def _complete(self, tokens: Sequence[int]) -> list[str]:
        new = [token for token in tokens if token not in self._completions]
        self._completions.update(zip(new, self._model.complete(self._prompt, new), strict=True))
        return [self._completions[token] for token in tokens]


def run_study(
    model: LanguageModel,
    questions: Sequence[OpenQuestion],
    k: int,
    clusters: int | None,
    progress: ProgressCallback = ignore_progress,
) -> dict[str, Any]:
    """Try every strategy on every question, and return the report of `navigate --json`."""
    assigned = cluster(model.output_embeddings, clusters)
    probed: dict[str, list[bool]] = {"inside": [], "outside": []}
    results: list[dict[str, Any]] = []
    for question in questions:
        progress(len(results), len(questions))
        strategies = Strategies(model, assigned, question)
        for place, hits in strategies.probe().items():
            probed[place] += hits
        ways = {name: _scored(question, way(k), k) for name, way in strategies.by_name.items()}
        results.append({"question": question.subject, "ways": ways})

    def summary(name: str) -> dict[str, Any]:
        own, baseline = ([result["ways"][way] for result in results] for way in (name, "top-k"))
        gains = [one["map"] - other["map"] for one, other in zip(own, baseline, strict=True)]
        means = {key: fmean(score[key] for score in own) for key in ("map", "distinct")}
        return means | {"gain": intervals.of_gain(gains)}

    return {
        "format_version": FORMAT_VERSION,
        "k": k,
        "clusters": len(set(assigned)),
        "probe": {place: {"total": len(x), "correct": sum(x)} for place, x in probed.items()},
        "ways": {name: summary(name) for name in results[0]["ways"]},
        "questions": results,
    }


def _scored(question: OpenQuestion, answers: list[str], k: int) -> dict[str, Any]:
    """Score a ranked list of answers, in which a right answer counts only the first time."""
    matches = list(map(question.match, answers))
    hits = [x is not None and x not in matches[:rank] for rank, x in enumerate(matches)]
    score = mean_average_precision(hits, k)
    return {"answers": answers, "hits": hits, "map": score, "distinct": sum(hits)}
