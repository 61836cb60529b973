from random import Random

from ltlkit.metrics import intervals
from ltlkit.metrics.edit_distance import edit_distance


def test_edit_distance_agrees_with_its_definition():
    def slow(a, b):
        if not a or not b:
            return len(a + b)
        return min(slow(a[1:], b) + 1, slow(a, b[1:]) + 1, slow(a[1:], b[1:]) + (a[0] != b[0]))

    rng = Random(0)
    for _ in range(200):
        first, second = (rng.choices("abc", k=rng.randint(0, 5)) for _ in range(2))
        assert edit_distance(first, second) == slow(first, second)


def test_intervals_cover_the_truth_19_times_in_20():
    rng, trials = Random(0), 2000

    def seeds(mean, spread):
        return [rng.gauss(mean, spread) for _ in range(3)]

    cases = {
        0.9: lambda: intervals.of_share(sum(rng.random() < 0.9 for _ in range(100)), 100),
        0.5: lambda: intervals.of_mean(seeds(0.5, 0.01)),
        0.1: lambda: intervals.of_difference(seeds(0.6, 0.01), seeds(0.5, 0.02)),
    }
    for truth, interval in cases.items():
        covered = sum(low <= truth <= high for low, high in (interval() for _ in range(trials)))
        assert 0.92 < covered / trials < 0.985
