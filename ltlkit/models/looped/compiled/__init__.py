"""This package builds the looped network's circuits and gradients in compiled kernels."""
