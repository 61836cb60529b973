"""Checking a recorded run against a specification, which is also called offline monitoring.

`table` reads the log, `columns` and `expressions` give each proposition its truth at each row, and
`monitor` evaluates the formulas.
"""
