import pytest

from data_gen.datasets.folder import Sample
from data_gen.tasks import TASKS
from ltlkit.evaluation import samples
from ltlkit.evaluation.scoring import score_samples, score_variants, summarize
from solvers.portfolio import Portfolio
from solvers.support.errors import LtlkitError


@pytest.mark.parametrize(
    ("task", "sample", "reply", "expected"),
    [
        ("ltl", Sample("Fa", "{a}"), lambda problem: f"{{{problem[1]}}}", 1),
        ("ltl", Sample("Fa", "{a}"), lambda problem: ";;", 0),
        ("ltl", Sample("Fa", "{a}"), lambda problem: LtlkitError("too large"), 0),
        ("copy", Sample("ab", "ab"), lambda problem: problem, 1),
        ("copy", Sample("ab", "ab"), lambda problem: "", 0),
    ],
)
def test_a_system_that_answers_nothing_has_no_alpha_covariance(task, sample, reply, expected):
    def system(problems):
        return enumerate(map(reply, problems))

    test_set = samples.TestSet("", TASKS[task], [sample], [])
    board = score_samples(test_set.task, [sample], system, Portfolio())
    score_variants(board, test_set.task, test_set.problems, system, 20, onto=5)
    score = summarize(board)
    assert (score["alpha_covariance"], score["correct"], score["renamed"]) == (
        expected,
        expected,
        1,
    )


def test_literals_are_counted_in_correct_answers_beside_their_references():
    some = [Sample("|ab", "a1"), Sample("&ab", "a1b1"), Sample("&a&bc", "a1b1c1")]
    board = score_samples(
        TASKS["prop"], some, lambda _: enumerate(["a1b0c0", "a1b1", ""]), Portfolio()
    )
    score = summarize(board)
    assert (score["correct"], score["literals"], score["reference_literals"]) == (2, 2.5, 1.5)
