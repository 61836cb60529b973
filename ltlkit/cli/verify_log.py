"""This module prints what `ltlkit verify SPEC LOG` finds."""

import json
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING

from ltlkit.cli.terminal import announce, clipped, counted, exit_code, print_table, say
from ltlkit.verification.logs import monitor
from solvers.specs.kinds import UserFile
from solvers.specs.read import NO_TRANSITIONS, FormulaFile

if TYPE_CHECKING:
    from solvers.logs.monitor import Finding

_MARKS = {"satisfied": "never_triggered", "violated": "cut_short"}  # that each verdict may have


def report_log(
    specification: FormulaFile, log: UserFile, columns: tuple[str | None, str | None], as_json: bool
) -> int:
    """Print the findings, and return the exit code. `columns` are those of cases and times."""
    announce(specification, [note for note in specification.notes if note != NO_TRANSITIONS])
    checked, notes = monitor(specification, log, *columns)
    say(
        f"{log.source}: {counted(checked.rows, 'row')}"
        + f", in {checked.cases:,} cases" * (checked.cases > 1)
        + f" by '{checked.case_column}'" * (checked.cases > 1 and bool(checked.case_column))
    )
    for note in notes:
        say(f"note: {note}")
    findings = list(checked.findings())
    for message in dict.fromkeys(x.reason for x in findings if x.verdict == "error"):
        say(f"error: {message}")
    verdicts = Counter[str](finding.verdict for finding in findings)
    marks = Counter[str | None](finding.mark for finding in findings)
    if as_json:
        report = {"rows": checked.rows, "cases": checked.cases}
        report |= {key: verdicts[key] for key in _MARKS} | {"errors": verdicts["error"]}
        report |= {mark: marks[mark] for mark in _MARKS.values()}
        print(json.dumps({**report, "findings": list(map(asdict, findings))}))
    else:
        rows = [_row(number, finding) for number, finding in enumerate(findings, start=1)]
        header = [title for title in rows[0] if any(row[title] for row in rows)]
        print_table(header, [[row[title] for title in header] for row in rows])
    totals = []
    for verdict, count in sorted(verdicts.items()):
        mark = _MARKS.get(verdict, "")
        marked = f" ({marks[mark]:,} {mark.replace('_', ' ')})" * (marks[mark] > 0)
        totals.append(f"{count:,} {verdict}{marked}")
    say(", ".join(totals))
    return exit_code(verdicts["error"] > 0, verdicts["violated"] > 0, False)


def _row(number: int, finding: "Finding") -> dict[str, str]:
    why = f"{clipped(finding.trigger)} never holds where it counts" if finding.trigger else ""
    if finding.verdict == "violated":
        values = ", ".join(f"{name} = {clipped(cell)}" for name, cell in finding.values.items())
        part, _, value = str(finding.reason).rpartition(" is ")
        why = f"{clipped(part)} is {value}" + f", with {values}" * bool(values)
    others = (finding.failed_cases or 1) - 1
    return {
        "#": str(number),
        "name": finding.name if finding.name and finding.name != finding.formula else "",
        "formula": clipped(finding.formula),
        "verdict": finding.verdict,
        "mark": (finding.mark or "").replace("_", " "),
        "checked": "at every row" * finding.at_every_row,
        "case": (finding.case or "") + f" and {others:,} more" * (others > 0),
        "row": str(finding.row or ""),
        "line": str(finding.line or ""),
        "why": why,
    }
