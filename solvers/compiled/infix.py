"""The compiled version of `solvers.syntax.infix`, for text as programs print it.

It reads ASCII with the canonical spelling of each operator, and declines everything else, mistakes
included. Such text is left to the uncompiled parser, which also has the error messages.
"""

import numpy as np

from solvers.compiled import rows
from solvers.compiled.rows import LOOP_CLOSE, LOOP_OPEN, NAME, STEP_END, Array
from solvers.logic.operators import ARITY, OPERATORS, Op
from solvers.support.jit import helper
from solvers.syntax.dialects import SPOT
from solvers.syntax.lexer import LETTERS

_OPEN, _CLOSE, _SPACE, _WORD, _DECLINED = range(-5, 0)  # negative, so that no token has them
_QUOTE, _DOT, _BRACE, _ZERO, _NINE, _LOWER_A, _LOWER_Z, _MINUS, _LESS, _GREATER = b'".{09az-<>'
_XOR, _CYCLE, _TRUE, _FALSE = (int.from_bytes(w) for w in (b"xor", b"cycle", b"true", b"false"))
_LOWER_CASE = int.from_bytes(b" " * 5)


def _byte_table(meanings: dict[str, int]) -> Array:
    return np.array([meanings.get(chr(byte), _DECLINED) for byte in range(256)], np.int8)


_WORD_BYTES = [chr(byte) for byte in range(128) if chr(byte).isalnum() or chr(byte) == "_"]
_SINGLE = {s: op.value for s, op in OPERATORS.items() if len(s) == 1 and not s.isalpha()}
_SINGLE |= {letter: LETTERS[letter] for letter in SPOT.letters}
_MARKS = {"(": _OPEN, ")": _CLOSE, ";": STEP_END, "}": LOOP_CLOSE, " ": _SPACE}
_KINDS = _byte_table(_SINGLE | _MARKS | dict.fromkeys(_WORD_BYTES, _WORD))
_LETTERS = _byte_table(_SINGLE)  # as a word of their own
_MAY_BE_GLUED = np.isin(_LETTERS, (Op.NEXT, Op.EVENTUALLY, Op.ALWAYS))
# A quoted name with a sign or a set may be a comparison, which has more meaning than a proposition.
_MAY_BE_QUOTED = np.array([32 <= byte < 127 and byte not in b'"\\<=>{' for byte in range(256)])
_ARITIES = rows.token_table(ARITY, default=-1)  # read only below NAME, where -1 marks punctuation
_PRECEDENCES = rows.token_table(SPOT.precedence)
_GROUPS_LEFT = rows.token_table(dict.fromkeys(SPOT.groups_right, False), default=True)


@helper
def lex(text: Array, at: int, end: int, spans: Array, names: int, out: Array) -> tuple[int, int]:
    """Write the tokens, and return their number (0 if declined) and that of the known names."""
    count = 0
    while at < end:
        start, token, name_end = at, _KINDS[text[at]], at
        at += 1
        if token == _SPACE:
            continue
        if token == _WORD:
            while at < end and (_KINDS[text[at]] == _WORD or text[at] == _DOT):
                at += 1
            for position in range(start, start + _glued_operators(text, start, at)):
                out[count] = _LETTERS[text[position]]
                start, count = start + 1, count + 1
            token, name_end = _word(text, start, at), at
            if token == LOOP_OPEN:
                token = token if at < end and text[at] == _BRACE else _DECLINED
                at += 1
        elif text[start] == _QUOTE:
            while at < end and _MAY_BE_QUOTED[text[at]]:
                at += 1
            token = NAME if start + 1 < at < end and text[at] == _QUOTE else _DECLINED
            start, name_end, at = start + 1, at, at + 1
        elif token == _DECLINED:
            arrow = start + (text[start] == _LESS)
            if arrow + 1 < end and text[arrow] == _MINUS and text[arrow + 1] == _GREATER:
                token, at = Op.EQUIV.value if arrow > start else Op.IMPLIES.value, arrow + 2
        if token == NAME:
            index = find_name(text, start, name_end, spans, names)
            token = NAME + index if index < rows.MAX_NAMES else _DECLINED
            names = max(names, index + 1)
        if token == _DECLINED:
            return 0, names
        out[count] = token
        count += 1
    return count, names


@helper
def _glued_operators(text: Array, start: int, end: int) -> int:
    """Count the letters at the start of a word such as `GFa` that are split off as operators."""
    run = start
    while run < end and _MAY_BE_GLUED[text[run]]:
        run += 1
    if run == end:
        return run - start - 1
    is_glued = _LOWER_A <= text[run] <= _LOWER_Z
    for position in range(run + 1, end):
        is_glued &= _ZERO <= text[position] <= _NINE
    return run - start if is_glued else 0


@helper
def _word(text: Array, start: int, end: int) -> int:
    if end - start == 1 and _LETTERS[text[start]] != _DECLINED:
        return int(_LETTERS[text[start]])
    if _ZERO <= text[start] <= _NINE:
        return _DECLINED
    packed = 0
    for position in range(start, min(end, start + 6)):
        packed = packed << 8 | text[position]
    if packed | _LOWER_CASE >> 8 == _TRUE or packed | _LOWER_CASE == _FALSE:
        return Op.TRUE.value if end - start == 4 else Op.FALSE.value
    return Op.XOR.value if packed == _XOR else LOOP_OPEN if packed == _CYCLE else NAME


@helper
def find_name(text: Array, start: int, end: int, spans: Array, names: int) -> int:
    """Return the name's number. A new name is noted in `spans`, and gets the number `names`."""
    spans[2 * names], spans[2 * names + 1] = start, end
    index = 0
    while True:
        other = spans[2 * index]
        if text[other] == text[start] and spans[2 * index + 1] - other == end - start:
            offset = 1
            while start + offset < end and text[start + offset] == text[other + offset]:
                offset += 1
            if start + offset == end:
                return index
        index += 1


@helper
def reorder(lexed: Array, count: int, is_trace: bool, waiting: Array, out: Array) -> int:
    """Put the tokens in prefix order, ending at `out[count]`, and return where they start.

    This is operator-precedence parsing from right to left. It returns `count` for a mistake.
    """
    top, depth, wants_operand = count, 0, True
    end, loops = count - is_trace, 0
    if is_trace:
        if not count or lexed[end] != LOOP_CLOSE:
            return count
        top -= 1
        out[top] = LOOP_CLOSE
    index = end
    while index >= 0:
        index -= 1
        token = np.int64(lexed[index]) if index >= 0 else _SPACE
        arity = 0 if token >= NAME else _ARITIES[token] if token >= 0 else -1
        if wants_operand != (arity == 0 or token == _CLOSE):
            return count
        if arity == 2 or (arity < 0 and token != _CLOSE):
            least = _PRECEDENCES[token] + _GROUPS_LEFT[token] if arity == 2 else 0
            while (
                depth and waiting[depth - 1] != _CLOSE and _PRECEDENCES[waiting[depth - 1]] >= least
            ):
                depth, top = depth - 1, top - 1
                out[top] = waiting[depth]

        if arity == 2 or token == _CLOSE:
            waiting[depth] = token
            depth, wants_operand = depth + 1, True
        elif arity >= 0:
            top, wants_operand = top - 1, False
            out[top] = token
        elif (token == _OPEN) != (depth > 0) or token == LOOP_CLOSE:
            return count
        elif token == _OPEN:
            depth -= 1
        elif token != _SPACE:
            if not is_trace or (token == LOOP_OPEN and index and lexed[index - 1] != STEP_END):
                return count
            top, loops, wants_operand = top - 1, loops + (token == LOOP_OPEN), token == STEP_END
            out[top] = token
    return top if loops == is_trace else count
