"""Judging answers and adding up their outcomes, for `ltlkit verify` and `ltlkit evaluate`.

The checker itself, which decides whether an answer satisfies a formula, is
`solvers/builtin/checker.py`. `solvers/portfolio.py` chooses between it and Spot, and
`solvers/compiled` holds its compiled twin.

Here, `judge.py` turns pairs of a formula and an answer into outcomes, and `scoreboard.py` adds the
outcomes up. `verify.py` does both for a predictions file, with `variants.py` for its renamed
variants and `baseline.py` for a trivial score to compare with. `replies.py` brings the replies to a
dataset's samples to the judge.
"""
