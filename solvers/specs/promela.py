"""Finding the properties of a Promela model, and the types of its global variables.

Its processes are not read, since ltlkit is no model checker.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from solvers.logic.comparisons import Domain
from solvers.specs.excerpts import C_COMMENT, Extraction, Places, blank_out
from solvers.specs.macros import MAX_NESTING, Macros
from solvers.specs.preprocessor import Preprocessor
from solvers.support.errors import InputError
from solvers.syntax import terms
from solvers.syntax.lexer import QUOTED
from solvers.syntax.references import Path, path_text
from solvers.syntax.trees import Value

_IS_PROMELA = re.compile(
    r"\bltl\b\s*+\w*+\s*+\{|\bproctype\s+\w+\s*\(|^[ \t]*(?:never|init)\s*\{", re.M | re.I
)
_BLOCK = re.compile(  # A string is matched too, so that no block is found inside one.
    rf"{QUOTED}|\bltl\b\s*+(\w*+)\s*+\{{((?:\bin\s*\{{[^{{}}]*\}}|[^{{}}])*+)(\}})?", re.I
)
_MTYPE = re.compile(r"\bmtype\b\s*+(?::\s*+(\w++)\s*+)?=?\s*+\{([^{}]*)\}")
_TYPEDEF = re.compile(r"\btypedef\s+(\w+)\s*\{((?:[^{}]|\{[^{}]*\})*+)\}")
_TYPE_NAME = re.compile(r"(mtype\s*:\s*\w+|\w+)\s+")
_DECLARATOR = re.compile(
    r"(\w+)[ \t]*(\[[^\[\]]*\])?[ \t]*(?::\s*(\d{1,2})\b)?[ \t]*(?:=\s*([^,;\n]*))?(\s*,\s*)?"
)
_INLINE = re.compile(r"\binline\s+(\w+)\s*(\([\w\s,]*\))\s*\{")
_INDEX = re.compile(r"(?<=\w)\s*\[[^\[\]]*\]")
_ASSIGNMENT = re.compile(  # The value is given only if it is a single word.
    r"(?<!\w)(\w++)\s*+(?:\+\+|--|=(?!=)\s*+"
    r"(?:(\(*+[\w.]++\)*+)\s*+(?![+*/%&|^<>=]|-(?!>)|!=))?)"
)
_COUNTER = re.compile(r"\b(?:for|select)\s*\(\s*([\w.]+)")
_RECEIVE = re.compile(r"\?((?:,\s*|[^;\n])*)")
_IN_C = re.compile(r"\bnow\.([\w.]+)")
_TYPES = {
    "bit": Domain((0, 1), is_boolean=True),
    "bool": Domain((0, 1), is_boolean=True),
    "byte": Domain((0, 255)),
    "pid": Domain((0, 255)),
    "short": Domain((-(2**15), 2**15 - 1)),
    "int": Domain((-(2**31), 2**31 - 1)),
    "chan": Domain(),
}
_Fields = Mapping[str, tuple[Domain | str, bool]]  # a domain or a typedef, and whether an array


def is_promela(text: str) -> bool:
    if "{" not in text or not re.search("ltl|LTL|proctype|never|init", text):
        return False  # The plain search spares most files the slower one.
    return _IS_PROMELA.search(blank_out(text, rf"{C_COMMENT}|#(?:.*\\\n)*.*")) is not None


def find(text: str, source: str) -> Extraction:
    """Extract the `ltl` blocks, after the preprocessor."""
    expanded = Preprocessor(text, source)
    model = _BLOCK.sub(" ", expanded.text)
    scope, places = Globals(model), Places(expanded.text, expanded.origins, text)
    macros, excerpts = dict(expanded.macros.table), []
    for block in _BLOCK.finditer(expanded.text):
        if block[2] is None:
            continue
        excerpt = replace(places.excerpt(*block.span(2), block[1] or None), scope=scope)
        # A property at the top of a file may use a macro from further down.
        late = {w: macros[w] for w in re.findall(r"\w+", block[2]) if w in macros}
        if any(macro.line > excerpt.line and not scope.lookup([w]) for w, macro in late.items()):
            expanded.macros.table = {w: m for w, m in macros.items() if not scope.lookup([w])}
            excerpt = replace(excerpt, text=expanded.macros.expanded(excerpt.text), column=None)
        excerpts.append(replace(excerpt, fault=None if block[3] else "this block is never closed"))
    if not excerpts:
        cause = "; ".join(["never claims are not supported", *expanded.notes])
        raise InputError(f"has no 'ltl name {{ }}' block; {cause}")
    notes = expanded.notes + ["its never claim is left out"] * bool(re.search(r"\bnever\b", model))
    return Extraction(excerpts, "ltl blocks", notes, bool(model.strip()), frozenset(macros))


class Globals:
    """The scope of a model's global variables and of its `mtype` constants."""

    def __init__(self, model: str) -> None:
        self._mtypes: dict[str, list[str]] = {}
        for subtype, names in _MTYPE.findall(model):
            key = f"mtype:{subtype}".rstrip(":")
            self._mtypes.setdefault(key, []).extend(re.findall(r"\w+", names))
        self._constants = {name for names in self._mtypes.values() for name in names}
        self._copied, self._computed = _overwritten(model, self._constants)
        self._typedefs: dict[str, _Fields] = {}
        for name, body in _TYPEDEF.findall(model):
            self._typedefs[name] = self._declarations(body)
        self._variables = self._declarations(_MTYPE.sub(";", model))

    def lookup(self, path: Path) -> Value | None:
        if len(path) == 1 and path[0] in self._constants:
            return terms.constant(path[0], Domain(is_numbered=True))
        fields, rest, full = self._variables, list(reversed(path)), []
        while rest and (declared := fields.get(rest[-1])):
            kind, is_array = declared
            full.append(rest.pop())
            if is_array:  # An array's name alone stands for its first element.
                full.append(rest.pop() if rest and rest[-1][0] == "[" else "[0]")
            if isinstance(kind, Domain):
                return None if rest else terms.variable(path_text(full), self._widened(kind, full))
            fields = self._typedefs[kind]
        return None

    def _widened(self, domain: Domain, path: Path) -> Domain:
        """Add to an `mtype` what the model may write to the variable, or to its structure."""
        if domain.is_numbered and not self._computed.isdisjoint(path):
            return replace(domain, values=())
        if domain.is_numbered and not self._copied.isdisjoint(path):
            return replace(domain, values=tuple(dict.fromkeys((0, *domain.values))))
        return domain

    def _declarations(self, text: str) -> _Fields:
        """Read the declarations that stand outside all braces and parentheses."""
        text, position = _outermost(text), 0
        fields: dict[str, tuple[Domain | str, bool]] = {}
        for word in re.finditer(r"\w+", text):
            if word.start() < position or not (found := _TYPE_NAME.match(text, word.start())):
                continue
            kind = "".join(found[1].split())
            is_type = kind in _TYPES or kind in self._typedefs or kind.startswith("mtype")
            if not is_type and kind != "unsigned":
                continue
            position = found.end()
            while declarator := _DECLARATOR.match(text, position):
                name, size, bits, initial, comma = declarator.groups("")
                fields[name] = self._type(kind, bits, initial.strip()), bool(size)
                position = declarator.end()
                if not comma:
                    break
        return fields

    def _type(self, kind: str, bits: str, initial: str) -> Domain | str:
        if kind in self._mtypes:
            # A variable starts as 0, which is no constant of its type, unless it is given one.
            zero = () if initial in self._constants else (0,)
            return Domain(values=(*zero, *dict.fromkeys(self._mtypes[kind])), is_numbered=True)
        if bits:
            return Domain((0, 2 ** int(bits) - 1))
        return kind if kind in self._typedefs else _TYPES.get(kind, Domain())


def _overwritten(model: str, constants: set[str]) -> tuple[set[str], set[str]]:
    """Find the names that may get a copied value or 0, and those that may get any other number."""
    try:
        code = _with_inlines_expanded(re.sub(QUOTED, '""', model))
    except InputError:
        return set(), set(re.findall(r"\w+", model))
    for _ in range(MAX_NESTING):
        code, indices = _INDEX.subn("", code)
        if not indices:
            break
    copied = set(re.findall(r"\w+", " ".join(_RECEIVE.findall(code))))
    computed = set(re.findall(r"\w+", " ".join(_COUNTER.findall(code) + _IN_C.findall(code))))
    for name, written in _ASSIGNMENT.findall(code):
        value = written.strip("()") if written.count("(") == written.count(")") else ""
        if value not in constants:
            (copied if value == "0" or value[:1].isalpha() else computed).add(name)
    return copied, computed


def _with_inlines_expanded(model: str) -> str:
    """Replace each call of an `inline` by its body, as Spin does: it is a macro with parameters."""
    inlines, kept, position = Macros(), [], 0
    while header := _INLINE.search(model, position):
        depth, end = 1, len(model)
        for brace in re.compile("[{}]").finditer(model, header.end()):
            if not (depth := depth + (1 if brace[0] == "{" else -1)):
                end = brace.end()
                break
        inlines.define(header[1] + header[2] + model[header.end() - 1 : end], 0)
        kept.append(model[position : header.start()])
        position = end
    return inlines.expanded(" ".join([*kept, model[position:]]))


def _outermost(text: str) -> str:
    """Replace each outermost pair of braces or parentheses, with what it holds, by `()`."""
    kept, depth = [], 0
    for piece in re.split(r"([{}()])", text):
        if piece in ("{", "("):
            depth += 1
        elif piece in ("}", ")"):
            depth = max(depth - 1, 0)
            kept += [] if depth else ["()"]
        elif not depth:
            kept.append(piece)
    return "".join(kept)
