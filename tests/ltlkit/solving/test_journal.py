"""A journal of version 0.1.0 still resumes. That version wrote the hashes and the text here."""

from dataclasses import fields, replace
from pathlib import Path

from ltlkit.solving.journal import fingerprint
from ltlkit.solving.options import Engine, SolveOptions
from solvers.logic.formula import Logic
from solvers.portfolio import Checker
from solvers.specs.detect import Syntax

NO_DEFAULTS = SolveOptions(
    logic=Logic.LTL,
    syntax=Syntax.NUSMV,
    column="it's",
    together=True,
    valid=True,
    engine=Engine.MODEL,
    model="ltl-paper",
    beam=3,
    loops=7,
    complete=True,
    renamings=2,
    solutions=4,
    device="cpu",
    timeout=2.5,
    checker=Checker.SPOT,
)
RELEASED_JOURNAL = """\
{"format_version": 1, "recipe": "cd17754fa7bd5a5504128605adf6de2a"}
{"id": 1, "logic": "prop", "formula": "a", "status": "sat", "answer": {"a": true}, \
"engine": "classical", "verified": true, "solver": "builtin", "format_version": 1}
{"id": 2, "logic": "prop", "formula": "a & b", "status": "sat", "answer": {"a": true, "b": true}, \
"engine": "classical", "verified": true, "solver": "builtin", "format_version": 1}
"""


def test_the_fingerprint_is_the_released_one():
    assert fingerprint(SolveOptions(), b"weights") == "5359811dbe86c2a34bff1a87a533496a"
    assert fingerprint(NO_DEFAULTS, b"weights") == "9631305057297caf4f7e451a20bd0ebe"


def test_every_option_changes_the_fingerprint():
    changed = replace(NO_DEFAULTS, partial=True)  # This option came after the release.
    variants = [replace(changed, **{field.name: field.default}) for field in fields(changed)]
    hashes = [fingerprint(options, b"") for options in (changed, *variants)]
    assert len(set(hashes)) == len(hashes)


def test_a_released_journal_resumes(ltlkit):
    Path("f.txt").write_text("a\na & b\n!c\n")
    Path("p.unfinished").write_text(RELEASED_JOURNAL)
    result = ltlkit("solve", "f.txt", "--engine", "classical", "--out", "p")
    assert result.code == 0 and "going on after 2 formulas" in result.err
    lines = Path("p").read_text().splitlines()
    assert len(lines) == 3 and lines[:2] == RELEASED_JOURNAL.splitlines()[1:]
