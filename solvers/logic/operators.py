"""The operators of LTL and propositional logic."""

from enum import IntEnum


class Op(IntEnum):
    FALSE = 0
    TRUE = 1
    NOT = 2
    NEXT = 3
    EVENTUALLY = 4
    ALWAYS = 5
    AND = 6
    OR = 7
    IMPLIES = 8
    EQUIV = 9
    XOR = 10
    UNTIL = 11
    RELEASE = 12
    WEAK_UNTIL = 13
    STRONG_RELEASE = 14


SPELLING = dict(
    zip(
        Op,
        ["0", "1", "!", "X", "F", "G", "&", "|", "->", "<->", "xor", "U", "R", "W", "M"],
        strict=True,
    )
)
OPERATORS = {text: op for op, text in SPELLING.items()}
ARITY = {op: 0 if op <= Op.TRUE else 1 if op <= Op.ALWAYS else 2 for op in Op}
TEMPORAL = frozenset(OPERATORS[letter] for letter in "XFGURWM")
