"""One call of `navigate`: every way on every question, and their scores."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from ltlkit.metrics import intervals
from ltlkit.metrics.map_at_k import map_at
from ltlkit.navigation.clusters import cluster
from ltlkit.navigation.huggingface import Pretrained
from ltlkit.navigation.questions import Question
from ltlkit.navigation.strategies import Explorer

FORMAT_VERSION = 1


def study(
    model: Pretrained,
    questions: Sequence[Question],
    k: int,
    clusters: int | None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """The report of `navigate --json`."""
    assigned = cluster(model.rows, clusters)
    probed: dict[str, list[bool]] = {"inside": [], "outside": []}
    results: list[dict[str, Any]] = []
    for question in questions:
        progress(len(results), len(questions))
        explorer = Explorer(model, assigned, question)
        for place, hits in explorer.probe().items():
            probed[place] += hits
        ways = {name: _scored(question, way(k), k) for name, way in explorer.ways.items()}
        results.append({"question": question.subject, "ways": ways})

    def summary(name: str) -> dict[str, Any]:
        own, plain = ([result["ways"][way] for result in results] for way in (name, "top-k"))
        gains = [one["map"] - other["map"] for one, other in zip(own, plain, strict=True)]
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


def _scored(question: Question, answers: list[str], k: int) -> dict[str, Any]:
    """A right answer counts once."""
    meanings = list(map(question.meaning, answers))
    hits = [x is not None and x not in meanings[:rank] for rank, x in enumerate(meanings)]
    return {"answers": answers, "hits": hits, "map": map_at(hits, k), "distinct": sum(hits)}
