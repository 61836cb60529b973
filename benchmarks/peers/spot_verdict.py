"""Print whether the formula on stdin is satisfiable, by Spot's quickest translation."""

import sys

import spot

formula = spot.formula(sys.stdin.read())
formula = spot.from_ltlf(formula) if "--finite" in sys.argv else formula
print("unsat" if formula.translate("low", "any").is_empty() else "sat")
