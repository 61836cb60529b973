"""This module draws conjunctions of specification patterns, which resemble real requirements.

Response, precedence, absence and existence are named after the catalogue of Dwyer, Avrunin and
Corbett (ICSE 1999).
"""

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
_NEGATED_SHARE = 0.2  # the probability that a pattern's proposition is negated
_MAX_FAILURES = 3000  # give up after so many unwanted conjunctions in a row

_FAMILIES = [[encode_nodes(parse_formula(t).nodes) for t in texts] for texts in PATTERNS.values()]


def draw_specifications(counts: range, wanted: Array, rng: Random) -> Rows:
    """Draw `wanted[size]` conjunctions of each size, as `RowTask.draw` describes.

    A family of patterns is picked first, so that all families are equally common.
    """
    symbols = range(NAME, NAME + counts[-1])
    missing = {size: count for size, count in enumerate(wanted.tolist()) if count}
    rows: list[list[int]] = []
    attempts_left = _MAX_FAILURES
    while missing and attempts_left:
        attempts_left -= 1
        target = rng.choice(list(missing))
        parts: list[list[int]] = []
        size = -1
        for _ in range(target):  # bounded, since with one proposition the patterns run out
            if size < target and (part := _pattern(symbols, rng)) not in parts:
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


def _pattern(symbols: range, rng: Random) -> list[int]:
    """Instantiate a random pattern with random literals, cancelling double negations."""
    chosen = rng.sample(symbols, 3) if len(symbols) >= 3 else rng.choices(symbols, k=3)
    is_negated = [rng.random() < _NEGATED_SHARE for _ in chosen]
    tokens: list[int] = []
    for token in rng.choice(rng.choice(_FAMILIES)):
        if token >= NAME and is_negated[token - NAME]:
            tokens[-1:] = [] if tokens[-1:] == [Op.NOT] else [*tokens[-1:], Op.NOT.value]
        tokens.append(chosen[token - NAME] if token >= NAME else token)
    return tokens
