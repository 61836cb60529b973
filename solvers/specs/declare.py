"""Reading Declare, the language in which process mining states constraints on activities.

A constraint such as `Response[order, pay]` is a template of LTL on finite traces. Each activity
becomes a proposition, which says that it is the step's one activity. The file format is that of RuM
and Declare4Py, and the templates' formulas are those of Di Ciccio and Montali, "Declarative Process
Specifications: Reasoning, Discovery, Monitoring" (2022).
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from solvers.logic.comparisons import Comparison, Domain
from solvers.logic.formula import Formula
from solvers.specs.excerpts import skipped
from solvers.specs.formula_lines import single
from solvers.support.errors import InputError
from solvers.support.files import content_lines
from solvers.syntax import infix
from solvers.syntax.dialects import FINITE
from solvers.syntax.parser import ParsedFormula

ACTIVITY = "activity"  # the variable whose value is a step's activity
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
_UNARY = {"init": "a", "end": "F(a & last)", "last": "F(a & last)", "atmostone": "!F(a & X F a)"}
_UNARY |= {"participation": "F a", "atleastone": "F a"}
_COUNTED = ("existence", "absence", "exactly")
_CONSTRAINT = re.compile(
    r"\s*+(?P<template>[a-z][a-z_ -]{0,40}?) ?(?P<count>[0-9]{0,9})\s*+"
    r"(?:\[(?P<square>[^\[\]]*+)\]|\((?P<round>[^()]*+)\))\s*+(?P<conditions>\|.*+)?;?",
    re.IGNORECASE,
)
_DECLARATION = re.compile(r"\s*+activity\s++(\w.*+)", re.IGNORECASE)
_BINDING = re.compile(r"\s*+bind\s[^:]*+:(.*+)", re.IGNORECASE)
_RANGE = re.compile(r"\s*+(?:integer|float) between [-+.\w]++ and [-+.\w]++\s*+", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!\S)(?:#(?!\S)|//).*")
_ARGUMENT = re.compile(r'\s*+(?:"([^"]++)"\s*+|([^,"]++))(?:,|$)')


class Constraint(NamedTuple):
    line: int
    text: str
    name: str | None
    parsed: ParsedFormula | InputError


def is_constraint(text: str) -> bool:
    """Tell whether a text is a known template with its activities, and can hardly be a formula."""
    if not (match := _CONSTRAINT.fullmatch(text.strip())) or not _is_known(_key(match)):
        return False
    activities, bars = match["square"] or match["round"] or "", text.count("|")
    is_element = not re.search(r"[^\W\d]", activities) or match["template"].islower()
    return not is_element and (bars != 1 or text.rstrip().endswith("|"))


def is_declare(texts: Sequence[str]) -> bool:
    """Tell whether most of the lines that are no declaration of an attribute are Declare's."""
    texts = [_COMMENT.sub("", text) for text in texts if len(text) < 10_000]
    constraints = sum(is_constraint(single(text, 0).text) for text in texts)
    activities = sum(bool(re.fullmatch(r"activity [\w ]+", text.strip())) for text in texts)
    others = sum(bool(text.strip()) for text in texts) - len(_attribute_lines(texts))
    return (constraints > 0 or activities > 2) and 2 * (constraints + activities) > others


def find(lines: list[str]) -> tuple[list[Constraint], list[str]]:
    """Read the constraints of a model, and return them with notes."""
    declared: dict[str, None] = {}
    found: list[tuple[int, str, str | None, Formula | InputError]] = []
    lines = [_COMMENT.sub("", line) for line in lines]
    attributes = _attribute_lines(lines)
    for number, line in content_lines(lines):
        excerpt = single(line, number)
        if declaration := _DECLARATION.fullmatch(line):
            declared[declaration[1].strip().strip('"')] = None
        elif number not in attributes:
            try:
                formula: Formula | InputError = _formula(excerpt.text.strip())
            except InputError as error:
                formula = error
            found.append((number, excerpt.text.strip("| \t;"), excerpt.name, formula))
    used = dict.fromkeys(n for *_, x in found if isinstance(x, Formula) for n in x.names)
    # Unless the model lists its activities, a step may also have some other one.
    domain = Domain(values=(*(declared | used), *[""] * (not declared)))

    def parsed(formula: Formula | InputError) -> ParsedFormula | InputError:
        if isinstance(formula, InputError):
            return formula
        if stray := next((n for n in formula.names if declared and n not in declared), None):
            return InputError(f"no 'activity' line declares '{stray}'")
        atoms: dict[str, Comparison | None] = {
            n: Comparison(ACTIVITY, "=", n) for n in formula.names
        }
        return ParsedFormula(formula, atoms, {ACTIVITY: domain})

    notes = [skipped(sorted(attributes), "attributes constrain no activity")] if attributes else []
    return [Constraint(line, text, name, parsed(x)) for line, text, name, x in found], notes


def _attribute_lines(lines: Sequence[str]) -> set[int]:
    """Find the lines that bind attributes, or give their values.

    A list of values looks like a named formula, and so counts only for attributes that are bound.
    """
    bindings = {n: x for n, line in enumerate(lines, start=1) if (x := _BINDING.fullmatch(line))}
    bound = {name.strip() for binding in bindings.values() for name in binding[1].split(",")}

    def gives_values(line: str) -> bool:
        names, colon, values = line.partition(": ")
        is_bound = bound.issuperset(map(str.strip, names.split(","))) and "[" not in values
        return bool(colon) and (is_bound or _RANGE.fullmatch(values) is not None)

    return {n for n, line in enumerate(lines, start=1) if n in bindings or gives_values(line)}


def _key(match: re.Match[str]) -> str:
    return re.sub("[ _-]", "", match["template"].lower())


def _is_known(key: str) -> bool:
    return key in _BINARY or key in _UNARY or key in _COUNTED


def _formula(text: str) -> Formula:
    if not (match := _CONSTRAINT.fullmatch(text)):
        raise InputError("expected a Declare constraint, such as Response[order, pay]")
    key, title = _key(match), match["template"]
    if not _is_known(key) or (match["count"] and key not in _COUNTED):
        raise InputError(f"'{title}{match['count']}' is not a template of Declare")
    conditions = (part.strip(" \t;") for part in (match["conditions"] or "").split("|"))
    if stated := [f"'{condition}'" for condition in conditions if condition]:
        raise InputError(f"conditions on data or time are not supported: {', '.join(stated)}")
    activities = list(_activities(match["square"] or match["round"] or ""))
    if len(activities) != (wanted := 2 if key in _BINARY else 1):
        raise InputError(f"{title} takes {'two activities' if wanted == 2 else 'one activity'}")
    template = _BINARY.get(key) or _UNARY.get(key) or _counted(key, int(match["count"] or 1))
    return infix.parse_formula(template, FINITE).renamed(dict(zip("ab", activities, strict=False)))


def _activities(text: str) -> Iterator[str]:
    position = 0
    while position < len(text):
        match = _ARGUMENT.match(text, position)
        if not match or not (name := match[1] or match[2].strip()):
            raise InputError("expected activities with commas between them")
        if "\ufffd" in name:
            raise InputError("this is not UTF-8 text; save the file as UTF-8")
        if not match[1] and ("{" in name or "}" in name):
            raise InputError("a set of activities, as in branched Declare, is not supported")
        yield name
        position = match.end()


def _counted(key: str, count: int) -> str:
    """Write a template that counts. `Absence2` allows one occurrence, and forbids a second."""
    if count > MAX_COUNT:
        raise InputError(f"the count is past the limit of {MAX_COUNT:,}")

    def at_least(times: int) -> str:
        return "F(a & X " * (times - 1) + "F a" + ")" * (times - 1) if times else "1"

    if key == "exactly":
        return f"{at_least(count)} & !{at_least(count + 1)}"
    if key == "absence" and not count:
        raise InputError("Absence0 is ambiguous; Absence forbids an activity altogether")
    return "!" * (key == "absence") + at_least(count)
