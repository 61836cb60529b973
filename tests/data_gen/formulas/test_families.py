from pathlib import Path
from random import Random

import numpy as np
import pytest

from data_gen.compiled.text import decode
from data_gen.families import CONSTRUCTIONS, Family
from data_gen.formulas.families.build import build_family
from data_gen.settings import DataSettings
from solvers import builtin
from solvers.logic.formula import Logic
from solvers.support.budget import Budget
from solvers.syntax import polish


def built(family, scales, each):
    wanted = np.bincount(scales) * each
    problems, _, labelled = build_family(DataSettings(family=family), wanted, Random(0))
    assert len(problems) == wanted.sum()
    return [(decode(problems[row]), decode(labelled.answers[row])) for row in range(len(problems))]


@pytest.mark.parametrize("family", Family)
def test_a_planted_answer_satisfies_its_formula_and_a_blind_one_rarely_does(family):
    _, is_temporal, _, _, least, _ = CONSTRUCTIONS[family]
    logic, blind = Logic.LTL if is_temporal else Logic.PROP, 0
    for problem, answer in built(family, [least, least + 1, least + 3], 8):
        formula = polish.parse_formula(problem)
        assert builtin.check(formula, polish.parse_answer(answer, logic), Budget()).correct
        names = [polish.token_of(name) for name in formula.names]
        all_false = f"{{{'&' * (len(names) - 1)}!{'!'.join(names)}}}"
        all_false = all_false if is_temporal else "0".join([*names, ""])
        blind += builtin.check(formula, polish.parse_answer(all_false, logic), Budget()).correct
    assert blind <= 10


def test_a_family_is_split_and_repeats_with_its_seed(ltlkit):
    flags = ("--family", "Arbiter", "--scale", "2..4", "--count", 60, "--audit", 10, "--workers", 1)
    for out in ("first", "second"):
        assert "48 train, 6 val, 6 test" in ltlkit("generate", "ltl", *flags, "--out", out).out
    assert Path("first/train.txt").read_bytes() == Path("second/train.txt").read_bytes()
    assert "family: arbiter" in Path("first/dataset.yaml").read_text()
    assert ltlkit("inspect", "first").code == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("prop --family arbiter", "family arbiter needs the ltl task"),
        ("ltlf --family queue", "family queue needs the ltl task"),
        ("copy --family clique", "family does not apply to the copy task"),
        ("prop --scale 5", "needs --family"),
        ("prop --family clique --size 50", "give the size as --scale"),
        ("prop --family clique --hard", "family cannot go with --hard"),
        ("prop --family latin-square --scale 11", "rows of latin-square, from 3 to 10, not 11"),
    ],
)
def test_flags_that_do_not_fit_a_family_are_named(ltlkit, flags, message):
    result = ltlkit("generate", *flags.split(), "--out", "d")
    assert result.code == 2 and message in result.err and not Path("d").exists()
