from random import Random

import pytest

from examples.lambda_calculus import MAX_TOKENS, draw_pair, judge, tokens


@pytest.mark.parametrize(
    ("problem", "right", "wrong"),
    [
        ("(λx λy (x y) y)", "λq (y q)", "λy (y y)"),  # capture
        ("(λx λx x a)", "λb b", "λx a"),  # shadowing
        ("(λx (x x) (λy y b))", "((λy y b) (λc c b))", "(λx (x x) b)"),  # the outermost first
        ("((λx x a) (λy y b))", "(a (λy y b))", "((λx x a) b)"),  # the leftmost first
        ("(λx x a)", "a", "b"),  # A free variable keeps its name.
        ("(λx x a)", "a", "a )"),
        ("(λx x a)", "a", ""),
    ],
)
def test_the_judge_takes_just_the_alpha_equivalent_reduct(problem, right, wrong):
    assert judge(problem, right) and not judge(problem, wrong)


@pytest.mark.parametrize("variables", [1, 5, 12])
def test_a_term_has_as_many_variables_as_asked(variables):
    rng = Random(variables)
    for problem, answer in (draw_pair(variables, "abcdefghijkl", rng).values() for _ in range(50)):
        assert len(set(tokens(problem)) - {*"λ()"}) == variables and judge(problem, answer)
        assert max(len(tokens(problem)), len(tokens(answer))) <= MAX_TOKENS
