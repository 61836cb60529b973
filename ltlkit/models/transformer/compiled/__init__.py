"""CPU kernels for training and beam search, written as Python that numba compiles.

Only `kernels.py` imports from here. `modules.py`, `search.py` and `causal_attention.py` stand in
for parts of the torch model, with the help of `autograd.py` and `weights.py`. The rest is compiled.
"""
