"""This package answers a user's formulas, for `ltlkit solve` and `ltlkit.solve`.

`options.py` declares the options. `session.py` reads the input and chooses the model. `queries.py`
turns each question into a pending record: a formula to satisfy, which has no answer yet.
`solver.py` asks the model or the classical solvers for an answer and has it checked;
`solvers/portfolio.py` holds both solvers and checker.
"""
