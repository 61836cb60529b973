"""This module lets a model race against the classical solvers of the portfolio.

It is imported only inside a worker process (`solvers/backends/worker.py`).
"""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from ltlkit.config.metadata import Decoding
from ltlkit.runs.proposers import load_proposer
from solvers import builtin
from solvers.logic.answers import Answer
from solvers.logic.formula import Formula, Logic
from solvers.support.budget import QUICK_STEPS, Budget, Undecided
from solvers.support.errors import InputError
from solvers.syntax import polish

os.environ["OMP_NUM_THREADS"] = "1"  # The other members of the race need the cores too.
_load = cache(load_proposer)


def solve(formula: Formula, run: Path, decoding: Decoding, device: str) -> Answer:
    """Return the model's first correct candidate, since a wrong one must not end the race."""
    model = _load(run, device)
    (candidates,) = model.proposals([formula], decoding)
    for text in candidates if isinstance(candidates, list) else []:
        with suppress(InputError, Undecided):
            answer = polish.parse_answer(text, Logic(model.task.name))
            if builtin.check(formula, answer, Budget(QUICK_STEPS)).correct:
                return answer
    raise Undecided("the model found no answer")
