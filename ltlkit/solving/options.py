"""The options of `solve`, from which the command's flags and the functions' keywords follow."""

import math
from dataclasses import dataclass
from enum import StrEnum

from ltlkit.config import shipped
from ltlkit.config.metadata import (
    DEFAULT_ITERATIONS,
    MAX_BEAM,
    MAX_SOLUTIONS,
    QUICK_ITERATIONS,
    Decoding,
)
from solvers.logic.formula import Logic
from solvers.portfolio import DEFAULT_TIMEOUT, Checker
from solvers.specs.detect import Syntax
from solvers.support.options import SettingError, coerce_fields, option


class Engine(StrEnum):
    """An engine says who may answer: any solver, only the model, or only classical solvers."""

    AUTO = "auto"
    MODEL = "model"
    CLASSICAL = "classical"


@dataclass(frozen=True)
class SolveOptions:
    """A record depends on nothing but its formula and these, so `journal.py` hashes them all."""

    logic: Logic | None = option(None, "The formulas' logic. Default: detected.")
    syntax: Syntax | None = option(
        None, f"The input's syntax: {', '.join(Syntax)}. Default: detected.", metavar="NAME"
    )
    column: str | None = option(
        None, "CSV column or JSON key. Default: detected.", metavar="TITLE|N"
    )
    together: bool = option(
        False, "Solve the conjunction; show what clashes or is vacuous.", flag="--all"
    )
    valid: bool = option(False, "Prove each formula, or give a counterexample.", flag="--valid")
    solutions: int = option(
        1, "Find up to this many different answers.", minimum=1, maximum=MAX_SOLUTIONS
    )
    model: str | None = option(
        None,
        f"A run folder, or one of {', '.join(shipped.NAMES)}. Default: ltl or prop.",
        metavar="RUN|NAME",
    )
    engine: Engine = option(
        Engine.AUTO,
        "model: only the model's first answer. classical: no model. auto: any right answer.",
    )
    beam: int | None = option(
        None,
        "Candidate answers. Default: 1 for a drafting or looped model, and otherwise 3.",
        minimum=1,
        maximum=MAX_BEAM,
    )
    loops: int | None = option(
        None,
        "The most drafts of a drafting model, or iterations of a looped one, for each formula. "
        f"Default: the run's --drafts, or at least {DEFAULT_ITERATIONS} iterations; "
        f"in auto, {QUICK_ITERATIONS}.",
        minimum=1,
    )
    renamings: int = option(0, "Also solve this many renamings; implies --engine model.", minimum=0)
    complete: bool = option(
        False, "Make a transformer give every proposition a value.", flag="--complete"
    )
    partial: bool = option(
        False, "Have the checker drop an answer's needless literals.", flag="--partial"
    )
    timeout: float | None = option(
        None,
        f"The limit for each formula, in seconds. Default: {DEFAULT_TIMEOUT:g} for solvers and "
        "checkers, and none for a model that goes first.",
        maximum=math.inf,
    )
    checker: Checker = option(
        Checker.AUTO,
        "The tools that check and solve. builtin: only ltlkit's own. spot: only Spot, or PySAT for "
        "propositional logic. auto: ltlkit's own first, and those if it is slow.",
    )
    device: str = option("auto", "Where the model runs: cpu, cuda, cuda:1 or auto.")

    def __post_init__(self) -> None:
        coerce_fields(self)
        if self.timeout is not None and self.timeout <= 0:
            raise SettingError("timeout", f"must be positive, not {self.timeout:g}")

    @property
    def decoding(self) -> Decoding:
        return Decoding(self.beam, self.loops, self.complete)

    @property
    def solver_seconds(self) -> float:
        """Give the time limit of the solvers and checkers, which always have one."""
        return self.timeout or DEFAULT_TIMEOUT
