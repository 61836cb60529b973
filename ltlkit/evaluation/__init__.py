"""Scoring models on a test set, for `ltlkit evaluate`. Start at `evaluate.py`."""
