"""Testing with z3 whether some values of the variables give a trace or an assignment.

z3 keeps to its own time limit, and so runs in the calling process.
"""
