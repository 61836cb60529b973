"""A second opinion on the generator's labels and rejections, from code that had no part in them."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from data_gen.datasets.folder import Sample
from data_gen.pipeline.candidates import TOO_EASY
from solvers.hardness import is_hard
from solvers.logic.answers import Trace
from solvers.logic.formula import Formula, Logic
from solvers.logic.operators import Op
from solvers.logic.pure_literals import reduced_for_checking, reduced_for_solving
from solvers.portfolio import Checker, Portfolio, tool_of
from solvers.specs.deepltl import TIMED_OUT, UNSATISFIABLE
from solvers.support.budget import Undecided
from solvers.support.errors import LtlkitError, ToolError
from solvers.syntax import infix, polish

BUILTIN = "builtin"
_LARGEST_UNAIDED = 35  # in a larger formula, names are pinned before Spot gets it

_log = logging.getLogger("ltlkit")


class Disagreement(LtlkitError):
    """The generator and its auditor cannot both be right."""


@dataclass(frozen=True)
class Auditor:
    """Spot or PySAT. Where that is missing, the uncompiled built-in solver."""

    logic: Logic
    tool: str
    timeout: float
    hard: bool  # whether the formulas that were kept should be

    @classmethod
    def best(cls, logic: Logic, timeout: float, hard: bool) -> "Auditor":
        auditor = cls(logic, tool_of(logic) or BUILTIN, timeout, hard)
        try:
            auditor.portfolio.is_satisfiable(Formula((Op.TRUE,)), logic)
        except ToolError as error:
            _log.warning("%s; the built-in solver audits instead", error)
            return cls(logic, BUILTIN, timeout, hard)
        except Undecided:
            pass
        return auditor

    @property
    def portfolio(self) -> Portfolio:
        checker = Checker.BUILTIN if self.tool == BUILTIN else Checker.SPOT
        return _shared(checker, self.timeout, os.getpid())

    def audit(self, samples: Sequence[Sample]) -> Counter[bool]:
        """How many were confirmed (True), and how many timed out (False)."""
        counts: Counter[bool] = Counter()
        for sample in samples:
            try:
                if not self._agrees(sample):
                    raise self._disagreement(sample)
                counts[True] += 1
            except Undecided:
                counts[False] += 1
        return counts

    def own_labels(self, samples: Sequence[Sample]) -> list[Sample]:
        """The samples with the tool's own answers in place of ours."""
        return [Sample(sample.problem, self._own_label(sample)) for sample in samples]

    def _agrees(self, sample: Sample) -> bool:
        formula, portfolio = polish.parse_formula(sample.problem), self.portfolio
        is_large = self.logic == Logic.LTL and formula.size > _LARGEST_UNAIDED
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

    def _own_label(self, sample: Sample) -> str:
        try:
            answer = self.portfolio.solve(polish.parse_formula(sample.problem), self.logic).answer
        except Undecided:
            return TIMED_OUT
        if sample.answer != TIMED_OUT and sample.has_answer != (answer is not None):
            raise self._disagreement(sample)
        return UNSATISFIABLE if answer is None else polish.format_answer(answer)

    def _disagreement(self, sample: Sample) -> Disagreement:
        claims = {UNSATISFIABLE: "is unsatisfiable", TOO_EASY: "is not hard"}
        claim = claims.get(
            sample.answer, f"{'is hard and ' * self.hard}has the answer {sample.answer}"
        )
        formula = infix.format_formula(polish.parse_formula(sample.problem))
        return Disagreement(
            f"the audit failed: the generator says that {formula} {claim}, and {self.tool} "
            "disagrees. No dataset was made. This is a bug in ltlkit; please report the formula"
        )


@cache
def _shared(checker: Checker, timeout: float, process: int) -> Portfolio:
    """One for all the jobs of a process, because its helper takes a while to start."""
    return Portfolio(checker, timeout)
