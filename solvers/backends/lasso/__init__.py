"""SAT-based search for a lasso, a trace that ends in a loop, without building an automaton.

`encoding` turns a formula into a transition system. `fair_cycle` decides it either way, with the
help of `ic3`. `bmc` only finds models, but finds short ones that the fair-cycle search strays past.
"""
