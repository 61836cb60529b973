"""The infix dialects of Spot, Spin, NuSMV, BLACK and Aalta, and that of MLTL.

Dialects differ in how operators group and in what is printed. The reader accepts every tool's signs
in every dialect.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from solvers.logic.operators import ARITY, OPERATORS, PAST_OPERATORS, SPELLING, Op

UNARY = 10  # above every dialect's binary operators
_PAST = " ".join(SPELLING[op] for op in PAST_OPERATORS)


def _levels(*loosest_first: str) -> dict[Op, int]:
    """Number the precedence levels, each given as its operators separated by spaces."""
    levels = {
        OPERATORS[sign]: level
        for level, signs in enumerate(loosest_first, start=1)
        for sign in signs.split()
    }
    levels |= dict.fromkeys((Op.SINCE, Op.TRIGGERED), levels[Op.UNTIL])
    return levels | {op: UNARY for op in Op if ARITY[op] == 1}


def _spelling(changes: Mapping[str, str], lacks: str = "") -> dict[Op, str]:
    """Spell the operators canonically but for `changes`, and leave out those in `lacks`."""
    return {op: changes.get(s, s) for op, s in SPELLING.items() if s not in lacks.split()}


@dataclass(frozen=True)
class Dialect:
    """A dialect holds the precedences and spellings of one tool's infix syntax."""

    name: str
    precedence: Mapping[Op, int]
    groups_right: frozenset[Op]
    letters: str  # always operators; the other letters are so only where no name can stand
    spelling: Mapping[Op, str]  # of the operators that the tool has
    splits_words: bool = False  # `GFa` is `G F a`
    splits_all_words: bool = False  # as Spot does, so that `Grant` is `G rant`
    is_boolean: bool = False  # as in Spot, `a=0` is `!a`, and `*` and `+` are `&` and `|`
    is_spin_f: bool = False  # As `spin -f` does, it leaves Boolean parentheses to C.
    closes_one_level: bool = False  # An operator ends the right operand of only one other.
    tight_signs: frozenset[str] = frozenset()  # C's bitwise operators
    words: Mapping[str, Op] = field(default_factory=dict)  # that only this tool has
    is_finite: bool = False  # On finite traces, `WX` differs from `X`, and `last` is known.
    has_weak_next: bool = False  # On finite traces `X` is weak and `X[!]` strong, as in Spot.
    keeps_bounds: bool = False  # `F[1..3]` is not expanded, since a log is checked directly.
    # The last two hold what one file shows of its words.
    splits: Mapping[str, str] = field(default_factory=dict)  # from `Fship` to `F ship`
    constants: frozenset[str] = frozenset()  # words that stand only on the right of `=`

    @property
    def has_c_terms(self) -> bool:
        """Tell whether expressions are those of C, in which a number is also a truth value."""
        return bool(self.tight_signs)


SPOT = Dialect(
    "spot",
    _levels("-> <->", "|", "xor", "&", "U R W M"),
    frozenset(OPERATORS[sign] for sign in ("->", "<->", "U", "R", "W", "M"))
    | {Op.SINCE, Op.TRIGGERED},
    "XFGURWMV",
    SPELLING,
    splits_words=True,
)
FINITE = replace(SPOT, is_finite=True)
MLTL = replace(SPOT, name="mltl")  # Mission-time LTL differs in what its bounds mean.
UNICODE = replace(
    SPOT,
    name="unicode",
    spelling=_spelling(
        {"0": "⊥", "1": "⊤", "!": "¬", "X": "○", "F": "◇", "G": "□"}
        | {"&": "∧", "|": "∨", "->": "→", "<->": "↔", "xor": "⊕"}
    ),
)
SPIN = Dialect(
    "spin",
    _levels("-> <->", "|", "xor", "&", "U R W M"),
    frozenset(),
    "XUWV",
    _spelling(
        {"0": "false", "1": "true", "F": "<>", "G": "[]", "&": "&&", "|": "||", "R": "V"},
        f"xor M {_PAST}",
    ),
    tight_signs=frozenset("|^&"),
    words={"skip": Op.TRUE},
)
# `spin -f` reads a formula that stands outside an `ltl` block.
SPIN_F = replace(SPIN, precedence=_levels("-> <-> | xor &", "U R W M"), is_spin_f=True)
NUSMV = Dialect(
    "nusmv",
    _levels("->", "<->", "| xor", "&", "U R W M"),
    frozenset({Op.IMPLIES}),
    "XFGUV",
    _spelling({"0": "FALSE", "1": "TRUE", "R": "V"}, "W M"),
)
BLACK = Dialect(
    "black",
    _levels("|", "xor", "&", "-> <->", "U R W M"),
    frozenset(),
    "XFGURWMV",
    _spelling({"0": "False", "1": "True"}, "xor"),
    closes_one_level=True,
)
AALTA = Dialect(
    "aalta",
    _levels("<->", "->", "|", "xor", "&", "R", "U", "W M"),
    frozenset(),
    "XFGURWV",
    _spelling({"0": "false", "1": "true"}, f"xor W M {_PAST}"),
    words={"N": Op.NEXT},  # the weak next
)

DIALECTS = {dialect.name: dialect for dialect in (SPOT, UNICODE, SPIN, NUSMV, BLACK, AALTA, MLTL)}
