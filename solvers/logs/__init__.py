"""Checking a recorded run against a specification, which is also called offline monitoring.

`formats` reads a log into a `table`, and `cases` splits its rows into traces, in the order of their
`times`. `propositions` finds where each proposition holds, through `columns` and `expressions`.
`monitor` then has `evaluation` judge each formula, and `triggers` tell if a pass means anything.
"""
