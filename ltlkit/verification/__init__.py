"""Judging answers and adding up their outcomes, for `ltlkit verify` and `ltlkit evaluate`.

The checker itself, which decides whether an answer satisfies a formula, is
`solvers/builtin/checker.py`. `solvers/portfolio.py` chooses between it and Spot, and
`solvers/compiled` holds its compiled twin for large files.

Here, `judge.py` turns the checker's verdict into an outcome, `scoreboard.py` adds the outcomes up,
and `verify.py` does both for a predictions file, with `variants.py` for its renamed variants.
"""
