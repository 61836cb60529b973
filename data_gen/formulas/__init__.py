"""Families of formulas to draw, and the labelling of formulas."""
