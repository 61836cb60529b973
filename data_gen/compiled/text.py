"""Conversion between rows of tokens and the lines of a data file."""

from collections.abc import Iterable, Sequence

import numpy as np

from data_gen.symbols import MAX_SYMBOLS, SYMBOL_INDEX, SYMBOLS, place
from data_gen.task import Task
from data_gen.tokenizers import POLISH
from solvers.compiled.rows import ARITIES, NAME, PUNCTUATION, Array, Arrays, Rows, span
from solvers.logic.formula import Formula, Node
from solvers.logic.operators import OPERATORS, SPELLING
from solvers.support.jit import helper, kernel
from solvers.syntax import polish

_SPELLINGS: dict[int, str] = {
    **{op.value: text for op, text in SPELLING.items()},
    **PUNCTUATION,
    **{NAME + index: polish.token_of(name) for index, name in enumerate(SYMBOLS)},
}
TOKENS = {text: token for token, text in _SPELLINGS.items()}
_WIDEST = 7
# Per token: its bytes, and in the last place how many they are.
_BYTES = np.frombuffer(
    bytearray().join(
        text.encode().ljust(_WIDEST) + bytes([len(text)])
        for text in (_SPELLINGS.get(token, "") for token in range(len(ARITIES)))
    ),
    np.uint8,
).reshape(-1, _WIDEST + 1)
_X, _O, _R = (TOKENS[letter] for letter in "xor")
_QUOTE, _NEWLINE = b'"\n'

# For `encode_plain`: bytes that UTF-8 never uses stand in for the longer operators.
_STAND_INS = {b"xor": b"\xfd", b"<->": b"\xfe", b"->": b"\xff"}
_BYTE_TOKENS = {_STAND_INS.get(s.encode(), s.encode()): token for s, token in TOKENS.items()}
_BY_BYTE = np.array([_BYTE_TOKENS.get(bytes([byte]), -1) for byte in range(256)], np.int16)


def encode(text: str) -> list[int]:
    """Return the tokens of a problem or an answer that is in normal form."""
    return [TOKENS[token] for token in polish.tokenize(text)]


def encode_plain(lines: Sequence[str]) -> Rows | None:
    """Encode Polish lines all at once, or give None if one has a quote, a space or a stray sign."""
    text = "\n".join([*lines, ""])
    if not text.isascii():
        return None
    data = text.encode()
    for spelling, stand_in in _STAND_INS.items():
        data = data.replace(spelling, stand_in)
    characters = np.frombuffer(data, np.uint8)
    is_end = characters == _NEWLINE
    tokens, lengths = _BY_BYTE[characters[~is_end]], np.diff(np.flatnonzero(is_end), prepend=-1) - 1
    is_plain = len(lengths) == len(lines) and tokens.min(initial=0) >= 0
    return Rows.of_lengths(tokens, lengths) if is_plain else None


def encode_polish(lines: Sequence[str]) -> Rows:
    """Encode formulas or answers that are in normal form."""
    return encode_plain(lines) or Rows.of(list(map(encode, lines)))


def encode_lines(task: Task, lines: Sequence[str]) -> Rows:
    """Encode lines of any task. A task without operators numbers its own tokens in their place."""
    if task.tokenizer is POLISH:
        return encode_polish(lines)
    if len(task.tokens) > NAME or len(task.tokenizer.symbols) > len(SYMBOLS):
        raise ValueError(f"a task may have {NAME} tokens of its own and {len(SYMBOLS)} symbols")
    numbers = {token: NAME + index for token, index in task.tokenizer.index.items()}
    numbers |= {token: index for index, token in enumerate(task.tokens)}
    return Rows.of([[numbers[token] for token in task.tokenizer.tokenize(x)] for x in lines])


def encode_nodes(nodes: Iterable[Node]) -> list[int]:
    return [NAME + SYMBOL_INDEX[node] if isinstance(node, str) else node for node in nodes]


def encode_formulas(formulas: Iterable[Formula]) -> Rows:
    """Encode a user's formulas with standard symbols, except those too large for any dataset."""
    fitting = (formula for formula in formulas if len(formula.names) <= MAX_SYMBOLS)
    return Rows.of([encode_nodes(x.renamed(place(x.names, 0)).nodes) for x in fitting])


def decode(tokens: Array) -> str:
    return polish.join(map(_SPELLINGS.__getitem__, tokens.tolist()))


def render(problems: Rows, answers: Rows, rows: Array) -> Rows:
    """Write the problem and the answer of each of `rows` as the bytes of two lines."""
    tokens = len(problems.values) + len(answers.values)
    out = np.empty(_WIDEST * tokens + 2 * len(problems), np.uint8)
    bounds = np.zeros(len(rows) + 1, np.int64)
    _render(problems.arrays, answers.arrays, rows, _BYTES, (out, bounds))
    return Rows(out[: bounds[-1]], bounds)


def parse_problems(lines: Sequence[str], allowed: Iterable[str]) -> Rows | None:
    """Encode formulas in normal form over `a` to `z`, or return None if a line is anything else."""
    if (rows := encode_plain(lines)) is None:
        return None
    is_allowed = np.arange(len(ARITIES)) >= NAME
    is_allowed[[OPERATORS[text] for text in allowed if text in OPERATORS]] = True
    return rows if _are_trees(rows.values, rows.bounds, is_allowed) else None


@kernel
def _render(
    problems: Arrays, answers: Arrays, rows: Array, spellings: Array, lines: Arrays
) -> None:
    out, bounds = lines
    for index in range(len(rows)):
        at = _write_line(*span(problems, rows[index]), spellings, out, bounds[index])
        bounds[index + 1] = _write_line(*span(answers, rows[index]), spellings, out, at)


@helper
def _write_line(tokens: Array, start: int, end: int, spellings: Array, out: Array, at: int) -> int:
    for index in range(start, end):
        token = np.uint16(tokens[np.uint64(index)])
        if token == _X and index + 2 < end and tokens[index + 1] == _O and tokens[index + 2] == _R:
            out[at], out[at + 1], out[at + 2] = _QUOTE, spellings[token, 0], _QUOTE
            at += 3
            continue
        # Three bytes are always written, which is quicker than a branch on the operator.
        for offset in range(3):
            out[np.uint64(at + offset)] = spellings[token, offset]
        for offset in range(3, spellings[token, _WIDEST]):
            out[at + offset] = spellings[token, offset]
        at += spellings[token, _WIDEST]
    out[at] = _NEWLINE
    return at + 1


@kernel
def _are_trees(tokens: Array, bounds: Array, is_allowed: Array) -> bool:
    """Tell whether every row is one complete formula made of allowed tokens."""
    for row in range(len(bounds) - 1):
        missing = 1
        for index in range(bounds[row], bounds[row + 1]):
            if not missing or not is_allowed[tokens[index]]:
                return False
            missing += ARITIES[tokens[index]] - 1
        if missing:
            return False
    return True
