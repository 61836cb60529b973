"""This module prints what `ltlkit verify SPEC LOG` finds."""

import json
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING

from ltlkit.cli.terminal import announce, clipped, counted, exit_code, print_table, say
from ltlkit.verification.logs import monitor
from solvers.specs.read import NO_TRANSITIONS, FormulaFile

if TYPE_CHECKING:
    from solvers.logs.monitor import Finding


def report_log(specification: FormulaFile, lines: list[str], source: str, as_json: bool) -> int:
    """Print a finding for each formula, and return the exit code."""
    announce(specification, [note for note in specification.notes if note != NO_TRANSITIONS])
    checked, notes = monitor(specification, lines, source)
    say(
        f"{source}: {counted(checked.rows, 'row')}"
        + f", in {checked.cases:,} cases" * (checked.cases > 1)
    )
    for note in notes:
        say(f"note: {note}")
    findings = list(checked.findings())
    for message in dict.fromkeys(x.reason for x in findings if x.verdict == "error"):
        say(f"error: {message}")
    verdicts = Counter(finding.verdict for finding in findings)
    if as_json:
        counts = {key: verdicts[key] for key in ("satisfied", "violated")} | {
            "errors": verdicts["error"]
        }
        print(
            json.dumps(
                {
                    "rows": checked.rows,
                    "cases": checked.cases,
                    **counts,
                    "findings": list(map(asdict, findings)),
                }
            )
        )
    else:
        rows = [_row(number, finding) for number, finding in enumerate(findings, start=1)]
        header = [title for title in rows[0] if any(row[title] for row in rows)]
        print_table(header, [[row[title] for title in header] for row in rows])
    say(", ".join(f"{count:,} {verdict}" for verdict, count in sorted(verdicts.items())))
    return exit_code(verdicts["error"] > 0, verdicts["violated"] > 0, False)


def _row(number: int, finding: "Finding") -> dict[str, str]:
    why = ""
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
        "case": (finding.case or "") + f" and {others:,} more" * (others > 0),
        "row": str(finding.row or ""),
        "line": str(finding.line or ""),
        "why": why,
    }
