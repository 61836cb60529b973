"""This package holds the vector instructions from which the networks' kernels are built."""
