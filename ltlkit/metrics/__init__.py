"""Measures that need no model: alpha-covariance, confidence intervals and others."""
