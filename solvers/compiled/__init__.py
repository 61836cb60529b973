"""Labelling and checking many small formulas at once, in loops that numba compiles.

These are the twins of the modules one level up, which take formulas of any size and stand in
whenever a kernel reaches one of its limits. Import this package late: numpy is slow to load.
"""
