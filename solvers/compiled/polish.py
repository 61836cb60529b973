"""The compiled version of `solvers.syntax.polish`, for texts without spaces over single letters.

Like `infix.py`, it declines everything else, and leaves that to the uncompiled parser.
"""

import numpy as np

from solvers.compiled import rows
from solvers.compiled.infix import find_name
from solvers.compiled.rows import LOOP_CLOSE, LOOP_OPEN, NAME, STEP_END, Array
from solvers.logic.operators import Op
from solvers.support.jit import helper
from solvers.syntax.polish import POLISH_OPERATORS

NOT_POLISH, UNSURE = 0, -1  # in place of a number of tokens

_OTHER = -1
_MEANINGS = {sign: op.value for sign, op in POLISH_OPERATORS.items()}
_MEANINGS |= {";": STEP_END, "{": LOOP_OPEN, "}": LOOP_CLOSE}
_MEANINGS |= dict.fromkeys("abcdefghijklmnopqrstuvwxyz", NAME)
_BY_BYTE = np.array([_MEANINGS.get(chr(byte), _OTHER) for byte in range(256)], np.int8)
_XOR, _EQUIV, _IMPLIES = (int.from_bytes(word) for word in (b"xor", b"<->", b"->"))
_QUOTE, _ONE = b'"1'


@helper
def read_polish(
    text: Array, at: int, end: int, is_trace: bool, spans: Array, names: int, out: Array
) -> tuple[int, int]:
    """Write the tokens, and return their number and that of the known names.

    A text that the uncompiled parser may yet read, by its rules on quotes and `xor`, is UNSURE.
    """
    count, missing, loops, failure = 0, 1, 0, NOT_POLISH
    while at < end:
        token, width = _token(text, at, end)
        if token == Op.XOR.value or text[at] == _QUOTE:
            failure = UNSURE
        if token == NAME:
            index = find_name(text, at, at + 1, spans, names)
            token, names = NAME + index, max(names, index + 1)
        at += width
        if token == _OTHER or names > rows.MAX_NAMES:
            return failure, 0
        if token == LOOP_OPEN:
            is_in_place = is_trace and (count == 0 or out[count - 1] == STEP_END)
            loops += 1
        elif token == STEP_END or token == LOOP_CLOSE:
            is_in_place = is_trace and not missing and (token == STEP_END or at == end)
            missing = token == STEP_END
        else:
            is_in_place = missing > 0
            missing += rows.ARITIES[token] - 1
        if not is_in_place:
            return failure, 0
        out[count] = token
        count += 1
    if missing or loops != is_trace or (is_trace and out[count - 1] != LOOP_CLOSE):
        return failure, 0
    return count, names


@helper
def read_assignment(
    text: Array, start: int, end: int, spans: Array, names: int, out: Array
) -> tuple[int, int]:
    """Write a well-formed assignment such as `a1b0` as a loop of one step."""
    out[0], out[1], count = LOOP_OPEN, Op.TRUE.value, 1 + (start == end)
    for at in range(start, end, 2):
        index = find_name(text, at, at + 1, spans, names)
        if index == rows.MAX_NAMES:
            return NOT_POLISH, 0
        names = max(names, index + 1)
        out[count] = Op.AND.value
        count += at + 2 < end
        out[count] = Op.NOT.value
        count += text[at + 1] != _ONE
        out[count] = NAME + index
        count += 1
    out[count] = LOOP_CLOSE
    return count + 1, names


@helper
def _token(text: Array, at: int, end: int) -> tuple[int, int]:
    """Return the token that starts here, and its number of characters."""
    packed = 0
    for position in range(at, at + 3):
        packed = packed << 8 | (text[position] if position < end else 0)
    if packed == _XOR or packed == _EQUIV:
        return Op.XOR.value if packed == _XOR else Op.EQUIV.value, 3
    if packed >> 8 == _IMPLIES:
        return Op.IMPLIES.value, 2
    return int(_BY_BYTE[text[at]]), 1
