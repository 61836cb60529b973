from itertools import count

import pytest
import torch

from ltlkit.config.metadata import Decoding
from ltlkit.models.proposer import OutOfTime
from ltlkit.models.transformer import beam_search
from ltlkit.models.transformer.compiled import search
from ltlkit.runs.model_files import load_model
from solvers.syntax.infix import parse_formula

FORMULA = parse_formula("a & X(b & X c)")


@pytest.fixture
def ticking(monkeypatch):
    """Makes each look at the clock take a second, and each step of a search have one."""
    for module in (beam_search, search):
        monkeypatch.setattr(module, "monotonic", count().__next__)
    monkeypatch.setattr(search, "_STEPS_BETWEEN_LOOKS", 1)


@pytest.mark.parametrize("problems", [1, 20])  # Only the many take the compiled search.
def test_the_search_stops_at_its_limit_and_keeps_finished_beams(models, ticking, problems):
    model = load_model(models / "ltl", torch.device("cpu"))

    def first(seconds):
        return model.propose([FORMULA] * problems, Decoding(beam=16, seconds=seconds))[0]

    whole = first(None)
    assert isinstance(first(0.01), OutOfTime) and first(1e6) == whole
    found = (first(steps / problems) for steps in range(1, 200))
    early = next(beams for beams in found if isinstance(beams, list))
    assert len(early) < len(whole) and early == whole[: len(early)]


def test_timeout_reaches_a_transformer(ltlkit, models, ticking):
    flags = ("--model", models / "ltl", "--timeout", 0.5, "--json")
    result = ltlkit("solve", "-f", "a U b", "--engine", "model", *flags)
    assert result.code == 3 and result.records[0]["message"] == "the time limit ran out"
    assert ltlkit("solve", "-f", "a U b", *flags).records[0]["engine"] == "classical"
