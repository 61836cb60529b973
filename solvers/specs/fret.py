"""Finding the formulas in a JSON export of FRET, NASA's tool for eliciting requirements.

FRET stores several formulas with each requirement, in NuSMV's syntax. One is for infinite traces,
one for finite traces, and one speaks of the past from the end of a finite trace.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from solvers.logic.comparisons import Domain
from solvers.specs.excerpts import MAX_CHARACTERS, Excerpt, Extraction, listed
from solvers.specs.json_records import JsonObject, JsonText, documents
from solvers.support.errors import InputError
from solvers.syntax import terms, trees
from solvers.syntax.dialects import NUSMV
from solvers.syntax.lexer import closing
from solvers.syntax.parser import Parser
from solvers.syntax.references import Path, path_text
from solvers.syntax.trees import Term, Value

INFINITE, FINITE, PAST = "ftInfAUExpanded", "ftExpanded", "ptExpanded"

_REAL = Domain(is_real=True)
_DOMAINS = {"boolean": Domain(is_boolean=True), "double": _REAL, "single": _REAL}
_DOMAINS |= {"integer": Domain(), "unsigned integer": Domain((0, 2**64))}
# Early versions left markup in their formulas, and a space between a function and its arguments.
_NOISE = re.compile(r"</?[bi]>|(?<=\w\w)(?<!\bmod)(?<!\bxor) (?=\( )")
_UNSUPPORTED = re.compile(r"\b(?:prevOcc|nextOcc)(?=\s*\()")
_DURATION = re.compile(
    r"\b(persisted|occurred|persists|occurs)\s*(\()\s*(?:([0-9]{1,9})\s*,\s*)?([0-9]{1,9})\s*,"
)
# The first and the last step of each type of scope, for its mode `m`. A type that is missing has
# those of the whole trace.
_ENTERED, _EXITED = "{m} & Z !{m}", "!{m} & Z {m}"
_FIRST_STEPS = {"in": _ENTERED, "notin": _EXITED, "onlyIn": _EXITED}
_FIRST_STEPS |= {"after": "!{m} & Y {m} & Y H !(!{m} & Y {m})", "onlyBefore": "{m} & Z H !{m}"}
_LAST_STEPS = dict.fromkeys(("in", "onlyAfter"), "LAST | ({m} & X !{m})")
_LAST_STEPS |= dict.fromkeys(("notin", "onlyIn", "before"), "LAST | (!{m} & X {m})")


class _Component:
    """The scope of one component, with its variables' types and its constants' values."""

    def __init__(self) -> None:
        self.values: dict[str, Value] = {"FTP": trees.FIRST}

    def lookup(self, path: Path) -> Value | None:
        return self.values.get(path_text(path))


def is_fret(text: str) -> bool:
    return '"reqid"' in text and '"fulltext"' in text and '"semantics"' in text


def form_of(column: str | None, is_finite: bool) -> str | None:
    """Return the key of the formulas to read, or None if `column` names none of the three."""
    forms = {form.lower(): form for form in (INFINITE, FINITE, PAST)}
    default = FINITE if is_finite else INFINITE
    return forms.get((column or default).rpartition(".")[2].lower())


def find(lines: list[str], form: str) -> Extraction:
    """Extract one form of each requirement. One that cannot be read says why."""
    found, faults = documents(lines)
    components: dict[tuple[str, str], _Component] = defaultdict(_Component)
    left_out = [
        name for variable in _listed(found, "variables") for name in _declare(variable, components)
    ]
    excerpts = [_excerpt(each, form, components) for each in _listed(found, "requirements")]
    notes = [f"{listed(left_out)}: left free, though FRET assigns an expression"] * bool(left_out)
    return Extraction([*faults, *excerpts], f"FRET's {form}", notes)


def _listed(found: list[Any], key: str) -> Iterator[JsonObject]:
    """Yield the objects under a key. Those that stand by themselves are requirements."""
    for document in found:
        is_wrapped = isinstance(document, dict) and "requirements" in document
        items = document.get(key) if is_wrapped else document if key == "requirements" else None
        yield from (
            x for x in (items if isinstance(items, list) else [items]) if isinstance(x, JsonObject)
        )


def _text(record: Mapping[str, Any], key: str) -> str:
    value = record.get(key)
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return value.text.strip() if isinstance(value, JsonText) else ""


def _declare(variable: JsonObject, components: dict[tuple[str, str], _Component]) -> Iterator[str]:
    """Enter a variable in its component's scope, and yield its name if its assignment is lost."""
    name, assignment = _text(variable, "variable_name"), _text(variable, "assignment")
    values = components[_text(variable, "project"), _text(variable, "component_name")].values
    if assignment and (constant := _constant(assignment)):
        values[name] = constant
        return
    if assignment:
        yield name
    if (domain := _DOMAINS.get(_text(variable, "dataType").lower())) and name != "FTP":
        values[name] = terms.variable(name, domain)


def _constant(assignment: str) -> Value | None:
    """Read an assignment, which is in Lustre's syntax, if it is a number or a truth value."""
    with suppress(InputError):
        value = Parser(assignment, NUSMV).value()
        is_number = isinstance(value, Term) and value.constant is not None
        return value if is_number or assignment.lower() in ("true", "false") else None
    return None


def _excerpt(
    requirement: JsonObject, form: str, components: dict[tuple[str, str], _Component]
) -> Excerpt:
    semantics = requirement.get("semantics")
    semantics = semantics if isinstance(semantics, dict) else {}
    text, fault = _NOISE.sub("", _text(semantics, form)), None
    if not text and _text(semantics, FINITE):
        fault = f"this export has no {form} for the requirement; --logic ltlf reads its {FINITE}"
    elif not text:
        fault = "FRET has made no formula of this requirement"
    elif _text(semantics, "probability") not in ("", "null"):
        fault = "probabilistic requirements are not supported"
    elif function := _UNSUPPORTED.search(text):
        fault = f"FRET's {function[0]} is not supported"
    else:
        try:
            text = _within_scope(text, semantics)
        except InputError as error:
            fault = error.cause
    line = semantics[form].line if isinstance(semantics.get(form), JsonText) else requirement.line
    scope = components[_text(requirement, "project"), _text(semantics, "component_name")]
    text = f"LAST V (X TRUE | ({text}))" if text and form == PAST else text
    shown = text or _text(requirement, "fulltext")
    return Excerpt(shown, line, None, _text(requirement, "reqid") or None, fault, scope=scope)


def _within_scope(text: str, semantics: Mapping[str, Any]) -> str:
    """Expand the durations that FRET leaves in a form, so that they stop at the ends of the scope.

    The definitions are those of FRET's `support/xform.js`. A duration in the scope's own condition
    stops nowhere.
    """
    scope = semantics.get("scope")
    kind = _text(scope, "type") if isinstance(scope, dict) else ""
    if kind in ("", "null") or not _DURATION.search(text):
        return text
    mode = _text(semantics, "scope_mode_pt") or _text(semantics, "scope_mode")
    if not mode:
        raise InputError("a duration stops at the ends of its scope, but scope_mode is missing")
    in_mode = _calls(_text(semantics, "scope_mode"))
    others = ("regular_condition", "post_condition", "stop_condition")
    if any(in_mode & _calls(_text(semantics, key)) for key in others):
        raise InputError("the same duration in the scope and inside it is not supported")
    for call in reversed(list(_DURATION.finditer(text))):  # so that inner calls come first
        name, low, high = call[1], int(call[3] or 0), int(call[4])
        end = closing(text, call.start(2))
        is_past, operand = name.endswith("ed"), f"({text[call.end() : end]}"
        edge = (_FIRST_STEPS if is_past else _LAST_STEPS).get(kind, "FTP" if is_past else "LAST")
        edge = "FALSE" if _bare(text[call.start() : end]) in in_mode else edge.format(m=f"({mode})")
        if name.startswith("occur"):
            expanded = f"!({edge}) {'S' if is_past else 'U'}[{low},{high}] {operand}"
        else:
            always = "H" if is_past else "G"
            expanded = f"{always}[{low},{high}] {operand}"
            expanded += f" & {always}[0,{high - 1}] !({edge})" * (high > 0)
        text = f"{text[: call.start()]}({expanded}){text[end:]}"
        if len(text) > MAX_CHARACTERS:
            raise InputError(trees.EXPANDED_TOO_LARGE)
    return text


def _calls(text: str) -> set[str]:
    return {_bare(text[x.start() : closing(text, x.start(2))]) for x in _DURATION.finditer(text)}


def _bare(call: str) -> str:
    """Drop what differs between a call as the user wrote it and as FRET prints it."""
    return re.sub(r"[\s()]", "", call).lower()
