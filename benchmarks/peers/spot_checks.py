"""Check each LTL prediction with Spot alone, and print the numbers of the lines that are wrong.

    python benchmarks/peers/spot_checks.py PREDICTIONS

It asks for Spot's quickest translation, which on such formulas is many times quicker than the
default one.
"""

import json
import sys
from pathlib import Path

import spot

wrong = []
for number, line in enumerate(Path(sys.argv[1]).read_text().splitlines(), start=1):
    record = json.loads(line)
    allowed = spot.parse_word(record["answer"]).as_automaton()
    violating = spot.formula.Not(spot.formula(record["formula"])).translate("low", "any")
    if allowed.is_empty() or allowed.intersects(violating):
        wrong.append(number)
print(json.dumps(wrong))
