"""A short seeded piece of each long campaign, so that they keep working."""

import subprocess
import sys

import pytest

from tests.campaigns import fuzz
from tests.conftest import ROOT


@pytest.mark.parametrize("parser", fuzz.PARSERS)
def test_damaged_text_raises_only_our_errors(parser):
    assert not list(fuzz.findings(parser, 0, lambda cases: cases < 60))


def test_the_fuzzer_notices_a_foreign_error(monkeypatch):
    monkeypatch.setattr(fuzz.lbt, "parse_formula", int)
    assert list(fuzz.findings("lbt", 0, lambda cases: cases < 5))


@pytest.mark.parametrize("flags", [(), ("--extended",)])
def test_the_solvers_agree_with_spot_and_pysat(needs_spot, flags):
    command = [sys.executable, "-m", "tests.campaigns.differential", "--cases", "1000", *flags]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert result.stdout.endswith("1,000 cases, 0 disagreements\n"), result.stdout + result.stderr
