"""The table of operators: the code, arity, fragment and spellings of each one.

An operator's code is its number in rows of tokens, in the hashes that assign formulas to splits,
and in stored weights, so a code never changes. The order of the rows means nothing, and whatever
is derived from the table is sorted by code.

To add an operator, give it a row with one of the free codes, 25 to 31. (The codes 15 to 18 are
the punctuation of traces, and propositions start at 32; see `solvers.compiled.rows`.) Put it in a
new fragment. The fragments of a `Logic` decide what `--operators all` draws and which tokens a
model has, so the existing ones must stay as they are.
"""

from dataclasses import dataclass
from enum import IntEnum, unique

BOOLEAN, FUTURE, PAST = "Boolean", "future", "past"  # the fragments; all but the first are temporal
_IMPLIES = "implies imply implication then => --> ==> → ⇒ ⟶ ⟹ ⊃"
_EQUIV = "equivalent equiv equal equals double_implies iff xnor <=> <--> <==> ↔ ⇔ ⟷ ⟺ ≡"


@dataclass(frozen=True)
class Definition:
    """One row of the table. Spaces separate the spellings in a field."""

    code: int
    arity: int
    fragment: str
    spelling: str  # the canonical one, which infix text and Polish notation are written with
    infix: str  # other signs, words and capital letters that the infix reader accepts
    polish: str = ""  # other signs that the Polish reader accepts
    lbt: str = ""  # replaces the canonical spelling in LBT's syntax; the first one is written


@unique
class Op(IntEnum):
    """An operator or a constant. As an integer it is its code."""

    definition: Definition

    FALSE = Definition(0, 0, BOOLEAN, "0", "false ⊥", lbt="f 0")
    TRUE = Definition(1, 0, BOOLEAN, "1", "true ⊤", lbt="t 1")
    NOT = Definition(2, 1, BOOLEAN, "!", "not negation ~ ¬")
    NEXT = Definition(3, 1, FUTURE, "X", "next wx ○ ◯")
    EVENTUALLY = Definition(4, 1, FUTURE, "F", "eventually finally <> ◇ ◊ ♢ ⋄")
    ALWAYS = Definition(5, 1, FUTURE, "G", "always globally [] □ ◻ ☐ ⬜")
    AND = Definition(6, 2, BOOLEAN, "&", "and && /\\ ∧ ⋀")
    OR = Definition(7, 2, BOOLEAN, "|", "or || \\/ ∨ ⋁")
    IMPLIES = Definition(8, 2, BOOLEAN, "->", _IMPLIES, ">", lbt="i")
    EQUIV = Definition(9, 2, BOOLEAN, "<->", _EQUIV, lbt="e")
    XOR = Definition(10, 2, BOOLEAN, "xor", "^ ⊕ ⊻", polish="^", lbt="^")
    UNTIL = Definition(11, 2, FUTURE, "U", "until stronguntil strong_until")
    RELEASE = Definition(12, 2, FUTURE, "R", "release releases V", lbt="V R")
    WEAK_UNTIL = Definition(13, 2, FUTURE, "W", "weakuntil weak_until")
    STRONG_RELEASE = Definition(14, 2, FUTURE, "M", "strong_release")
    YESTERDAY = Definition(19, 1, PAST, "Y", "yesterday previously ● ⊖")
    WEAK_YESTERDAY = Definition(20, 1, PAST, "Z", "")
    ONCE = Definition(21, 1, PAST, "O", "once ◆ ⧫ ♦ ⟐")
    HISTORICALLY = Definition(22, 1, PAST, "H", "historically ■ ◼ ⊟")
    SINCE = Definition(23, 2, PAST, "S", "since")
    TRIGGERED = Definition(24, 2, PAST, "T", "triggered")

    def __new__(cls, definition: Definition) -> "Op":
        op = int.__new__(cls, definition.code)
        op._value_, op.definition = definition.code, definition
        return op

    @staticmethod
    def constant(value: bool) -> "Op":
        """Return the constant that has this truth value."""
        return Op.TRUE if value else Op.FALSE


TABLE = {op: op.definition for op in sorted(Op)}
ARITY = {op: row.arity for op, row in TABLE.items()}
SPELLING = {op: row.spelling for op, row in TABLE.items()}
PAST_OPERATORS = frozenset(op for op, row in TABLE.items() if row.fragment == PAST)
WEAK_PAST = frozenset({Op.WEAK_YESTERDAY, Op.HISTORICALLY, Op.TRIGGERED})  # true before the start
UNIVERSAL = frozenset({Op.ALWAYS, Op.RELEASE, Op.HISTORICALLY, Op.TRIGGERED})  # ask of every step
# The tokens of Polish notation. With past operators, a name such as `Top` would be a formula.
OPERATORS = {text: op for op, text in SPELLING.items() if op not in PAST_OPERATORS}
TEMPORAL = frozenset(op for op, row in TABLE.items() if row.fragment != BOOLEAN)
