"""Measures that need no model, such as alpha-covariance and confidence intervals."""
