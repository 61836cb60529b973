from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import decode, encode
from data_gen.datasets.folder import read_manifest, read_samples
from data_gen.formulas.random_3sat import draw_cnf
from data_gen.pipeline.mix import parse_mix
from data_gen.pipeline.stream import FreshSamples, HoldOut
from data_gen.splits import TRAIN
from data_gen.tasks import TASKS
from solvers.compiled.dpll import solve_clauses
from solvers.compiled.results import UNSATISFIABLE
from solvers.compiled.rows import NAME, Rows
from solvers.logic.formula import Logic
from solvers.support.errors import InputError
from solvers.syntax import polish


def test_clauses_have_three_names_and_their_solver_agrees_with_pysat(ground_truth):
    wanted = np.bincount(range(5, 900, 6))
    formulas = draw_cnf(range(126), wanted, Random(0))
    assert formulas.lengths.tolist() == list(range(5, 900, 6))
    statuses, answers = solve_clauses(formulas)
    for row, status in enumerate(statuses):
        clauses = formulas[row][formulas[row] >= NAME].reshape(-1, 3)
        assert all(len(set(clause)) == 3 for clause in clauses.tolist())
        text = decode(formulas[row])
        if status == UNSATISFIABLE:
            assert not ground_truth.is_satisfiable(polish.parse_formula(text), Logic.PROP)
        else:
            assert TASKS["prop"].is_correct(text, decode(answers[row]))
    assert 0.1 < np.mean(statuses == UNSATISFIABLE) < 0.6


def test_generate_makes_audited_cnf_with_as_many_names_as_asked(ltlkit):
    flags = ("--aps", "30..30", "--size", "900..950", "--count", 20, "--audit", "all")
    assert ltlkit("generate", "prop", "--cnf", *flags, "--workers", 1, "--out", "d").code == 0
    samples = read_samples(Path("d/train.txt"), TASKS["prop"])
    assert [len(polish.names_in(sample.problem)) for sample in samples] == [30] * 16
    assert read_manifest(Path("d"))["audit"]["labels"] == 20


@pytest.mark.parametrize(
    "flags", ["ltl", "copy", "prop --hard", "prop --aps 2", "prop --size 5000"]
)
def test_cnf_is_refused_where_it_cannot_be_drawn(ltlkit, flags):
    result = ltlkit("generate", *flags.split(), "--cnf", "--out", "d")
    assert result.code == 2 and result.err.startswith("error: ") and not Path("d").exists()


def test_a_label_past_the_effort_is_marked_and_asks_no_other_solver(ltlkit):
    flags = ("--patterns", "--effort", 2000, "--count", 50, "--workers", 1)
    assert ltlkit("generate", "ltl", *flags, "--out", "d").code == 3
    assert 0 < read_manifest(Path("d"))["timed_out"] < 50


def test_a_mix_is_drawn_in_its_shares_from_the_training_split(datasets):
    mix = "3 --size=12..12  # small\r\n\r\n1 --SIZE 20..20 --operators '& ! xor'"
    samples = FreshSamples(datasets / "prop", mix).draw(200, "seed")
    formulas = Rows.of([encode(sample.problem) for sample in samples])
    assert Counter(formulas.lengths.tolist()) == {12: 150, 20: 50}
    assert (fingerprints(formulas).splits == TRAIN).all()


@pytest.mark.parametrize(
    ("mix", "message"),
    [
        ("--hard", "starts with its share"),
        ("0 --hard", "starts with its share"),
        ("1; 2 --count 5", "in '2 --count 5': '--count' is not one of --aps"),
        ("1 --size", "--size needs a value"),
        ("1 --size 9..2", "size must run upwards"),
        ("1 --operators '&", "No closing quotation"),
        (" ; ", "is empty"),
    ],
)
def test_a_bad_mix_names_part_and_cause(mix, message):
    with pytest.raises(InputError, match=message):
        parse_mix(mix)


def test_no_renaming_of_a_held_out_formula_is_drawn(datasets, tmp_path):
    def shapes(hold_out):
        samples = FreshSamples(datasets / "ltl", "1 --size 4..4", hold_out).draw(60, "seed")
        return samples, set(fingerprints(Rows.of([encode(s.problem) for s in samples])).shapes)

    samples, every = shapes(None)
    text = polish.rename(samples[0].problem, dict(zip("abcde", "vwxyz", strict=True)))
    (tmp_path / "specs.txt").write_text(f"{text}\n{samples[0].answer}\n")
    held = fingerprints(Rows.of([encode(samples[0].problem)])).shapes[0]
    assert shapes(HoldOut(tmp_path / "specs.txt", TASKS["ltl"]))[1] == every - {held} != set()
