"""The looped network's circuits and training signals, as Python that numba compiles."""
