"""The trivial classifiers tell satisfiable from unsatisfiable formulas by a cheap cue.

Their scores show how much of a dataset's verdicts can be had without reasoning.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode_polish
from data_gen.datasets.baselines import Guess, has_constant_trace, symbol_count
from data_gen.datasets.folder import Sample
from data_gen.splits import ORDERED_RULE
from solvers.compiled.checking import check_traces
from solvers.compiled.results import CORRECT
from solvers.compiled.rows import NAME, Array, Rows
from solvers.logic.formula import Logic
from solvers.specs.deepltl import TIMED_OUT, UNSATISFIABLE
from solvers.syntax import polish

_MOST_FORMULAS = 50_000  # of a split
_FIRST_TOKENS = 3
_NEWTON_STEPS, _RIDGE = 10, 1.0


class Cues(NamedTuple):
    """These arrays have a row for each formula whose verdict is known."""

    is_unsat: Array
    token_counts: Array
    categories: dict[str, Array]  # by classifier: a number, which selects the predicted verdict

    @classmethod
    def of(cls, samples: Sequence[Sample], logic: Logic) -> "Cues":
        known = [sample for sample in samples if sample.answer != TIMED_OUT]
        count = min(_MOST_FORMULAS, len(known))
        known = [known[index * len(known) // count] for index in range(count)]
        formulas = encode_polish([sample.problem for sample in known])
        is_unsat = [sample.answer == UNSATISFIABLE for sample in known]

        kinds, sizes = np.minimum(formulas.values, NAME).astype(np.int64), formulas.lengths
        slots = np.repeat(np.arange(count), sizes) * (NAME + 1) + kinds
        counts = np.bincount(slots, minlength=count * (NAME + 1)).reshape(count, NAME + 1)
        places = formulas.bounds[:-1, None] + np.minimum(range(_FIRST_TOKENS), sizes[:, None] - 1)
        categories = {
            "majority": np.zeros(count, np.int64),
            "size": sizes,
            "first_tokens": kinds[places] @ (NAME + 1) ** np.arange(_FIRST_TOKENS),
            "two_guesses": _satisfies(True, formulas, logic) | _satisfies(False, formulas, logic),
        }
        if logic.is_temporal:
            categories["constant_trace"] = has_constant_trace(formulas, logic)
        counts = np.column_stack([counts, fingerprints(formulas, ORDERED_RULE).name_counts])
        return cls(np.array(is_unsat, np.bool_), counts, categories)


def verdict_baselines(
    known: Sequence[Sample], tested: Sequence[Sample], logic: Logic
) -> dict[str, float]:
    """Fit the classifiers on `known`, or else on `tested`, and score them on `tested`."""
    has_verdicts = any(sample.answer != TIMED_OUT for sample in known)
    return scores(Cues.of(known if has_verdicts else tested, logic), Cues.of(tested, logic))


def scores(known: Cues, tested: Cues) -> dict[str, float]:
    """Return the share of the `tested` verdicts that each classifier gets right."""
    predictions = {
        name: _by_category(category, known.is_unsat, tested.categories[name])
        for name, category in known.categories.items()
    }
    by_counts = _by_regression(known.token_counts, known.is_unsat, tested.token_counts)
    ordered = {key: predictions[key] for key in ("majority", "size")} | {"token_counts": by_counts}
    return {key: float((x == tested.is_unsat).mean()) for key, x in (ordered | predictions).items()}


def _satisfies(value: bool, formulas: Rows, logic: Logic) -> Array:
    """Tell which formulas hold if every proposition always has this value."""
    trace = polish.format_answer(Guess(((value,) * symbol_count(formulas),), logic.is_finite).trace)
    traces = encode_polish([trace]).take(np.zeros(len(formulas), np.int64))
    is_correct: Array = check_traces(formulas, traces) == CORRECT
    return is_correct


def _by_category(known: Array, is_unsat: Array, tested: Array) -> Array:
    """Predict the commoner verdict of a formula's category. The overall majority breaks ties."""
    categories, index = np.unique(np.concatenate([known, tested]), return_inverse=True)
    votes = np.bincount(index[: len(known)], 2.0 * is_unsat - 1, len(categories))
    predicted: Array = np.where(votes, votes, votes.sum())[index[len(known) :]] > 0
    return predicted


def _by_regression(known: Array, is_unsat: Array, tested: Array) -> Array:
    """Predict by logistic regression, which Newton's method fits."""
    mean, scale = known.mean(axis=0), known.std(axis=0) + 1
    x, new = (np.column_stack([(y - mean) / scale, np.ones(len(y))]) for y in (known, tested))
    weights = np.zeros(x.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = (1 + np.tanh(x @ weights / 2)) / 2
        curvature = (x.T * chance * (1 - chance)) @ x + _RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (is_unsat - chance) - _RIDGE * weights)
    predicted: Array = new @ weights > 0
    return predicted
