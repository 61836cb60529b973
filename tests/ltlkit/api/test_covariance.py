import re
from itertools import count

import pytest

import ltlkit

PROBLEMS = ["Ann met Bob.\nThen Cy  came."]
NAME = "Ann|Bob|Cy|Di|Ed"


def each(answer):
    return lambda problems: list(map(answer, problems))


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        (lambda problem: problem.split()[0], 1),
        (lambda problem: "", 1),
        (lambda problem: "Ann", 0.6),  # Six renamings give three answers.
        (lambda problem: "Ann Bob", 0),
        (lambda problem: None, 0),
        (lambda problem: "Di" if problem[0] == "A" else "Ed", 1),  # Both are new names.
        (lambda problem: "Di Di" if problem[0] == "A" else "Ed Di", 0.8),
    ],
)
def test_it_counts_the_distinct_answers_with_the_renaming_undone(answer, score):
    assert ltlkit.alpha_covariance(each(answer), PROBLEMS, symbols=NAME) == pytest.approx(score)


def test_only_the_names_change_and_only_among_themselves():
    asked = []
    ltlkit.alpha_covariance(each(asked.append), PROBLEMS, symbols=NAME)
    assert {re.sub(NAME, "_", problem) for problem in asked} == {"_ met _.\nThen _  came."}
    assert len(set(asked)) == 6 and set(re.findall(NAME, " ".join(asked))) == {"Ann", "Bob", "Cy"}


def test_other_names_may_be_given():
    system, pattern = each(lambda problem: str("ed" in problem)), re.compile(NAME, re.I)
    assert ltlkit.alpha_covariance(system, ["ann"], pattern, names=["Bob", "cy", "ed"]) == 0.5


def test_answers_that_never_repeat_score_nothing():
    numbers = count()
    assert ltlkit.alpha_covariance(each(lambda _: str(next(numbers))), PROBLEMS, NAME) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"problems": ["Ann"]}, "no problem can be renamed in two ways"),
        ({"problems": "Ann Bob"}, "problems must be a list"),
        ({"system": lambda problems: problems[1:]}, "gave 5 answers to 6 problems"),
        ({"system": each(len)}, "an answer must be a string"),
        ({"names": ["Di", "Ed"]}, "has 3 names, and only 2 are given"),
        ({"names": ["Flo"]}, "'Flo' is among the names"),
        ({"symbols": "("}, "is not a regular expression"),
    ],
)
def test_bad_arguments_are_explained(arguments, cause):
    with pytest.raises(ltlkit.LtlkitError, match=cause):
        ltlkit.alpha_covariance(
            **{"system": list, "problems": PROBLEMS, "symbols": NAME} | arguments
        )
