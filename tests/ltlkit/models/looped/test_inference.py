from itertools import count

import numpy as np
import pytest

from ltlkit.config import shipped
from ltlkit.config.metadata import Decoding
from ltlkit.models.looped import inference
from ltlkit.models.looped.answering import rows_of
from ltlkit.models.looped.inference import Limits, search
from ltlkit.models.looped.schedules import Stage, growing_stages
from ltlkit.runs.proposers import load_proposer
from solvers.logic.formula import Logic
from solvers.syntax.infix import parse_formula
from tests.ltlkit.models.looped.test_network import formulas

NEVER = parse_formula("G a & F !a")


@pytest.fixture(scope="module")
def model():
    return load_proposer(shipped.FOLDER / "ltl", "cpu")


@pytest.fixture
def iterations(monkeypatch):
    """The iterations of each call of the kernel."""
    counts, advance = [], inference.advance

    def counting(layout, weights, work, progress, clocks, *rest):
        counts.append((end := advance(layout, weights, work, progress, clocks, *rest)) - clocks[0])
        return end

    monkeypatch.setattr(inference, "advance", counting)
    return counts


def test_an_answer_does_not_depend_on_the_rest_of_the_batch(model, monkeypatch):
    def answers(formulas):
        found = search(model.weights, model.settings, rows_of(formulas), limits, beam=2)
        return [[(x.loop, x.confidence, x.values.tolist()) for x in group] for group in found]

    limits = Limits([Stage(0, 1, 3, follows_depth=False), Stage(1, 2, 9)])
    monkeypatch.setattr(inference, "_BATCH_SIZE", 300)
    together = answers(formulas(60))
    assert together == [answers([formula])[0] for formula in formulas(60)]
    assert {group[0][0] for group in together} == {1, 2}
    assert any(first != second for first, second in together)


def test_an_answer_comes_out_before_a_later_formula_has_spent_its_budget(model, iterations):
    found = model.proposals([parse_formula("F a"), NEVER], Decoding(loops=300))
    assert next(found) == ["{a}"] and sum(iterations) < 30
    assert next(found) and 300 <= sum(iterations) < 330


def test_the_time_limit_ends_a_search_and_keeps_its_best_values(model, iterations, monkeypatch):
    monkeypatch.setattr(inference, "monotonic", count().__next__)
    ((answer,),) = model.proposals([NEVER], Decoding(loops=10**12, seconds=5))
    assert len(iterations) == 5 and "a" in answer


def test_every_lasso_of_up_to_thirty_steps_fits_a_shape_that_is_tried():
    stages = growing_stages(Logic.LTL, 10**6)
    for loop in range(1, 31):
        prefixes = [stage.spare_steps for stage in stages if stage.loop % loop == 0]
        assert max(prefixes) >= 30 - loop


def test_a_loop_of_sixty_four_steps_is_tried_before_the_series_of_thirty():
    loops = [stage.loop for stage in growing_stages(Logic.LTL, 10**5)]
    assert loops.index(16) < loops.index(32) < loops.index(64) < loops.index(30)


def test_the_network_halts_only_when_it_has_stayed_sure(model, iterations):
    def run(stage):
        iterations.clear()
        rows = rows_of([parse_formula("F a")])
        ((lasso,),) = search(model.weights, model.settings, rows, Limits([stage]))
        return sum(iterations), lasso.confidence >= inference.HALTING_LOGIT

    at_once, _ = run(Stage(0, 1, 20))
    assert run(Stage(0, 1, 20, confirmations=2)) == (at_once + 2, True)
    assert run(Stage(0, 1, at_once, confirmations=2)) == (at_once + 1, False)


def test_a_formula_skips_the_shapes_that_are_too_large_and_keeps_its_budget(model):
    stages = [Stage(0, 6, 5, largest=20), Stage(0, 2, 5)]
    limits = Limits(stages, np.array([5, 5]))
    rows = rows_of([parse_formula("F a"), parse_formula("F a & F b")])
    found = search(model.weights, model.settings, rows, limits)
    assert [lasso.loop for (lasso,) in found] == [6, 2]


def test_random_starts_differ_from_each_other_and_not_with_the_names(model):
    def confidences(text):
        rows, stages = rows_of([parse_formula(text)]), [Stage(1, 2, 6)]
        stages += [Stage(1, 2, 6, noise=noise) for noise in (0.4, 1)]
        runs = (search(model.weights, model.settings, rows, Limits([each])) for each in stages)
        return [next(run)[0].confidence for run in runs]

    assert len(set(own := confidences("G(a xor b) & F(a & b)"))) == 3
    assert own == confidences("G(z xor a) & F(z & a)")


def test_no_answer_comes_from_just_after_a_random_start(model):
    rows = rows_of([parse_formula("F a")])
    for iterations, answers in ((4, 0), (5, 1)):
        limits = Limits([Stage(0, 1, iterations, noise=0.4)])
        assert len(next(search(model.weights, model.settings, rows, limits))) == answers
