"""This package draws, hashes and writes many problems at once, in kernels that numba compiles."""
