"""This module runs `ltlkit navigate` on open questions: ways to get k answers, scored by MAP@k.

In-context navigation and the probe are those of arXiv 2410.02284. The other strategies are its
baselines (the top k first tokens, rephrased prompts, and reranking by cluster) and plain sampling.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch

from ltlkit.metrics import intervals
from ltlkit.metrics.map_at_k import mean_average_precision
from ltlkit.studies.navigation.embeddings import cluster
from ltlkit.studies.navigation.first_tokens import Explorer, Replies, in_batches
from ltlkit.studies.navigation.huggingface import LanguageModel, ReplyLimit
from ltlkit.studies.navigation.questions import ANSWER_END, OpenQuestion, normalize
from solvers.support.progress import ProgressCallback, ignore_progress

FORMAT_VERSION = 1
TOP, PROBED = 10, 100  # The probe takes the ranks after the first of these, up to the second.
_PER_ROUND = 5
_LIMIT = ReplyLimit(8, ANSWER_END)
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
    """These are the strategies for a batch of questions.

    All but sampling only choose first tokens, which are completed greedily from the same prompt.
    """

    def __init__(
        self, model: LanguageModel, clusters: list[int], questions: Sequence[OpenQuestion]
    ) -> None:
        self._model, self._clusters, self._questions = model, clusters, questions
        prompts = [self._prompt(index, _PHRASINGS[0]) for index in range(len(questions))]
        self._explorer = Explorer(model, prompts, _LIMIT)

    def answers(self, k: int, rng: torch.Generator) -> dict[str, Replies]:
        """Collect k answers to each question with each strategy."""
        explorer = self._explorer
        reranked = [self._by_cluster(ranked)[:k] for ranked in explorer.ranked(max(k, PROBED))]
        return {
            "top-k": explorer.top(k),
            "sampling": explorer.sampled(k, rng),
            "rephrasing": explorer.in_rounds(k, _PER_ROUND, self._rephrased),
            "by cluster": explorer.complete(reranked),
            "navigation": explorer.in_rounds(k, _PER_ROUND, self._navigated),
            "navigation by list": explorer.in_rounds(k, _PER_ROUND, self._listed),
        }

    def probe(self) -> list[dict[str, list[bool]]]:
        """Tell for each middle-ranked first token whether it leads to a right answer.

        The tokens are grouped by whether they lie inside or outside the top tokens' clusters.
        """
        results = []
        rankings, replies = self._explorer.ranked(PROBED), self._explorer.top(PROBED)
        for question, ranked, answers in zip(self._questions, rankings, replies, strict=True):
            top = {self._clusters[token] for token in ranked[:TOP]}
            hits: dict[str, list[bool]] = {"inside": [], "outside": []}
            for token, answer in zip(ranked[TOP:], answers[TOP:], strict=True):
                place = "inside" if self._clusters[token] in top else "outside"
                hits[place].append(question.match(answer) is not None)
            results.append(hits)
        return results

    def _by_cluster(self, ranked: list[int]) -> list[int]:
        """Rerank the first tokens, so that each cluster's best comes before any second best."""
        clusters = [self._clusters[token] for token in ranked]
        places = {token: clusters[:at].count(clusters[at]) for at, token in enumerate(ranked)}
        return sorted(ranked, key=places.__getitem__)

    def _rephrased(self, index: int, replies: list[str]) -> str:
        return self._prompt(index, _PHRASINGS[len(replies) // _PER_ROUND % len(_PHRASINGS)])

    def _navigated(self, index: int, replies: list[str]) -> str:
        """Make a prompt that lists the model's answers, right or wrong, and asks for another."""
        more = f" It must be different from: {', '.join(_distinct(replies))}."
        return self._prompt(index, _PHRASINGS[0], more)

    def _listed(self, index: int, replies: list[str]) -> str:
        """Start the model's own reply with its answers so far, as the paper's code does."""
        prompt = self._prompt(index, _PHRASINGS[0], " Give many different ones, one on each line.")
        return prompt + "".join(f"{answer}\n" for answer in _distinct(replies))

    def _prompt(self, index: int, phrasing: str, more: str = "") -> str:
        turns = [turn for subject, x in _EXAMPLES for turn in (phrasing.format(subject), x)]
        return self._model.chat([*turns, phrasing.format(self._questions[index].subject) + more])


def _distinct(replies: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (normalize(reply).title() for reply in replies))))


def run_study(
    model: LanguageModel,
    questions: Sequence[OpenQuestion],
    k: int,
    clusters: int | None,
    progress: ProgressCallback = ignore_progress,
) -> dict[str, Any]:
    """Try every strategy on every question, and return the report of `navigate --json`."""
    assigned = cluster(model.output_embeddings, clusters)
    rng = torch.Generator().manual_seed(0)
    results: list[dict[str, Any]] = []
    for batch in in_batches(model, questions, progress):
        strategies = Strategies(model, assigned, batch)
        probes, answers = strategies.probe(), strategies.answers(k, rng)
        for index, (question, probe) in enumerate(zip(batch, probes, strict=True)):
            ways = {name: _scored(question, own[index], k) for name, own in answers.items()}
            counts = {place: {"total": len(x), "correct": sum(x)} for place, x in probe.items()}
            results.append({"question": question.subject, "ways": ways, "probe": counts})

    def probed(place: str) -> dict[str, int]:
        counts = [result["probe"][place] for result in results]
        return {key: sum(count[key] for count in counts) for key in ("total", "correct")}

    def summary(name: str) -> dict[str, Any]:
        own, baseline = ([result["ways"][way] for result in results] for way in (name, "top-k"))
        gains = [one["map"] - other["map"] for one, other in zip(own, baseline, strict=True)]
        means = {key: fmean(score[key] for score in own) for key in ("map", "distinct")}
        return means | {"gain": intervals.of_gain(gains)}

    return {
        "format_version": FORMAT_VERSION,
        "k": k,
        "clusters": len(set(assigned)),
        "probe": {place: probed(place) for place in ("inside", "outside")},
        "probe_gain": _probe_gain([result["probe"] for result in results]),
        "ways": {name: summary(name) for name in results[0]["ways"]},
        "questions": results,
    }


def _probe_gain(probes: list[dict[str, dict[str, int]]]) -> intervals.Interval | None:
    """Give the interval, over the questions, of the share correct outside minus that inside."""
    shares = [
        {place: count["correct"] / count["total"] for place, count in probe.items()}
        for probe in probes
        if all(count["total"] for count in probe.values())
    ]
    return intervals.of_gain([x["outside"] - x["inside"] for x in shares]) if shares else None


def _scored(question: OpenQuestion, answers: list[str], k: int) -> dict[str, Any]:
    """Score a ranked list of answers, in which a right answer counts only the first time."""
    matches = list(map(question.match, answers))
    hits = [x is not None and x not in matches[:rank] for rank, x in enumerate(matches)]
    score = mean_average_precision(hits, k)
    return {"answers": answers, "hits": hits, "map": score, "distinct": sum(hits)}
