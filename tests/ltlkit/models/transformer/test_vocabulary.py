from random import Random

import pytest

from data_gen.datasets.folder import Sample, Samples, open_for_training
from data_gen.tasks import TASKS
from data_gen.tokenizers import POLISH
from data_gen.words import Words, new_name
from ltlkit.models.transformer.vocabulary import Vocabulary
from solvers.support.errors import InputError


def assert_as_one_by_one(vocabulary, samples):
    sources, targets = vocabulary.encode_samples(samples)
    rows = [(sources[row].tolist(), targets[row].tolist()) for row in range(len(sources))]
    assert rows == list(map(vocabulary.encode_sample, samples))


@pytest.mark.parametrize("name", TASKS)
def test_many_samples_get_the_ids_that_each_gets_alone(datasets, name):
    data = open_for_training(datasets / name)
    task = data.task.fitted(data.train.tokenized.census, data.train.answers, 0)
    assert_as_one_by_one(Vocabulary(task.tokens, task.tokenizer, task.continues), data.train)


def test_each_problem_places_its_own_names_however_many_the_data_has():
    rng, known = Random(0), ["v1", "v2", "v3"]

    def sample(number):
        names = [*known, *(f"v{10 * number + own}" for own in range(10, 15)), "+"]
        return Sample(" ".join(rng.sample(names, 7) * 2), " ".join(rng.choices(names, k=5)))

    samples = Samples.of(list(map(sample, range(9000))), words := Words(r"v\d+", known))
    assert samples.tokenized.problems.values.max() > 1 << 15
    assert_as_one_by_one(Vocabulary(["+", new_name(1), new_name(2)], words), samples)
    with pytest.raises(InputError, match="'<new 2>' was not in the training data"):
        Vocabulary(["+", new_name(1)], words).encode_samples(samples)


def test_a_census_counts_tokens_and_names():
    samples = [Sample("&a&ab", "a1b1"), Sample('xor"p30"a', "c1d1a0"), Sample("1", "")]
    census = Samples.of(samples, POLISH).tokenized.census
    assert census.in_problems == {"&": 2, "a": 3, "b": 1, "xor": 1, '"p30"': 1, "1": 1}
    assert census.in_answers == {"a": 2, "b": 1, "c": 1, "d": 1, "1": 4, "0": 1}
    assert census[2:] == (5, 6, 2, 2)
    with pytest.raises(InputError, match="'xor' was not in the training data"):
        Vocabulary(["&", "0", "1"]).encode_samples(samples)
