"""`solve --drafts-out`, with drafting models that have hardly been trained."""

import html
from dataclasses import replace
from itertools import count
from pathlib import Path
from random import Random
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from ltlkit.config import shipped
from ltlkit.config.metadata import Decoding
from ltlkit.config.settings import TrainSettings
from ltlkit.models.architectures import ARCHITECTURES
from ltlkit.models.drafting import search
from ltlkit.models.drafting.random_parts import wide_parts
from ltlkit.models.drafting.reading import Draft
from ltlkit.models.drafting.sheets import FALSE, OPEN, TRUE, Sheet
from ltlkit.models.drafting.skeleton import Skeleton
from ltlkit.models.lassos import Lasso
from ltlkit.records.record import Record
from ltlkit.reports import drafts_page
from ltlkit.runs.model_files import load_model
from ltlkit.solving import drafts
from ltlkit.solving.options import SolveOptions
from ltlkit.solving.session import InlineFormulas, Session
from ltlkit.training.trainer import Trainer
from solvers.logic.answers import Assignment
from solvers.logic.formula import Formula, Logic
from solvers.logic.operators import Op
from solvers.syntax.infix import format_formula, parse_formula
from tests.oracles import every_completion_satisfies, holds, random_formula

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def runs(datasets, tmp_path_factory):
    root = tmp_path_factory.mktemp("drafting")
    settings = TrainSettings(architecture="drafting", **ARCHITECTURES["drafting"].defaults)
    tiny = replace(settings, width=16, feed_forward=16, batch_size=2, steps=1, validation_samples=0)
    for logic in ("ltl", "prop"):
        Trainer(replace(tiny, data=datasets / logic), root / f"{logic}-transformer").train()
    return root


@pytest.fixture
def solve(ltlkit, runs, monkeypatch):
    monkeypatch.setattr(shipped, "FOLDER", runs)
    return lambda formula, *flags: ltlkit("solve", "-f", formula, "--loops", 8, *flags)


def reviewed(model, formula, found, most_drafts=99):
    """Review given drafts, as if the model's search had found them."""
    model.drafts = lambda *_: [found]
    recorder, record = drafts.DraftRecorder(model, ""), Record(1, Logic.LTL, formula)
    next(recorder.proposals([formula], Decoding()))
    return recorder.review(record, lambda _: record, most_drafts, 99)


def sheet_of(formula, lasso):
    skeleton = Skeleton.of(formula)
    return Sheet(skeleton, lasso, wide_parts(skeleton.names))


def test_each_subformula_is_shown_with_its_textbook_value_at_each_step(runs):
    model, rng = load_model(runs / "ltl-transformer", "cpu"), Random(0)
    model.metadata = replace(model.metadata, operators=model.tokens[:15])
    texts = ["!(X a -> !X X(b | !c))", "!(a & !!(b & c) & !(a & b) & X(b & c))", "a <-> !(b <-> c)"]
    formulas = [*map(parse_formula, texts), *(random_formula(rng, 14) for _ in range(60))]
    for formula in formulas:
        sheet = sheet_of(formula, Lasso(4, loop_start := rng.randrange(4)))
        word = [{name: rng.random() < 0.5 for name in formula.names} for _ in range(4)]
        values = [[TRUE if step[name] else FALSE for step in word] for name in formula.names]
        draft = Draft(sheet, np.array(values, np.int64).reshape(-1, 4))
        review = reviewed(model, formula, [search.Judged(draft, 0.5, 1)])
        assert review.parts[0].formula == formula
        for part, row in zip(review.parts, review.drafts[0].actual.tolist(), strict=True):
            later = (Formula((Op.NEXT,) * step + part.formula.nodes) for step in range(4))
            assert row == [TRUE if holds(each, word, loop_start) else FALSE for each in later]


def test_a_chain_is_one_level_and_the_outermost_subformulas_are_kept():
    formula = parse_formula("a & X !b & G(c -> F d) & e")
    parts, total = drafts.outermost_parts(formula, Skeleton.of(formula), 7)
    shown = [(part.depth, format_formula(part.formula)) for part in parts[1:]]
    assert shown == [(1, "a"), (1, "X !b"), (1, "G(c -> F d)"), (2, "c -> F d"), (3, "c"), (1, "e")]
    assert total == 9


def test_only_mistaken_beliefs_are_marked_and_a_late_answer_is_kept(runs, monkeypatch):
    formula = parse_formula("!(a & b)")
    draft = Draft(sheet_of(formula, Lasso(1, 0)), np.array([[FALSE], [OPEN]]))
    all_true = SimpleNamespace(beliefs=np.eye(3)[np.full((3, 1), TRUE)])
    monkeypatch.setattr(drafts, "opinions", lambda _, each: enumerate([all_true] * len(each)))
    found = [search.Judged(draft, 0.8 if number == 30 else 0.1, 1) for number in range(1, 41)]
    review = reviewed(load_model(runs / "ltl-transformer", "cpu"), formula, found, 4)
    assert [draft.number for draft in review.drafts] == [1, 29, 30, 31]
    picture = ElementTree.fromstring(drafts_page.picture(review))
    *marks, _legend = (title.text for title in picture.iter(f"{SVG}title"))
    assert marks == ["believed false, but open"] * 4
    assert {"Draft 30: answer", "80.0%", "This shows only 4 of the 40 drafts."} <= {
        *picture.itertext()
    }


def test_each_draft_has_the_verdict_of_the_checker(runs):
    seen = set()
    for text in ("a | !a", "a & !a", "a -> b", "a xor b"):
        options = SolveOptions(model=str(runs / "prop-transformer"), loops=12)
        session = Session(InlineFormulas([text], "-f"), options, keeps_drafts=True)
        review = session.review(*session.records(), 99, 99)
        for draft in review.drafts:
            values = zip(review.names, draft.values[:, 0].tolist(), strict=True)
            answer = Assignment.of({name: v == TRUE for name, v in values if v != OPEN})
            assert draft.is_correct == every_completion_satisfies(parse_formula(text), answer)
            assert draft.number != review.answer or answer == review.record.answer
            seen.add(draft.is_correct)
    assert seen == {True, False}


def test_the_answer_is_the_one_that_the_model_gives_without_the_flag(solve):
    plain = solve("a U X b", "--json", "--engine", "model", "--model", "ltl-transformer")
    assert solve("a U X b", "--json", "--drafts-out", "page.html").out == plain.out
    answer = html.escape(plain.records[0]["answer"])
    assert f"became the answer: {answer}</p>" in Path("page.html").read_text()


def test_the_time_limit_ends_the_drafts(solve, monkeypatch):
    monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=count(step=10).__next__))
    solve("a & b", "--drafts-out", "page.html", "--timeout", 5)
    assert "Draft 1 of 1 became" in Path("page.html").read_text()


def test_a_large_case_says_what_is_left_out(solve):
    solve(" & ".join(f"p{n}" for n in range(60)), "--drafts-out", "page.html")
    page = Path("page.html").read_text()
    assert "the first 50 of 60 names and the outermost 50 of 61 subformulas" in page
    assert ">p49<" in page
    assert ">p50<" not in page


def test_names_stay_text(solve):
    for name in ("page.html", "picture.svg"):
        solve('"</text><script>" & "&lt;\ufffe"', "--drafts-out", name)
        assert "<script" not in Path(name).read_text()
    texts = {*ElementTree.parse("picture.svg").getroot().itertext()}
    assert {'"</text><script>"', r'"&lt;\ufffe"'} <= texts


def test_a_file_is_replaced_only_with_overwrite(solve):
    (path := Path("page.html")).write_text("old")
    assert "already exists" in solve("a", "--drafts-out", path).err
    assert "was not written" in solve("a &", "--drafts-out", path, "--overwrite").err
    assert path.read_text() == "old"
    solve("a", "--drafts-out", path, "--overwrite")
    assert "<svg" in path.read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-f", "b"], "has 2 formulas"),
        (["--model", shipped.FOLDER / "prop"], "is not of the drafting architecture"),
        (["--logic", "ltlf"], "no drafting model reads this"),
        (["--engine", "classical"], "cannot go with"),
        (["--solutions", 2], "cannot go with"),
        (["--partial"], "cannot go with"),
        (["--out", "page.html"], "cannot be the same file"),
        (["--drafts-out", "page.png"], "ends in .html or .svg"),
    ],
)
def test_bad_usage_is_refused_before_the_search(solve, flags, cause):
    result = solve("a", "--drafts-out", "page.html", *flags)
    assert (result.code, result.out, list(Path().iterdir())) == (2, "", [])
    assert cause in result.err
