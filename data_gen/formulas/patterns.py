"""This module draws conjunctions of specification patterns, which resemble real requirements.

Response, precedence, absence and existence are named after the catalogue of Dwyer, Avrunin and
Corbett (ICSE 1999).
"""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random

from data_gen.compiled.text import encode_nodes
from solvers.compiled.rows import NAME, Array, Rows
from solvers.logic.operators import Op
from solvers.syntax.infix import parse_formula

PATTERNS = {
    "response": ["G(a -> F b)", "G(a -> X b)", "G(a -> (b U c))", "G(a -> (b M c))"],
    "precedence": ["!b W a", "a R !b", "G(a -> X(!a W b))"],
    "absence": ["G !a", "G(b -> G !a)", "F b -> (!a U b)", "G(b -> (!a W c))"],
    "existence": ["a", "F a", "F(a & X F b)"],
    "fairness": ["G F a", "G F a -> G F b", "F G a"],
    "mutual exclusion": ["G !(a & b)", "G(a xor b)"],
    "invariance": ["G(a | b)", "G(a <-> X b)"],
}
NEGATED_SHARE = 0.2  # the probability that a pattern's proposition is negated
_MAX_FAILURES = 3000  # give up after so many unwanted conjunctions in a row

_FAMILIES = [[encode_nodes(parse_formula(t).nodes) for t in texts] for texts in PATTERNS.values()]


def draw_specifications(counts: range, wanted: Array, rng: Random) -> Rows:
    """Draw `wanted[size]` conjunctions of `PATTERNS` of each size, as `RowTask.draw` describes."""
    draw_part = partial(draw_pattern, range(NAME, NAME + counts[-1]), rng)
    return draw_conjunctions(draw_part, counts, wanted, rng)


def draw_conjunctions(
    draw_part: Callable[[], list[int]], counts: range, wanted: Array, rng: Random
) -> Rows:
    """Join distinct parts with `&` into `wanted[size]` formulas of each size that they can make."""
    missing = {size: count for size, count in enumerate(wanted.tolist()) if count}
    rows: list[list[int]] = []
    attempts_left = _MAX_FAILURES
    while missing and attempts_left:
        attempts_left -= 1
        target = rng.choice(list(missing))
        parts: list[list[int]] = []
        size = -1
        for _ in range(target):  # bounded, since with one proposition the patterns run out
            if size >= target:
                break
            if (part := draw_part()) not in parts:
                parts.append(part)
                size += len(part) + 1
        tokens = [*[Op.AND.value] * (len(parts) - 1), *(token for part in parts for token in part)]
        if size in missing and sum(token >= NAME for token in set(tokens)) >= counts.start:
            rows.append(tokens)
            attempts_left = _MAX_FAILURES
            missing[size] -= 1
            if not missing[size]:
                del missing[size]
    return Rows.of(rows)


def draw_pattern(symbols: Sequence[int], rng: Random) -> list[int]:
    """Fill a random pattern with random literals. All families of patterns are equally common."""
    chosen = rng.sample(symbols, 3) if len(symbols) >= 3 else rng.choices(symbols, k=3)
    is_negated = [rng.random() < NEGATED_SHARE for _ in chosen]
    return filled(rng.choice(rng.choice(_FAMILIES)), chosen, is_negated)


def filled(pattern: Sequence[int], symbols: Sequence[int], is_negated: Sequence[bool]) -> list[int]:
    """Put a literal in place of each proposition of a pattern, cancelling double negations."""
    tokens: list[int] = []
    for token in pattern:
        if token >= NAME and is_negated[token - NAME]:
            tokens[-1:] = [] if tokens[-1:] == [Op.NOT] else [*tokens[-1:], Op.NOT.value]
        tokens.append(symbols[token - NAME] if token >= NAME else token)
    return tokens
