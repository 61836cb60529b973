"""This package labels and checks many small formulas at once, in kernels that numba compiles.

The kernels compute what `solvers.builtin` and `solvers.syntax` do. Those take formulas of any size,
and take over whenever a kernel reaches one of its limits. Import this package late, because numpy
is slow to load.
"""
