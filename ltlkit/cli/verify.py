"""The `ltlkit verify` command, which checks predictions and prints their score."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Final

import typer

from ltlkit.cli.flags import CheckerFlag, ExtractFlag, JsonFlag, LogicFlag, SyntaxFlag, Timeout
from ltlkit.cli.terminal import (
    clipped,
    counted,
    exit_code,
    print_table,
    printable,
    progress_bar,
    say,
)
from ltlkit.cli.timeline import print_timeline
from ltlkit.cli.verify_log import report_log
from ltlkit.records.parse import Notation, Pair, decode_answer, record_of
from ltlkit.records.record import answer_text
from ltlkit.records.spellings import Rules, read_answer
from ltlkit.reports.tables import percent
from ltlkit.verification.baseline import Baseline, trivial_baseline
from ltlkit.verification.judgements import ALLOWS_COUNTEREXAMPLE
from ltlkit.verification.logs import specification_of
from ltlkit.verification.scoreboard import Failure, Tally, VerifyReport
from ltlkit.verification.verify import answered, open_both, read_records, score
from solvers.builtin.explain import explain
from solvers.logic.answers import Trace
from solvers.logic.formula import Formula, Logic
from solvers.portfolio import DEFAULT_TIMEOUT, Checker, Portfolio
from solvers.specs.kinds import UserFile
from solvers.support.budget import QUICK_STEPS, Budget, Undecided
from solvers.support.errors import InputError, parses
from solvers.support.files import describe
from solvers.syntax.infix import dialect_of, format_formula, parse_trace

_FAILURES_SHOWN = 5
_LONGEST_TEXT = 1000
_COLUMNS: Final = ("total", "correct", "exact", "incorrect", "malformed", "unknown")


def verify(
    predictions: Annotated[
        Path,
        typer.Argument(
            metavar="PREDICTIONS|-",
            help="JSON Lines as `solve` writes them, a DeepLTL data file, a CSV file, or formulas.",
        ),
    ],
    answers: Annotated[
        Path | None,
        typer.Argument(
            help="With a file of formulas: their answers, one a line; a SAT solver's output; or a "
            "log in CSV, JSON Lines or XES, with a row for each step."
        ),
    ] = None,
    syntax: SyntaxFlag = None,
    logic: LogicFlag = None,
    checker: CheckerFlag = Checker.AUTO,
    timeout: Timeout = DEFAULT_TIMEOUT,
    strict: Annotated[
        bool | None,
        typer.Option(
            help="Allow only literals in a step, as a reward must, or any formula. By default a "
            "step may also list alternatives, as Spot's labels do."
        ),
    ] = None,
    extract: ExtractFlag = False,
    case_column: Annotated[
        str | None,
        typer.Option(metavar="TITLE|none", help="The column that tells a log's cases apart."),
    ] = None,
    time_column: Annotated[
        str | None,
        typer.Option(metavar="TITLE|none", help="The column that puts a log's rows in order."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check and score the answers in a file, or check a log.

    \b
    Examples:
      ltlkit verify predictions.jsonl
      ltlkit verify requirements.ltl run.csv
    """
    rules, columns = Rules(strict, extract, logic == Logic.LTLF), (case_column, time_column)
    if any(columns) and (extract or not answers):
        raise InputError("--case-column and --time-column are for a log: verify FORMULAS LOG")
    if answers:
        formulas, other = open_both(predictions, answers, syntax, rules, has_log=any(columns))
        if isinstance(formulas, UserFile) and (found := specification_of(formulas, other, logic)):
            raise typer.Exit(report_log(found, other, columns, as_json))
        entries, bad_formulas = answered(formulas, other, logic, rules)
    else:
        entries, bad_formulas = read_records(predictions, None, syntax, logic, rules)
    source, errors = describe(answers or predictions), list[str]()

    def complain(error: InputError) -> None:
        errors.append(str(error))
        say(f"error: {error}")

    for error in bad_formulas:
        complain(error)
    with Portfolio(checker, timeout) as portfolio, progress_bar("checking") as update:
        report, scored = score(entries, source, portfolio, complain, update, rules)
    baseline = trivial_baseline(scored, report, rules)
    if as_json:
        print(json.dumps({**report, "baseline": baseline, "errors": errors}))
    elif report["total"] or not errors:
        _print_details(report, rules)
        print("", *_headline(report, baseline), sep="\n")
    wrong = report["incorrect"] + report["malformed"] > 0
    raise typer.Exit(exit_code(bool(errors), wrong, report["unknown"] > 0))


def _print_details(report: VerifyReport, rules: Rules) -> None:
    has_covariance = report["alpha_covariance"] is not None
    header = [*_COLUMNS, "% correct", *["% alpha-covariance"] * has_covariance]

    def row(label: object, tally: Tally) -> list[str]:
        shares = [tally["correct"] / tally["total"] if tally["total"] else None]
        shares += [tally["alpha_covariance"]] * has_covariance
        percents = ["-" if share is None else percent(share) for share in shares]
        return [str(label), *(str(tally[column]) for column in _COLUMNS), *percents]

    for title, groups in (("size", report["by_size"]), ("propositions", report["by_propositions"])):
        if len(groups) > 1:
            print_table([title, *header], [row(*group) for group in groups.items()], numeric=True)
            print()
    for failure in report["failures"][:_FAILURES_SHOWN]:
        _print_failure(failure, rules)
    if (hidden := len(report["failures"]) - _FAILURES_SHOWN) > 0:
        print(f"and {hidden:,} more; --json lists them all")
    if report["failures"]:
        print()
    engines = [row(f"by {name}", tally) for name, tally in report["by_engine"].items()]
    print_table(["", *header], [row("all", report), *engines * (len(engines) > 1)], numeric=True)
    if notes := list(_notes(report)):
        print("", *notes, sep="\n")


def _headline(report: VerifyReport, baseline: Baseline | None) -> Iterator[str]:
    def line(title: str, share: float, basis: str) -> str:
        return f"{title:<16} {percent(share):>6}%  {basis}"

    if total := report["total"]:
        basis = f"{report['correct']:,} of {counted(total, 'answer')}"
        yield line("correct", report["correct"] / total, basis)
    if (covariance := report["alpha_covariance"]) is not None:
        basis = f"over the variants of {counted(report['renamed'], 'formula')}"
        yield line("alpha-covariance", covariance, basis)
    if baseline:
        sample = f"an even sample of {baseline['total']:,} of " * (baseline["total"] < total)
        basis = f"{baseline['name'].replace('_', ' ')}, on {sample}the same formulas"
        yield line("trivial baseline", baseline["correct"] / baseline["total"], basis)


def _notes(report: VerifyReport) -> Iterator[str]:
    """Say whose answers the figures are of, and what else could be measured."""
    engines, alone, total = report["by_engine"], report["model_alone"], report["total"]
    if alone is not None:
        picked = engines["model"]["correct"] - alone
        if len(engines) == 1 and alone == report["correct"]:
            yield "These are the model's first answers: no checker picked, and no solver helped."
        else:
            yield f"The model alone got {alone:,} of {total:,} right ({percent(alone / total)}%)."
            if picked:
                yield f"The checker picked {picked:,} more from among its candidates."
            yield "To score a model by itself, run solve with --engine model."
    elif list(engines) == ["classical"]:
        yield "Every answer came from a classical solver, so this is not a model's score."
    if lenient := report["lenient"]:
        yield (
            f"{lenient:,} of the correct answers would fail under --strict, which allows only "
            "literals in a step, and reads a formula without its answer."
        )
    if verdicts := report["verdicts"]:
        true, claims = verdicts["correct"], verdicts["total"]
        share = percent(true / claims)
        yield f"Of {counted(claims, 'bare verdict')} (sat or unsat), {true:,} true ({share}%)."
    if not report["renamed"]:
        yield "For alpha-covariance, add renamed variants: run solve with --renamings 20."


def _print_failure(failure: Failure, rules: Rules) -> None:
    print(printable(f"line {failure['line']}: {failure['outcome']}: {failure['reason']}"))
    for key in ("formula", "answer", "counterexample"):
        if failure[key] is not None:
            print(printable(f"  {key:<14}  {clipped(answer_text(failure[key]), _LONGEST_TEXT)}"))
    if failure["counterexample"] is None:
        return
    logic = Logic.PROP
    if isinstance(text := failure["counterexample"], str):
        logic = Logic.LTL if parses(parse_trace, text) else Logic.LTLF
    example = decode_answer(failure["counterexample"], logic)
    assert example is not None, "it was written from one"
    # A word such as `Run` was read as a name if the counterexample gives it a value.
    words = set(re.findall(r"\w+", failure["formula"]))
    notation = Notation.INFIX if words.issubset(example.names) else Notation.EITHER
    answer = read_answer(failure["answer"], logic, rules.extract)
    formula = record_of(Pair(failure["formula"], *answer, logic, None, notation), rules).formula
    assert isinstance(formula, Formula), "it was read before"
    if failure["reason"] == ALLOWS_COUNTEREXAMPLE:
        with suppress(Undecided):
            part, step, is_true = explain(formula, example, Budget(QUICK_STEPS))
            when = f" at step {step}" * isinstance(example, Trace)
            text = clipped(format_formula(part, dialect_of(logic)))
            why = f"{text} is {str(is_true).lower()}{when}"
            print(printable(f"  {'because':<14}  {why}"))
    if isinstance(example, Trace):
        print_timeline(example, formula.names, indent=" " * 4)
