"""Declare's conditions on data, such as `A.amount > 500 and A.status is approved`.

`A` is the event that activates a constraint, and `T` is its target. A condition on one of them is
about a single step, so it becomes a Boolean formula of ordinary comparisons, with a variable for
each attribute. The notation is that of RuM and Declare4Py.
"""

import re

from solvers.logic.comparisons import Domain
from solvers.support.errors import InputError
from solvers.syntax import infix, terms
from solvers.syntax.lexer import ANY_QUOTES, unquote
from solvers.syntax.parser import ParsedFormula
from solvers.syntax.references import Path
from solvers.syntax.trees import Value

_NUMBER = r"[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_ATTRIBUTE = r"(?P<event>[ATB])\.(?P<name>(?:[\w:.@#$]|-(?=[^\W\d])(?![ATB]\.))++)"
_WORDS = rf"{ANY_QUOTES}|[^\s()]++(?:\s++(?!(?:and|or)\b)[^\s()]++)*+"  # one value
_LEXEME = re.compile(
    rf"\s*+(?:{_ATTRIBUTE}(?:"
    rf"\s++(?:is\s++)?(?P<outside>not\s++)?in\s*+[({{](?P<values>(?:{ANY_QUOTES}|[^(){{}}])++)[)}}]"
    rf"|(?:\s++is\s++(?P<differs>not\s++)?|\s*+(?:==?+|(?P<unequal>!=))\s*+(?![-+.(]*[\d(]))"
    rf"(?![ATB]\.\w)(?P<value>{_WORDS}))?"
    rf"|(?P<plain>{_NUMBER}|[<>!=]=|[-+*/<>=()]|(?:and|or|not|true|false|is\s+not|is)\b))",
    re.IGNORECASE,
)
_VALUE = re.compile(rf"\s*+({ANY_QUOTES}|[^,]++)\s*+,?")
_RELATION = re.compile(r"\s*+(?:same|different)\s", re.IGNORECASE)
_REAL = Domain(is_real=True)  # A log may hold any number.
_RELATES = "'{}' relates the activation to the target, which LTL cannot say"


def read_condition(text: str, event: str) -> ParsedFormula:
    """Read a condition on the `event`, which is `A` or `T`. Its domains name its attributes.

    >>> infix.format_formula(read_condition("A.size > 2 AND A.tone not in (red)", "A").formula)
    '"size > 2" & "tone != red"'
    """
    scope, pieces, position = _Placeholders(), [], 0
    while position < len(text):
        if _RELATION.match(text, position):
            raise InputError(_RELATES.format(text))
        if not (lexeme := _LEXEME.match(text, position)):
            rest = text[position:].strip()
            raise InputError(f"cannot read '{rest}' in a condition; write one as {event}.size > 2")
        if lexeme["event"] and (lexeme["event"].upper() == "A") != (event == "A"):
            raise InputError(_misplaced(text, event))
        pieces.append(scope.rewritten(lexeme))
        position = lexeme.end()
    try:
        parsed = infix.read_formula(" ".join(pieces), scope=scope)
    except InputError as error:
        cause = re.sub(r"'[vw][0-9]+'", "an operand", error.cause)
        raise InputError(f"cannot read the condition '{text}': {cause}") from None
    if lone := next((name for name in parsed.formula.names if name not in parsed.atoms), None):
        raise InputError(f"the condition '{text}' compares '{lone}' with nothing")
    return ParsedFormula(parsed.formula, parsed.atoms, scope.domains)


class _Placeholders:
    """This scope lets our parser read names and values that its own syntax would not allow."""

    def __init__(self) -> None:
        self._values: dict[str, Value] = {}
        self.domains: dict[str, Domain] = {}

    def lookup(self, path: Path) -> Value | None:
        return self._values.get(path[0])

    def rewritten(self, lexeme: re.Match[str]) -> str:
        """Write a piece of a condition in our own syntax."""
        if plain := " ".join((lexeme["plain"] or "").lower().split()):
            return {"is": "=", "is not": "!="}.get(plain, plain)
        name = lexeme["name"]
        self.domains[name] = _REAL
        variable = self._placeholder("v", terms.variable(name, _REAL, infix.format_name(name)))
        values = [lexeme["value"]] if lexeme["value"] else _VALUE.findall(lexeme["values"] or "")
        if not values:
            return variable
        if not all(re.fullmatch(rf"-?{_NUMBER}\s*", value) for value in values):
            values = [self._placeholder("w", terms.constant(_word(value))) for value in values]
        # No test is negated, since each one is false of an event that lacks the attribute.
        is_excluded = any(lexeme.group("outside", "differs", "unequal"))
        sign, joint = ("!=", " & ") if is_excluded else ("=", " | ")
        return f"({joint.join(f'{variable} {sign} {value}' for value in values)})"

    def _placeholder(self, letter: str, value: Value) -> str:
        self._values[placeholder := f"{letter}{len(self._values)}"] = value
        return placeholder


def _word(written: str) -> str:
    word = written.strip()
    word = unquote(word) if re.fullmatch(ANY_QUOTES, word) else word
    return word.lower() if word.lower() in ("true", "false") else word


def _misplaced(text: str, event: str) -> str:
    if len({x.upper() == "A" for x in re.findall(r"(?<![\w.])([ATBatb])\.\w", text)}) > 1:
        return _RELATES.format(text)
    own, other = ("activation", "second") if event == "A" else ("target", "first")
    return f"'{text}' stands where the {own}'s condition belongs; put it after the {other} '|'"
