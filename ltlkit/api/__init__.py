"""The public Python functions, with a module for each job.

Bad input raises `LtlkitError`, with the message that the command would print.
"""

from ltlkit.api.making import Dataset, Run, generate, train
from ltlkit.api.solving import Result, solve, solve_each
from ltlkit.api.verifying import Report, verify

# A pickle from version 0.1.0 names these as members of this module.
__all__ = [
    "Dataset",
    "Report",
    "Result",
    "Run",
    "generate",
    "solve",
    "solve_each",
    "train",
    "verify",
]
