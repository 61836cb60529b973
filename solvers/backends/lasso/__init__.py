"""SAT-based search for a lasso, on PySAT. It copes with formulas whose automata are far too large.

`walk` decides both ways. `bounded` only finds models, but finds some that the walk strays past.
"""
