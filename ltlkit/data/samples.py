"""The sample of the public API."""

from data_gen.datasets import folder
from ltlkit.data.formulas import Formula
from solvers.specs.deepltl import UNSATISFIABLE
from solvers.syntax import polish


class Sample(folder.Sample):
    """A sample is a problem and its label, as the two lines of a data file.

    >>> sample = Sample("&!cU1a", "&a!c;{1}")
    >>> print(sample.formula, sample.satisfiable)
    !c & (1 U a) True
    """

    __slots__ = ()

    @property
    def formula(self) -> Formula:
        """The problem as a formula, for the tasks `ltl` and `prop`."""
        return Formula(polish.parse_formula(self.problem).nodes)

    @property
    def satisfiable(self) -> bool:
        """Whether the label is an answer, and not the mark `{0}` for a formula that has none."""
        return self.answer != UNSATISFIABLE
