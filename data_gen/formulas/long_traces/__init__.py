"""These modules build formulas whose shortest satisfying trace has a chosen length.

Searching for the shortest trace would be far too slow at 30 steps. So each formula is built around
a *planted* trace that satisfies it, in a way that proves that no trace has fewer steps or a shorter
loop. The docstring of each construction gives its proof.
"""
