"""Solvers that rest on Spot or PySAT. Each runs in a worker process, under a time limit."""
