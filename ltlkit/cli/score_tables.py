"""Printing the tables of `evaluate` and `experiment` in the terminal."""

from ltlkit.cli.terminal import print_table, printable
from ltlkit.reports.results import OUTSIDE, ReportContent
from ltlkit.reports.tables import tables


def print_score_tables(content: ReportContent, details: bool) -> None:
    for section in content.sections:
        for table in tables(section, details):
            print(printable(f"{section.name}: {table.title}"))
            print_table(table.header, table.rows, numeric=True)
            print()
    if any(score["parameters"] is not None for score in content.scores) or not content.scores:
        print("Each score is of the model's top answer: no checker picks, and no solver helps.")
    if any(score["parameters"] is None for score in content.scores):
        print(OUTSIDE)
