"""This module runs `ltlkit navigate` on formulas: ways to get varied answers, and to vote on them.

In-context navigation (arXiv 2410.02284) is compared with sampling, whose majority vote is known as
self-consistency (arXiv 2203.11171). The checker only scores. It steers no prompt and no vote.
"""

import random
import re
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch

from ltlkit.metrics import intervals
from ltlkit.records.record import answer_text, encode_answer
from ltlkit.studies.navigation.first_tokens import Explorer, Replies, greedy_replies, in_batches
from ltlkit.studies.navigation.formula_prompts import FormulaPrompt, score_replies
from ltlkit.studies.navigation.huggingface import LanguageModel, ReplyLimit
from solvers.logic.answers import Assignment, Trace
from solvers.logic.formula import conjunction
from solvers.portfolio import Portfolio
from solvers.support.progress import ProgressCallback, ignore_progress

FORMAT_VERSION = 1
BASELINE = "sampling"
_LABEL = "Answer:"
_LINE_END, _REASONING_END = re.compile("\n"), re.compile(_LABEL)


class FormulaStrategies:
    """These are the strategies for a batch of formulas.

    Without `reasoning`, a reply starts at `Answer:`. With it, a reply starts with up to so many
    tokens of reasoning, and its answer is then decoded greedily.
    """

    def __init__(
        self, model: LanguageModel, prompts: Sequence[str], answer_tokens: int, reasoning: int
    ) -> None:
        self._model, self._texts, self._reasons = model, prompts, reasoning > 0
        self._answer_limit = ReplyLimit(answer_tokens, _LINE_END)
        self._limit = ReplyLimit(reasoning, _REASONING_END) if reasoning else self._answer_limit
        self._prompts = [self._prompt(index, []) for index in range(len(prompts))]

    def replies(self, k: int, rng: torch.Generator) -> dict[str, Replies]:
        """Collect k whole replies to each formula with each strategy, or one with `greedy`."""
        explorer = Explorer(self._model, self._prompts, self._limit)
        top = explorer.top(k)
        started = {
            BASELINE: explorer.sampled(k, rng),
            "top-k": top,
            "navigation": explorer.in_rounds(k, 1, self._prompt),
        }
        ways = {name: self._concluded(self._prompts, own) for name, own in started.items()}
        greedy = [own[:1] for own in ways["top-k"]]
        again, earlier = [list(own) for own in greedy], [own[:1] for own in top]
        for _ in range(k - 1):
            prompts = [self._prompt(index, own) for index, own in enumerate(earlier)]
            new = [[reply] for reply in greedy_replies(self._model, prompts, self._limit)]
            for index, whole in enumerate(self._concluded(prompts, new)):
                earlier[index] += new[index]
                again[index] += whole
        return ways | {"asking again": again, "greedy": greedy}

    def _prompt(self, index: int, earlier: list[str]) -> str:
        """Make a prompt that lists any earlier replies of the model, right or wrong."""
        text = self._texts[index] + "\nFirst reason briefly." * self._reasons
        if listed := dict.fromkeys(" ".join(x.removesuffix(_LABEL).split()) for x in earlier):
            kind = "reasoning" if self._reasons else "answer"
            text += "\n".join([f"\nYour {kind} must be different from each of these:", *listed])
        return self._model.chat([text]) + _LABEL * (not self._reasons)

    def _concluded(self, prompts: Sequence[str], replies: Replies) -> Replies:
        """Make each reply whole, so that it ends with `Answer:` and an answer."""
        if not self._reasons:
            return [[_LABEL + reply for reply in own] for own in replies]
        starts = [[f"{x.partition(_LABEL)[0].rstrip()}\n{_LABEL}" for x in own] for own in replies]
        asked = [
            prompt + start for prompt, own in zip(prompts, starts, strict=True) for start in own
        ]
        answers = iter(greedy_replies(self._model, asked, self._answer_limit))
        return [[start + next(answers) for start in own] for own in starts]


def run_formula_study(
    model: LanguageModel,
    prompts: Sequence[FormulaPrompt],
    k: int,
    answer_tokens: int,
    reasoning: int,
    progress: ProgressCallback = ignore_progress,
) -> dict[str, Any]:
    """Try every strategy on every formula, and return the report of `navigate --json`."""
    rng, coins = torch.Generator().manual_seed(0), random.Random(0)
    results: list[dict[str, Any]] = []
    with Portfolio() as portfolio:
        for batch in in_batches(model, prompts, progress):
            texts = [prompt.text for prompt in batch]
            replies = FormulaStrategies(model, texts, answer_tokens, reasoning).replies(k, rng)
            for index, prompt in enumerate(batch):
                given = {name: own[index] for name, own in replies.items()}
                given["random answers"] = [_guess(prompt, coins) for _ in range(k)]
                given["everything true"] = [_guess(prompt, None)]
                ways = {
                    name: {"replies": own}
                    | score_replies([prompt.judged(reply, portfolio) for reply in own], k)
                    for name, own in given.items()
                }
                results.append({"formula": prompt.fields["formula"], "ways": ways})
    return {
        "format_version": FORMAT_VERSION,
        "k": k,
        "reasoning": reasoning,
        "ways": {name: _summary(results, name) for name in results[0]["ways"]},
        "formulas": results,
    }


def _guess(prompt: FormulaPrompt, coins: random.Random | None) -> str:
    """Write a full assignment or a constant trace, with random values or else with all true."""
    literals = tuple((name, not coins or coins.random() < 0.5) for name in prompt.formula.names)
    answer = Trace((), (conjunction(literals),)) if prompt.is_temporal else Assignment(literals)
    return answer_text(encode_answer(answer)) or "{}"


def _summary(results: list[dict[str, Any]], name: str) -> dict[str, Any]:
    """Average a strategy's scores, and give the interval of each one's gain over sampling."""
    own, baseline = ([result["ways"][way] for result in results] for way in (name, BASELINE))
    scores = ("map", "distinct", "any", "vote")
    pairs = list(zip(own, baseline, strict=True))
    return {
        **{key: fmean(each[key] for each in own) for key in (*scores, "different", "malformed")},
        "vote_interval": intervals.of_share(sum(each["vote"] for each in own), len(own)),
        "gains": {key: intervals.of_gain([x[key] - y[key] for x, y in pairs]) for key in scores},
    }
