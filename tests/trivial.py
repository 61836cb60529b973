"""What a learning test must beat: the best score of answers that take no learning."""

from pathlib import Path

from ltlkit.evaluation.samples import baseline_scores, open_test_set


def best_baseline(data):
    """Give the highest share of a dataset's test split that a trivial baseline gets right."""
    return max(baseline_scores(open_test_set(Path(data), None)).values())


def lead(score):
    """Give the share by which a score of `evaluate --json` is ahead of its best baseline."""
    return score["correct"] / score["total"] - max(score["baselines"].values())
