"""Find a trace for each formula with Spot alone, as DeepLTL does, and say how long that took.

    python benchmarks/peers/spot_labels.py FORMULAS

FORMULAS has one formula on each line. Each line of the output has the seconds that Spot's own calls
took and the trace. The process ends at a formula that takes over a second.
"""

import signal
import sys
import time
from pathlib import Path

import spot

for line in Path(sys.argv[1]).read_text().splitlines():
    signal.alarm(1)
    started = time.perf_counter()
    automaton = spot.formula(line).translate()
    automaton.merge_edges()
    trace = str(spot.twa_word(automaton.accepting_run()))
    print(time.perf_counter() - started, trace, flush=True)
