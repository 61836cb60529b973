"""What `ltlkit solve` does with a model whose task has no formulas."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from ltlkit.cli.terminal import ExitCode, exit_code, print_table, progress_bar, say
from ltlkit.solving.texts import Status, answer_problems
from ltlkit.verification.own_judge import load_judge
from solvers.support.files import write_file
from solvers.support.reservation import reserved


def solve_texts(
    source: Path | Sequence[str],
    run: Path,
    beam: int | None,
    device: str,
    judge: str | None,
    symbols: str | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> ExitCode:
    """Print the model's answers, and write them to `out`."""
    records = []
    with reserved(out, overwrite) if out else nullcontext(), progress_bar("solving") as update:
        for record in answer_problems(source, run, beam, device, load_judge(judge), symbols):
            records.append(record)
            update(len(records), 0)
            if record["status"] == Status.ERROR:
                say(f"error: {record['message']}")
        lines = "".join(json.dumps(record) + "\n" for record in records)
        if out:
            write_file(out, lines)
    if as_json:
        print(lines, end="")
    else:
        titles = ["id", "status", "problem", "answer"]
        print_table(titles, [[str(record[key] or "") for key in titles] for record in records])
    counts = Counter(record["status"] for record in records)
    say(", ".join(f"{count:,} {status}" for status, count in sorted(counts.items())))
    return exit_code(Status.ERROR in counts, False, Status.INCORRECT in counts)
