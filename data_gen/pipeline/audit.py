"""The audit has an independent solver confirm the generator's labels and rejections."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from data_gen.datasets.folder import Sample
from data_gen.pipeline.candidates import TOO_EASY
from solvers.hardness import is_hard
from solvers.logic.answers import Trace
from solvers.logic.formula import Formula, Logic
from solvers.logic.operators import Op
from solvers.logic.pure_literals import reduced_for_checking, reduced_for_solving
from solvers.portfolio import Checker, Portfolio, installed_tool
from solvers.specs.deepltl import UNSATISFIABLE
from solvers.support.budget import Undecided
from solvers.support.errors import LtlkitError, ToolError
from solvers.syntax import infix, polish

BUILTIN = "builtin"
_MAX_UNREDUCED_SIZE = 35  # a larger formula loses its pure literals before Spot gets it
# The jobs of a process share these, because a tool's worker is slow to start.
_portfolios = defaultdict[int, dict[tuple[Checker, float], Portfolio]](dict)


class AuditFailure(LtlkitError):
    """The generator and its auditor disagree, so one of them has a bug."""


@dataclass(frozen=True)
class Auditor:
    """An auditor uses Spot or PySAT, or the uncompiled built-in solver if that is missing."""

    logic: Logic
    tool: str
    timeout: float
    hard: bool  # whether the formulas that were kept must also be hard

    @classmethod
    def best(cls, logic: Logic, timeout: float, hard: bool) -> "Auditor":
        """Choose the external tool for `logic` if it starts, and else the built-in solver."""
        auditor = cls(logic, installed_tool(logic) or BUILTIN, timeout, hard)
        try:
            auditor.portfolio.is_satisfiable(Formula((Op.TRUE,)), logic)
        except ToolError as error:
            logging.getLogger("ltlkit").warning("%s; the built-in solver audits instead", error)
            return cls(logic, BUILTIN, timeout, hard)
        except Undecided:
            pass
        return auditor

    @property
    def portfolio(self) -> Portfolio:
        checker = Checker.BUILTIN if self.tool == BUILTIN else Checker.SPOT
        own = _portfolios[os.getpid()]
        if (key := (checker, self.timeout)) not in own:
            own[key] = Portfolio(*key)
        return own[key]

    def audit(self, samples: Sequence[Sample]) -> Counter[bool]:
        """Count the samples that are confirmed (True) and those that time out (False)."""
        counts: Counter[bool] = Counter()
        for sample in samples:
            try:
                if not self._agrees(sample):
                    raise self.failure(sample)
                counts[True] += 1
            except Undecided:
                counts[False] += 1
        return counts

    def _agrees(self, sample: Sample) -> bool:
        formula, portfolio = polish.parse_formula(sample.problem), self.portfolio
        is_large = self.logic == Logic.LTL and formula.size > _MAX_UNREDUCED_SIZE
        if sample.answer == UNSATISFIABLE:
            formula = reduced_for_solving(formula) if is_large else formula
            return not portfolio.is_satisfiable(formula, self.logic)
        if sample.answer == TOO_EASY:
            return not is_hard(formula, self.logic, portfolio)
        if self.hard and not is_hard(formula, self.logic, portfolio):
            return False
        answer = polish.parse_answer(sample.answer, self.logic)
        if is_large and isinstance(answer, Trace):
            formula = reduced_for_checking(formula, answer)
        return portfolio.check(formula, answer).correct

    def failure(self, sample: Sample) -> AuditFailure:
        claims = {UNSATISFIABLE: "is unsatisfiable", TOO_EASY: "is not hard"}
        labelled = f"{'is hard and ' * self.hard}has the answer {sample.answer}"
        claim = claims.get(sample.answer, labelled)
        formula = infix.format_formula(polish.parse_formula(sample.problem))
        return AuditFailure(
            f"the audit failed: the generator says that {formula} {claim}, and {self.tool} "
            "disagrees. No dataset was made. This is a bug in ltlkit; please report the formula"
        )


def end_auditors() -> None:
    """End the workers that have audited for this process."""
    for portfolio in _portfolios.pop(os.getpid(), {}).values():
        portfolio.close()
