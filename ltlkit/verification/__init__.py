"""Checking and scoring predictions: `ltlkit verify`. Start at `verify.py`."""
