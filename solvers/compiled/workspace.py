"""The memory of the compiled search, which is one record of fixed size, and its limits.

A search that reaches a limit or spends its budget of steps is *stuck*, and its formula is left to
the uncompiled solvers.
"""

import threading
from typing import Any

import numpy as np

from solvers.compiled.rows import MAX_NAMES, NAME, Array
from solvers.support.jit import helper

Workspace = Any  # one record of `_WORKSPACE`

MAX_TOKENS = 4096
MAX_FORMULA_GATES = 1 << 12
MAX_GATES = 1 << 16  # with the formula unrolled over a lasso
MAX_LENGTH = 62  # of a lasso: its steps are the bits of an integer
MAX_STATES = 1 << 16
MAX_TRANSITIONS = 1 << 18
MAX_DEMANDS = 1 << 21
BUCKETS = 1 << 14
OVERFLOW = 1 << 60  # steps to charge, so that no budget is left

# Besides signals, a step can hold demands on the next one: that a signal holds there, and that an
# `until` or its negation was postponed.
LATER = 2 * MAX_GATES
POSTPONED = LATER + 2 * MAX_FORMULA_GATES
_FACTS = POSTPONED + 2 * MAX_FORMULA_GATES


def _numbers(names: str) -> list[tuple[str, str]]:
    return [(name, "i8") for name in names.split()]


_GATE = _numbers("kind left right temporal chain")
_DECISION = _numbers("choice held choices demands")
_STATE = _numbers("step start end size key chain number transition last_transition")
_TRANSITION = _numbers("start end target promises")
_COMPONENT = _numbers("first entry_promises never_kept")
_WORKSPACE: list[Any] = [
    *_numbers("steps limit"),
    # circuit.py
    *_numbers("name_count gate_count formula_gates"),
    *_numbers("alive"),  # the signal of the steps that a finite trace has, or else TRUE
    ("gates", _GATE, MAX_GATES),
    ("gate_buckets", "i4", BUCKETS),
    ("names", "i2", MAX_NAMES + 1),  # tokens, in order of first appearance
    ("inputs", "i8", NAME + MAX_NAMES),  # per token: its signal, or 0
    ("promise_bit", "i8", MAX_FORMULA_GATES),
    ("operands", "i8", MAX_TOKENS + 2),
    # three_valued.py
    *_numbers("length loop_start"),
    ("certain", "i8", 2 * MAX_FORMULA_GATES),  # per signal: the steps at which it holds for certain
    ("constraints", "i8", MAX_LENGTH),  # per step: a signal that must hold there
    # propagate.py
    *_numbers("held_count choice_count demand_count expanded level conflict"),
    *_numbers("first_transition transition_count"),
    ("is_lenient", "?"),  # read `a U b` as `F b`, which can only add models
    ("reasons", "i8", _FACTS),
    ("held", "i8", _FACTS),
    ("choices", "i8", MAX_GATES),
    ("demands", "i8", 4 * MAX_FORMULA_GATES),
    ("decisions", _DECISION, MAX_GATES + 1),
    ("transitions", _TRANSITION, MAX_TRANSITIONS),
    ("demand_pool", "i4", MAX_DEMANDS),  # the demands of all transitions, end to end
    # bmc.py
    ("unrolled", "i8", MAX_FORMULA_GATES * MAX_LENGTH),
    # tableau.py
    *_numbers("state_count"),
    ("states", _STATE, MAX_STATES),
    ("state_buckets", "i8", BUCKETS),
    ("path", "i8", MAX_STATES),
    ("open_states", "i8", MAX_STATES),
    ("components", _COMPONENT, MAX_STATES),
]
_per_thread = threading.local()


def workspace() -> Array:
    """Return this thread's record, in an array. Only the pages that get used take memory."""
    if not hasattr(_per_thread, "records"):
        _per_thread.records = np.zeros(1, np.dtype(_WORKSPACE, align=True))
    records: Array = _per_thread.records
    return records


@helper
def is_stuck(work: Workspace) -> bool:
    return bool(work.steps > work.limit)
