"""Kernels for attention and beam search. Only `kernels.py` imports from here.

`gpu_attention.py` is Triton. `cpu_attention.py` and `search.py` stand in for parts of the torch
model on a CPU, and call the other files, which are Python that numba compiles.
"""
