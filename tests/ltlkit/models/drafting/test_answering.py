"""How the drafting transformer answers, shown on the shipped models."""

from itertools import combinations, product
from random import Random

import pytest

import ltlkit as api
from ltlkit.config import shipped
from ltlkit.config.metadata import Decoding
from ltlkit.models.drafting import search
from ltlkit.models.drafting.skeleton import Skeleton
from ltlkit.runs.model_files import load_model
from solvers.logic.formula import conjunction
from solvers.support.errors import LtlkitError
from solvers.syntax import infix, polish
from tests.oracles import random_formula


@pytest.fixture(scope="module")
def ltl():
    return load_model(shipped.FOLDER / "ltl-transformer", "cpu")


@pytest.fixture(scope="module")
def prop():
    return load_model(shipped.FOLDER / "prop-transformer", "cpu")


def candidates(model, text, **decoding):
    return model.propose([infix.parse_formula(text)], Decoding(**decoding))[0]


def drafts(model, text, **decoding):
    return next(model.drafts([infix.parse_formula(text)], Decoding(**decoding)))


def test_it_writes_a_hundred_literals(prop):
    literals = [(f"name{number}", number % 3 > 0) for number in range(100)]
    ((answer,),) = prop.propose([conjunction(literals)], Decoding())
    assert list(polish.parse_assignment(answer).literals) == literals


def test_it_writes_a_loop_in_which_names_take_turns(ltl):
    rules = [
        *(f"G F {a}" for a in "abcd"),
        *(f"G !({a} & {b})" for a, b in combinations("abcd", 2)),
    ]
    assert api.check(" & ".join(rules), candidates(ltl, " & ".join(rules))[0]).correct


def test_every_lasso_of_up_to_12_steps_fits_one_that_is_tried():
    tried = dict(search._runs(Skeleton.of(polish.parse_formula("Fa")), 3))
    for prefix, loop in product(range(12), range(1, 13)):
        fits = (start >= prefix and (steps - start) % loop == 0 for steps, start in tried)
        assert any(fits) or prefix + loop > 12


def test_an_answer_depends_neither_on_the_batch_nor_on_the_names(ltl):
    rng, decoding = Random(0), Decoding(loops=12)
    formulas = [random_formula(rng, rng.randint(3, 20)) for _ in range(40)]
    there, back = {"a": "zebra", "b": "a", "c": "b"}, {"zebra": "a", "a": "b", "b": "c"}
    alone = (ltl.propose([formula.renamed(there)], decoding)[0][0] for formula in formulas)
    assert [[polish.rename(answer, back)] for answer in alone] == ltl.propose(formulas, decoding)


def test_a_beam_gives_different_drafts_and_complete_leaves_nothing_open(prop):
    text = "(a | b) & (c | d | e)"
    found = candidates(prop, text, beam=3)
    assert len(set(found)) == 3 and len(polish.parse_assignment(found[0]).literals) == 2
    (full,) = candidates(prop, text, complete=True)
    assert len(polish.parse_assignment(full).literals) == 5 and api.check(text, full).correct


def test_the_search_stops_at_each_of_its_limits_and_reads_no_draft_twice(ltl, prop):
    assert len(drafts(ltl, "G a & F !a", loops=7)) == 7
    assert len(drafts(ltl, "G a & F !a", seconds=1e-9)) == 1
    found = drafts(prop, "a & !a & b", loops=10**6)
    assert len({judged.draft.values.tobytes() for judged in found}) == len(found) <= 9
    assert not any(judged.is_sure for judged in found)


def test_a_formula_past_the_limit_is_refused_and_the_others_are_answered(prop):
    formulas = [conjunction((f"p{n}", True) for n in range(count)) for count in (6000, 1)]
    refusal, answers = prop.propose(formulas, Decoding())
    assert isinstance(refusal, LtlkitError) and "10,000 tokens" in str(refusal)
    assert answers == ['"p0"1']


def test_features_have_a_row_for_each_node_but_negations_and_nexts():
    features, padding = api.load_model("ltl-transformer").features(["a U !X b", "G go"])
    assert features.shape == (2, 3, 48) and padding.tolist() == [[False] * 3, [False, False, True]]
    assert features.requires_grad and not features[1, 2].any()
