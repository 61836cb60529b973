"""The built-in checker and solver. Both are exact, and need neither Spot nor PySAT.

They raise `Undecided` when their budget runs out; they never guess.
"""

from solvers.builtin.checker import check
from solvers.builtin.solver import count_models, solve

__all__ = ["check", "count_models", "solve"]
