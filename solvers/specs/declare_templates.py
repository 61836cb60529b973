"""The templates of Declare, as formulas of LTL on finite traces over the activities `a` and `b`.

The formulas are those of Di Ciccio and Montali, "Declarative Process Specifications: Reasoning,
Discovery, Monitoring" (2022).
"""

import re
from functools import lru_cache
from typing import NamedTuple

from solvers.logic.formula import Formula
from solvers.support.errors import InputError
from solvers.syntax import infix
from solvers.syntax.dialects import FINITE

MAX_COUNT = 10_000

_RESPONSES = {"": "G(a -> F b)", "alternate": "G(a -> X(!a U b))", "chain": "G(a -> X b)"}
_PRECEDENCES = {
    "": "!b W a",
    "alternate": "(!b W a) & G(b -> WX(!b W a))",
    "chain": "!b & G(X b -> a)",
}
_ORDERINGS = ("response", "precedence", "succession")
_BINARY = {
    "choice": "F a | F b",
    "exclusivechoice": "F a xor F b",
    "respondedexistence": "F a -> F b",
    "coexistence": "F a <-> F b",
    **dict.fromkeys(("notrespondedexistence", "notcoexistence"), "!(F a & F b)"),
    **{f"{kind}response": text for kind, text in _RESPONSES.items()},
    **{f"{kind}precedence": text for kind, text in _PRECEDENCES.items()},
    **{f"{kind}succession": f"{x} & ({_PRECEDENCES[kind]})" for kind, x in _RESPONSES.items()},
    **{f"not{name}": "G(a -> !X F b)" for name in _ORDERINGS},
    **{f"notchain{name}": "G(a -> !X b)" for name in _ORDERINGS},
}
_UNARY = {"init": "a", "end": "F(a & last)", "last": "F(a & last)"}
_SYNONYMS = {"participation": "atleast1", "uniqueness": "atmost1"}
_NUMBER_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_COUNTED = re.compile(
    rf"(existence|absence|exactly|atleast|atmost)([0-9]*|{'|'.join(_NUMBER_WORDS)})"
)
# By the end of a template's name: the activities that activate it, and those that are its target.
_ROLES = {
    "precedence": ("b", "a"),
    "choice": ("ab", ""),
    "succession": ("", ""),
    "coexistence": ("", ""),
}


class Template(NamedTuple):
    """A template's formula, and the activities to which each of its two conditions applies.

    An occurrence of the *activation* brings an obligation, which is about the *target*. Both are
    empty if each activity plays both roles.
    """

    formula: Formula
    arity: int
    activation: str
    target: str


def is_template(title: str) -> bool:
    key = _key(title)
    return key in _BINARY or key in _UNARY or _COUNTED.fullmatch(key) is not None


@lru_cache(100)
def template(title: str) -> Template:
    """Look up a template. Spaces, hyphens and letter case in its title do not matter."""
    key = _key(title)
    if key in _BINARY:
        roles = next((x for end, x in _ROLES.items() if key.endswith(end)), ("a", "b"))
        return Template(infix.parse_formula(_BINARY[key], FINITE), 2, *roles)
    if counted := _COUNTED.fullmatch(key):
        return Template(infix.parse_formula(_counted(*counted.groups()), FINITE), 1, "a", "")
    if key in _UNARY:
        return Template(infix.parse_formula(_UNARY[key], FINITE), 1, "a", "")
    raise InputError(f"'{title}' is not a template of Declare")


def _key(title: str) -> str:
    key = re.sub("[ _-]", "", title.lower())
    return _SYNONYMS.get(key, key)


def _counted(kind: str, written: str) -> str:
    """Write a template that counts. `Absence2` allows one occurrence, and forbids a second."""
    if not written and kind in ("atleast", "atmost"):
        raise InputError("AtLeast and AtMost need their number in the name, as in AtMost2[pay]")
    count = _NUMBER_WORDS.index(written) if written.isalpha() else float(written or 1)
    if count > MAX_COUNT:
        raise InputError(f"the count is past the limit of {MAX_COUNT:,}")
    if kind == "absence" and not count:
        raise InputError("Absence0 is ambiguous; Absence forbids an activity altogether")

    def at_least(times: int) -> str:
        return "F(a & X " * (times - 1) + "F a" + ")" * (times - 1) if times else "1"

    reached, passed = at_least(int(count)), at_least(int(count) + 1)
    bounded = {
        "absence": f"!{reached}",
        "atmost": f"!{passed}",
        "exactly": f"{reached} & !{passed}",
    }
    return bounded.get(kind, reached)
