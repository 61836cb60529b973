"""This module answers a DIMACS file that is too large to be a formula, and so is only clauses."""

from dataclasses import replace

from ltlkit.records.record import CONJUNCTION_ID, Record, Status
from ltlkit.solving.options import Engine, SolveOptions
from ltlkit.solving.solver import WRONG_ANSWER
from solvers.logic.answers import Assignment
from solvers.logic.formula import Logic
from solvers.portfolio import Checker, Portfolio
from solvers.specs.large_dimacs import ClauseFile
from solvers.support.budget import Undecided
from solvers.support.errors import InputError


def pending_record(file: ClauseFile, options: SolveOptions) -> Record:
    """Make the record that asks for satisfiability, and refuse the flags that need a formula."""
    is_given = {
        "--valid": options.valid,
        "--solutions": options.solutions > 1,
        "--partial": options.partial,
        "--renamings": options.renamings > 0,
        "--engine model": options.engine == Engine.MODEL,
        "--checker builtin": options.checker == Checker.BUILTIN,
        f"--logic {options.logic}": options.logic not in (None, Logic.PROP),
    }
    if flag := next(filter(is_given.get, is_given), None):
        cause = f"has {file.clauses.count:,} clauses, which are too many for {flag}"
        raise InputError(cause, file.source)
    return Record(CONJUNCTION_ID if options.together else 1, Logic.PROP, str(file), dimacs=file)


def solved(pending: Record, file: ClauseFile, portfolio: Portfolio) -> Record:
    """Solve the clauses, and mark the record `sat` only if the answer satisfies every one."""
    try:
        answer, solver = portfolio.solve_clauses(file.clauses)
    except Undecided as reason:
        return replace(pending, engine="classical", message=str(reason))
    record = replace(pending, engine="classical", solver=solver, answer=answer)
    if not isinstance(answer, Assignment):
        return replace(record, status=Status.UNSAT)
    if file.clauses.violated(answer):
        return replace(record, message=WRONG_ANSWER)
    return replace(record, status=Status.SAT, verified=True)
