"""`--trace-length` builds formulas whose shortest trace has the wanted number of steps."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from data_gen.compiled.text import decode, encode
from data_gen.formulas import planted
from data_gen.formulas.long_traces import build
from data_gen.formulas.terms import DoesNotFit, conjunction
from data_gen.pipeline import quotas
from data_gen.pipeline.stream import FreshSamples, draw_split
from data_gen.settings import DataSettings
from data_gen.tasks import TASKS
from solvers.compiled.results import REFUTED, SOLVED
from solvers.compiled.rows import NAME, Rows
from solvers.compiled.thinning import thinned_traces
from solvers.logic.answers import Trace
from solvers.syntax import infix, polish
from tests import oracles
from tests.folders import contents, everything, manifest, up_to_renaming
from tests.lassos import has_lasso, is_shortest

LTL = TASKS["ltl"]


def drawn(count, **flags):
    return draw_split(LTL, DataSettings(audit=1, **flags), "train", count)


def shape(sample):
    trace = polish.parse_trace(sample.answer)
    return len(trace.steps), len(trace.loop)


def test_the_independent_search_agrees_with_trying_every_lasso():
    rng, verdicts = Random(0), Counter()
    for _ in range(150):
        formula = oracles.random_formula(rng, rng.randint(4, 14), names="ab")
        for length in (1, 2):
            verdicts[found := has_lasso(formula, length)] += 1
            assert found == oracles.has_model_of_length(formula, length)
    assert min(verdicts[True], verdicts[False]) > 10
    blinking = infix.parse_formula("a & X(!a & G F b & G F !b & G !a)")
    shapes = [(n, loop) for n in range(1, 5) for loop in range(1, n + 1)]
    assert [x for x in shapes if is_shortest(blinking, *x)] == [(3, 2)]


@pytest.mark.parametrize("kind", build.KINDS, ids=lambda kind: kind.build.__name__)
def test_each_construction_plants_a_shortest_trace_without_the_help_of_patterns(kind):
    rng, checked = Random(0), 0
    while checked < 30:
        length = rng.randint(kind.loops.start, 9)
        loop = rng.choice([loop for loop in kind.loops if loop <= length])
        with suppress(DoesNotFit):
            behaviour = build.draw_behaviour(kind, length, loop, rng.randint(3, 6), rng)
            formula = polish.parse_formula(decode(Rows.of([conjunction(behaviour.conjuncts)])[0]))
            assert (len(behaviour.states), behaviour.loop) == (length, loop)
            assert is_shortest(formula, length, loop), infix.format_formula(formula)
            checked += 1


def test_labels_are_correct_and_shortest_at_every_length():
    samples = drawn(30, trace_length="1..30")
    assert sorted(shape(sample)[0] for sample in samples) == list(range(1, 31))
    for sample in samples:
        assert LTL.is_correct(*sample)
        assert is_shortest(polish.parse_formula(sample.problem), *shape(sample)), sample


def test_a_label_has_no_needless_literal():
    for sample in drawn(8, trace_length=6):
        trace = polish.parse_trace(sample.answer)
        cubes = [oracles.literals(step) for step in trace.steps]
        for step, name in [(step, name) for step, cube in enumerate(cubes) for name in cube]:
            fewer = [dict(cube) for cube in cubes]
            del fewer[step][name]
            answer = polish.format_answer(Trace.of_cubes(fewer, len(trace.prefix)))
            assert not LTL.is_correct(sample.problem, answer)


def test_a_planted_trace_that_is_no_model_is_caught():
    models = Rows.of([[2, 1, NAME, steps] for steps in (0b10, 0b01)], "int64")
    statuses, answers = thinned_traces(Rows.of([encode("Xa")] * 2), models, 1000)
    assert statuses.tolist() == [SOLVED, REFUTED] and decode(answers[0]) == "1;{a}"


def test_a_dataset_is_even_in_length_varied_in_loops_and_distinct_under_renaming(ltlkit):
    flags = ("--trace-length", "6..8", "--count", 900, "--audit", 10, "--workers", 1)
    assert ltlkit("generate", "ltl", *flags, "--out", "d").code == 0
    samples = everything("d", "ltl")
    assert Counter(shape(sample)[0] for sample in samples) == {6: 300, 7: 300, 8: 300}
    shapes = Counter(map(shape, samples))
    assert len(shapes) == 6 + 7 + 8 and min(shapes.values()) > 15
    assert len({up_to_renaming(sample.problem) for sample in samples}) == 900
    assert not any("XXX" in sample.problem for sample in samples)
    assert manifest("d")["audit"]["labels"] == 10


def test_the_bytes_do_not_depend_on_the_workers(ltlkit, monkeypatch):
    monkeypatch.setattr(quotas, "ROUND_CANDIDATES", 800)
    for workers in (1, 2):
        flags = ("--trace-length", 7, "--count", 100, "--audit", 1, "--workers", workers)
        assert ltlkit("generate", "ltl", *flags, "--out", f"d{workers}").code == 0
    assert contents("d1") == contents("d2")


@pytest.mark.parametrize(("aps", "least", "most"), [("3", 1, 3), ("12..14", 12, 14)])
def test_propositions_and_sizes_keep_their_limits(aps, least, most):
    samples = drawn(60, trace_length="6..12", aps=aps, size="50..120")
    formulas = [polish.parse_formula(sample.problem) for sample in samples]
    assert len(formulas) == 60 and all(50 <= formula.size <= 120 for formula in formulas)
    assert min(len(formula.names) for formula in formulas) >= least
    assert len({name for formula in formulas for name in formula.names}) == most


def test_lengths_that_cannot_fit_are_named(caplog, monkeypatch):
    monkeypatch.setattr(planted, "_MAX_FAILURES", 20)
    assert len(drawn(20, trace_length="1..9", size=15)) == 20
    assert "8, 9 fits --size" in caplog.text


def test_a_mix_can_have_long_traces(datasets):
    samples = FreshSamples(Path(datasets / "ltl"), "1 --size 5; 1 --trace-length 9").draw(20, "0")
    assert sum(shape(sample)[0] == 9 for sample in samples) == 10


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ltl --trace-length 31", "limit of 30"),
        ("ltl --trace-length 0..4", "must start at 1"),
        ("ltl --trace-length long", "a range such as"),
        ("ltl --trace-length 6 --aps 2", "aps must reach 3"),
        ("ltl --trace-length 6 --hard", "cannot go with --hard"),
        ("ltl --trace-length 6 --unsat 0.5", "cannot go with --unsat"),
        ("ltl --trace-length 6 --from f.txt", "cannot go with --from"),
        ("ltl --trace-length 6 --operators U", "cannot go with --operators"),
        ("ltl --trace-length 9 --size 5 --count 9 --workers 1", "no problem of size 5"),
        ("prop --trace-length 6", "needs the ltl task"),
        ("copy --trace-length 6", "trace_length does not apply"),
    ],
)
def test_flags_that_do_not_fit_are_named(ltlkit, line, message):
    result = ltlkit("generate", *line.split(), "--out", "d")
    assert result.code == 2 and message in result.err
