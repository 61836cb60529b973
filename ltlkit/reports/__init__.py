"""Showing scores as tables, CSV files, figures and one HTML page. Start at `results.py`."""
