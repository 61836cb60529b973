"""Answering a user's formulas: `ltlkit solve`. Start at `session.py`."""
