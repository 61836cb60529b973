import csv
import io

from data_gen.datasets.folder import Sample
from data_gen.tasks import TASKS
from ltlkit.evaluation.scoring import score_samples, summarize
from ltlkit.reports import csv_files, html_page
from ltlkit.reports.results import ModelScores, ReportContent, Section
from ltlkit.reports.tables import heatmap_counts, tables
from solvers.portfolio import Portfolio

SAMPLES = [Sample("a", "a1"), Sample("b", "b1"), Sample("|ab", "a1")]
RUN = {"run": "r", "seed": 0, "description": "", "parameters": 1, "curve": [], "draws": None}
RUN |= {"trained_on": {"propositions": 1, "size": 3}, "budget": {"beam": 1, "iterations": 1024}}


def section(without=()):
    board = score_samples(
        TASKS["prop"], SAMPLES, lambda _: enumerate(["a1b1", "b0", "a1"]), Portfolio()
    )
    score = {key: value for key, value in (summarize(board) | RUN).items() if key not in without}
    return Section("test", "prop", [ModelScores("m", [score, score])], {})


def overall_row(content):
    return next(csv.DictReader(io.StringIO(csv_files.render(content, "scores.csv"))))


def test_each_figure_says_what_it_rests_on_and_seeds_add_no_formulas():
    summary, budget, regions, groups = tables(shown := section())
    assert summary.title.startswith("% of 3 formulas")
    assert budget.rows == [["m", "1", "1,024", "2", "1.50", "1.00", "1.50"]]
    assert regions.rows == groups.rows == [["m", "50.0", "100.0"], ["(formulas)", "2", "1"]]
    assert heatmap_counts(shown).rows == [["2", "", "", "1"], ["1", "2", "", ""]]
    row = overall_row(ReportContent("", "", [shown], {}))
    assert (row["iterations"], row["literals"]) == ("1024", "1.5")


def test_the_budget_of_a_drafting_model_is_shown_and_moves_no_column(monkeypatch):
    monkeypatch.setitem(RUN, "budget", {"beam": 1, "drafts": 1000})
    budget = tables(shown := section())[1]
    assert (budget.header[:3], budget.rows[0][:3]) == (
        ["model", "beam", "drafts"],
        ["m", "1", "1,000"],
    )
    *_, iterations, _, _, drafts = overall_row(ReportContent("", "", [shown], {})).items()
    assert (iterations, drafts) == (("iterations", ""), ("drafts", "1000"))


def test_a_score_that_was_stored_without_a_budget_or_literals_still_renders():
    content = ReportContent("", "", [section(("budget", "literals", "reference_literals"))], {})
    page = html_page.render(content, [b""], None)
    assert "66.7" in page and "budget" not in page
    assert (overall_row(content)["correct"], overall_row(content)["beam"]) == ("2", "")
