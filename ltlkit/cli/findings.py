"""The tables of `evaluate` and `experiment` in the terminal."""

from ltlkit.cli.terminal import print_table, printable
from ltlkit.reports.results import Findings
from ltlkit.reports.tables import tables


def print_findings(findings: Findings, details: bool) -> None:
    for section in findings.sections:
        for table in tables(section, details):
            print(printable(f"{section.name}: {table.title}"))
            print_table(table.header, table.rows, numeric=True)
            print()
    print("Each score is of the model's top answer: no checker picks, and no solver helps.")
