"""The predictions format: `record.py` writes it, and the other modules read it."""
