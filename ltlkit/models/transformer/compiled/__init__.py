"""Hot loops of training on a processor, as Python that numba compiles."""
