from itertools import product
from random import Random

from solvers.compiled.probsat import probsat


def test_it_satisfies_exactly_the_small_formulas_that_have_an_answer():
    rng, verdicts = Random(0), []
    for seed in range(100):
        clauses = [rng.choices(range(12), k=rng.randint(1, 4)) for _ in range(12)]

        def holds(values, clauses=clauses):
            return all(any(values[x >> 1] != x & 1 for x in clause) for clause in clauses)

        found = probsat(clauses, 20_000, seed)
        verdicts.append(any(map(holds, product((0, 1), repeat=6))))
        assert (found is not None and holds(found)) == verdicts[-1]
    assert 20 < sum(verdicts) < 80
