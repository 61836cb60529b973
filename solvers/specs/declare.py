"""Reading Declare, the language in which process mining states constraints on activities.

A constraint such as `Response[order, pay]` is a template of LTL on finite traces. Each activity
becomes a proposition, which says that it is the step's one activity. The file format is that of RuM
and Declare4Py. As in their check of a log, only the constraints restrict a trace: a step may have
an activity, or an attribute a value, that the model does not declare.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from solvers.logic.comparisons import Comparison, Domain
from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, all_of
from solvers.specs.declare_conditions import read_condition
from solvers.specs.declare_templates import Template, is_template, template
from solvers.specs.excerpts import Excerpt, Extraction, skipped
from solvers.specs.formula_lines import single
from solvers.support.errors import InputError
from solvers.support.files import content_lines
from solvers.syntax.lexer import QUOTED, quote, unquote
from solvers.syntax.parser import ParsedFormula

ACTIVITY = "activity"  # the variable whose value is a step's activity
BRANCHED = "a set of activities, as in branched Declare, is not supported"

_OTHER = ""  # This value of a variable stands for all that the model does not name.
_CONSTRAINT = re.compile(
    r"\s*+(?P<template>[a-z][a-z_ -]{0,40}?[0-9]*+)\s*+"
    rf"(?:\[(?P<square>(?:{QUOTED}|[^\[\]])*+)\]|\((?P<round>(?:{QUOTED}|[^()]|\([^()]*+\))*+)\))"
    r"\s*+(?P<conditions>\|.*+)?;?",
    re.IGNORECASE,
)
_DECLARATION = re.compile(r"\s*+activity\s++(\w.*+)", re.IGNORECASE)
_BINDING = re.compile(r"\s*+bind\s[^:]*+:(.*+)", re.IGNORECASE)
_RANGE = re.compile(r"\s*+(?:integer|float)\s+between\s+\S++\s+and\s+\S++\s*+", re.IGNORECASE)
_TIME = re.compile(r"[0-9.]+\s*,\s*[0-9.]+\s*,\s*[a-z]+", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!\S)(?:#(?!\S)|//).*")
_ARGUMENT = re.compile(rf'\s*+(?:({QUOTED})\s*+|([^,"]++))(?:,|$)')


def is_constraint(text: str) -> bool:
    """Tell whether a text is a known template with its activities, and can hardly be a formula."""
    if not (match := _CONSTRAINT.fullmatch(text.strip())) or not is_template(match["template"]):
        return False
    activities, conditions = match["square"] or match["round"] or "", match["conditions"] or ""
    is_word = match["template"].islower() and not re.match("at.?(?:most|least)", match["template"])
    is_element = is_word or not re.search(r"[^\W\d]", activities)
    is_disjunction = conditions.count("|") == 1 and not re.match(r"\|[\s(]*(?:$|A\.)", conditions)
    return not is_element and not is_disjunction


def is_declare(texts: Sequence[str]) -> bool:
    """Tell whether most of the lines that are no declaration of an attribute are Declare's."""
    texts = [_COMMENT.sub("", text) for text in texts if len(text) < 10_000]
    constraints = sum(is_constraint(single(text, 0).text) for text in texts)
    activities = sum(bool(re.fullmatch(r"activity [\w ]+", text.strip())) for text in texts)
    others = sum(bool(text.strip()) for text in texts) - len(_attribute_lines(texts))
    return (constraints > 0 or activities > 2) and 2 * (constraints + activities) > others


def constraint_text(title: str, activities: Sequence[str]) -> str:
    """Write a constraint, with quotes around the activities that need them."""
    is_plain = re.compile(r"[^\s,\"(){}]([^,\"(){}]*[^\s,\"(){}])?").fullmatch
    return f"{title}({', '.join(x if is_plain(x) else quote(x) for x in activities)})"


def find(lines: list[str]) -> Extraction:
    """Extract the constraints of a `.decl` file. Its declared activities are `defined`."""
    lines = [_COMMENT.sub("", line) for line in lines]
    attributes, activities, excerpts = _attribute_lines(lines), set(), []
    for number, line in content_lines(lines):
        if declaration := _DECLARATION.fullmatch(line):
            activities.add(declaration[1].strip().strip('"'))
        elif number not in attributes:
            excerpts.append(single(line, number))
    cause = "an attribute may have any value, as in a log, unless a constraint forbids it"
    notes = [skipped(sorted(attributes), cause)] if attributes else []
    return Extraction(excerpts, notes=notes, defined=frozenset(activities))


def read(found: Extraction) -> list[tuple[Excerpt, ParsedFormula | InputError]]:
    """Parse the constraints of one model."""
    constraints: list[tuple[Excerpt, ParsedFormula | InputError]] = []
    for excerpt in found.excerpts:
        shown = replace(excerpt, text=excerpt.text.strip("| \t;"))
        try:
            constraints.append((shown, _parsed(excerpt, found.defined)))
        except InputError as error:
            constraints.append((shown, error))
    readable = [parsed for _, parsed in constraints if isinstance(parsed, ParsedFormula)]
    enumerations = _enumerations(readable)
    for parsed in readable:
        parsed.domains.update({x: enumerations[x] for x in parsed.domains if x in enumerations})
    return constraints


def _enumerations(constraints: Sequence[ParsedFormula]) -> dict[str, Domain]:
    """Give each variable that is compared only with words those as its values, and any other."""
    words: dict[str, dict[str, None]] = defaultdict(dict)
    others: set[str] = set()
    for parsed in constraints:
        for comparison in parsed.atoms.values():
            if comparison and isinstance(comparison.value, str):
                words[comparison.variable][comparison.value] = None
            else:
                others.update([comparison.variable] if comparison else parsed.domains)
    others.discard(ACTIVITY)
    return {x: Domain(values=(*own, _OTHER)) for x, own in words.items() if x not in others}


def _attribute_lines(lines: Sequence[str]) -> set[int]:
    """Find the lines that bind attributes, or give their values.

    A list of values looks like a named formula, and so counts only for attributes that are bound.
    """
    bindings = {n: x for n, line in enumerate(lines, start=1) if (x := _BINDING.fullmatch(line))}
    bound = {name.strip() for binding in bindings.values() for name in binding[1].split(",")}

    def gives_values(line: str) -> bool:
        names, colon, values = " ".join(line.split()).partition(": ")
        is_bound = bound.issuperset(map(str.strip, names.split(","))) and "[" not in values
        return bool(colon) and (is_bound or _RANGE.fullmatch(values) is not None)

    return {n for n, line in enumerate(lines, start=1) if n in bindings or gives_values(line)}


def _parsed(excerpt: Excerpt, declared: Collection[str]) -> ParsedFormula:
    if excerpt.fault:
        raise InputError(excerpt.fault)
    if "\ufffd" in excerpt.text:
        raise InputError("this is not UTF-8 text; save the file as UTF-8")
    if not (match := _CONSTRAINT.fullmatch(excerpt.text.strip())):
        raise InputError("expected a Declare constraint, such as Response[order, pay]")
    title = match["template"]
    activities = list(_activities(match["square"] or match["round"] or ""))
    if len(activities) != (chosen := template(title)).arity:
        raise InputError(f"{title} takes {('one activity', 'two activities')[chosen.arity - 1]}")
    if stray := next((x for x in activities if declared and x not in declared), ""):
        raise InputError(f"no 'activity' line declares '{stray}'")
    events = {slot: Formula((name,)) for slot, name in zip("ab", activities, strict=False)}
    atoms: dict[str, Comparison | None] = {x: Comparison(ACTIVITY, "=", x) for x in activities}
    domains = {ACTIVITY: Domain()}
    for slots, event, text in _conditions(match["conditions"] or "", title, chosen):
        condition = read_condition(text, event)
        events |= {slot: all_of([events[slot], condition.formula]) for slot in slots}
        atoms, domains = atoms | condition.atoms, domains | condition.domains
    parts = [events[x].nodes if isinstance(x, str) else (x,) for x in chosen.formula.nodes]
    if sum(map(len, parts)) > MAX_SIZE:
        raise InputError(TOO_LARGE)
    return ParsedFormula(Formula(tuple(node for part in parts for node in part)), atoms, domains)


def _conditions(text: str, title: str, chosen: Template) -> Iterator[tuple[str, str, str]]:
    """Yield each condition on data: the activities that it applies to, its event and its text."""
    roles = [(chosen.activation, "A"), (chosen.target, "T")]
    for index, condition in enumerate(part.strip(" \t;") for part in text.split("|")[1:]):
        slots, event = roles[index] if index < len(roles) else ("", "")
        if _TIME.fullmatch(condition):
            raise InputError(f"'{condition}' is a condition on time, but LTL counts only steps")
        if condition and not chosen.activation:
            cause = f"in {title}, each activity is both activation and target"
            raise InputError(f"{cause}, so '{condition}' is ambiguous; state each direction alone")
        if condition and not slots:
            raise InputError(f"{title} has no place for the condition '{condition}'")
        if condition:
            yield slots, event, condition


def _activities(text: str) -> Iterator[str]:
    position = 0
    while position < len(text):
        match = _ARGUMENT.match(text, position)
        if not match or not (name := unquote(match[1]) if match[1] else match[2].strip()):
            raise InputError("expected activities with commas between them")
        if not match[1] and ("{" in name or "}" in name):
            raise InputError(BRANCHED)
        yield name
        position = match.end()
