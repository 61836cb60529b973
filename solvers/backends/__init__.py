"""Solvers that rest on Spot or PySAT. Each runs in a helper process, under a time limit."""
