"""What the names of a NuSMV model stand for, in each instance of each module.

A variable gets its full name, such as `lift.door.open`, and the domain of its type. A definition
or a parameter is replaced by its expression, which is parsed once, when it is first needed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from solvers.logic.comparisons import Domain
from solvers.specs.excerpts import Excerpt, listed
from solvers.support.errors import InputError
from solvers.syntax import terms
from solvers.syntax.dialects import NUSMV
from solvers.syntax.lexer import QUOTED, unquote
from solvers.syntax.parser import Parser
from solvers.syntax.references import Path, path_text
from solvers.syntax.trees import Term, Value

NAME = rf"(?:{QUOTED}|[^\W\d][\w$#-]*+)(?:\.(?:{QUOTED}|[\w$#-]++)|\s*+\[\s*-?\d+\s*\])*+"
MAX_INSTANCES = 10_000  # of modules that have properties, or that hold such modules
MAX_NESTING = 100  # of instances
MAX_EXPANSIONS = 20_000  # of definitions and parameters, each counted once in each instance

_STACK_DEPTH = 20  # A definition that lies deeper is parsed first, from an empty stack.
_ARRAY = re.compile(r"array\b(.*?)(?<![\w$#-])of\b\s*", re.DOTALL)
_WORD = re.compile(r"(signed|unsigned)?\s*word\s*\[(.*)\]", re.DOTALL)
_INSTANCE = re.compile(r"(?:process\s+)?([^\s(]+)\s*(?:\((.*)\))?", re.DOTALL)
_REAL = Domain(is_real=True)
_TYPES = {"boolean": Domain((0, 1), is_boolean=True), "integer": Domain(), "real": _REAL}
_TYPES |= {"clock": _REAL, "continuous": _REAL}


class Variable(NamedTuple):
    """A declared variable, with the texts of its array ranges and of its elements' type."""

    ranges: list[str]
    element: str
    is_frozen: bool


@dataclass
class Module:
    name: str
    parameters: list[str] = field(default_factory=list)
    variables: dict[str, Variable] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    parents: list[str] = field(default_factory=list)  # the modules that `ISA` copies into it
    properties: list[tuple[str, Excerpt]] = field(default_factory=list)  # each with its keyword


class _Expansion(NamedTuple):
    name: str  # in full
    text: str
    scope: "Instance"


class _TooDeep(Exception):
    """This unwinds the stack, so that the expansion in its argument can be parsed first."""


class Model:
    """A model is its modules and its symbolic constants, which all modules share."""

    def __init__(self) -> None:
        self.modules: dict[str, Module] = {}
        self.constants: set[str] = set()
        self.undeclared: dict[str, None] = {}
        self.untyped: dict[str, None] = {}
        self._unused: list[str] = []
        self._values: dict[_Expansion, Value | InputError] = {}
        self._under_way: set[_Expansion] = set()
        self._depth = 0

    def declare(self, module: Module, name: str, type_text: str, is_frozen: bool) -> None:
        ranges, position = [], 0
        while array := _ARRAY.match(type_text, position):
            ranges.append(array[1])
            position = array.end()
        module.variables[name] = Variable(ranges, element := type_text[position:], is_frozen)
        if element.startswith("{"):
            self.constants.update(v for v in _enumeration(element) if isinstance(v, str))

    def notes(self) -> Iterator[str]:
        """Say what was left in doubt. Call this after the properties have been parsed."""
        if self._unused:
            yield f"{listed(self._unused)}: never instantiated, and read with names of its own"
        if self.untyped:
            yield f"{listed(self.untyped)}: the type cannot be read, and is left out"
        if self.undeclared and any(module.variables for module in self.modules.values()):
            yield f"{listed(self.undeclared)}: not declared, and so free to have any value"

    def instances(self) -> Iterator["Instance"]:
        """Yield `main` and the instances below it, as far as they lead to a property."""
        copied = self._copy_parents()
        children = {name: self._children(module) for name, module in self.modules.items()}
        users: dict[str, set[str]] = {name: set() for name in self.modules}
        for name, inside in children.items():
            for child in inside.values():
                users[child].add(name)
        needed = {name for name, module in self.modules.items() if module.properties}
        pending = list(needed)
        while pending:
            pending += (fresh := users[pending.pop()] - needed)
            needed |= fresh
        roots = [n for n in self.modules if n == "main" or not (users[n] or n in copied)]
        roots = [name for name in roots if name in needed]
        if not roots:
            raise InputError("its modules hold one another in a circle")
        is_lone = len(self.modules) == 1 or ("main" not in self.modules and len(roots) == 1)
        self._unused = [] if is_lone else [name for name in roots if name != "main"]
        queue = [Instance(self, self.modules[n], f"{n}." * (n in self._unused)) for n in roots]
        for instance in queue:
            yield instance
            for variable, child in children[instance.module.name].items():
                if child in needed:
                    queue += instance.elements(variable, MAX_INSTANCES - len(queue))

    def value(self, expansion: _Expansion) -> Value:
        """Parse a definition or an argument, or recall it."""
        if expansion not in self._values:
            if expansion in self._under_way:
                raise InputError(f"{expansion.name} is defined in terms of itself")
            if len(self._values) + len(self._under_way) > MAX_EXPANSIONS:
                raise InputError(f"past the limit of {MAX_EXPANSIONS:,} expanded definitions")
            if self._depth == _STACK_DEPTH:
                raise _TooDeep(expansion)
            pending = [expansion]
            while pending:
                try:
                    self._parse(pending[-1])
                    pending.pop()
                except _TooDeep as deep:
                    if self._depth:
                        raise
                    self._under_way.add(pending[-1])
                    pending.append(deep.args[0])
        if isinstance(value := self._values[expansion], InputError):
            raise InputError(value.cause)
        return value

    def _parse(self, expansion: _Expansion) -> None:
        self._under_way.add(expansion)
        self._depth += 1
        try:
            value = Parser(expansion.text, NUSMV, expansion.scope).value()
            self._values[expansion] = terms.grouped(value)
        except InputError as error:
            is_named = error.cause.startswith("in the definition")
            place = "" if is_named else f"in the definition of {expansion.name}: "
            self._values[expansion] = InputError(place + error.cause)
        finally:
            self._depth -= 1
            self._under_way.discard(expansion)

    def _copy_parents(self) -> set[str]:
        """Copy into each module those that it names with `ISA`, and return their names."""
        copied, own = set(), {name: replace(module) for name, module in self.modules.items()}
        for module in self.modules.values():
            names = [module.name]
            for name in names:
                if name not in own:
                    raise InputError(f"ISA names the module {name}, which is not declared")
                if len(names) > MAX_NESTING:
                    raise InputError(f"ISA is past the limit of {MAX_NESTING} modules")
                names += (parent for parent in own[name].parents if parent not in names)
            for parent in map(own.__getitem__, names[1:]):
                module.variables = parent.variables | module.variables
                module.definitions = parent.definitions | module.definitions
                module.properties = module.properties + parent.properties
            copied.update(names[1:])
        return copied

    def _children(self, module: Module) -> dict[str, str]:
        """Map each variable that is a module instance, or an array of them, to that module."""
        types = ((name, _INSTANCE.fullmatch(v.element)) for name, v in module.variables.items())
        return {name: match[1] for name, match in types if match and match[1] in self.modules}


@dataclass(eq=False)
class Instance:
    """An instance of a module is the scope of the expressions in it."""

    model: Model
    module: Module
    prefix: str  # of its names, such as `lift.door.`
    parent: "Instance | None" = None
    arguments: dict[str, str] = field(default_factory=dict)  # texts in the parent's scope
    depth: int = 0
    _children: dict[str, "Instance"] = field(default_factory=dict)

    def lookup(self, path: Path) -> Value:
        path = path[1:] if path[0] == "self" and len(path) > 1 else path
        if len(path) > MAX_NESTING:
            raise InputError(f"a name is past the limit of {MAX_NESTING} fields and indices")
        module, full = self.module, self.prefix + path_text(path)
        for length in range(len(path), 0, -1):
            name, rest = path_text(path[:length]), path[length:]
            if name in module.definitions:
                return self.model.value(
                    _Expansion(full, _part(module.definitions[name], rest), self)
                )
            if name in self.arguments and self.parent:
                text = _part(self.arguments[name], rest)
                return self.model.value(_Expansion(full, text, self.parent))
            if name in module.variables:
                return self._variable(name, rest, full)
        if len(path) == 1 and path[0] in self.model.constants:
            return terms.constant(path[0])
        if self.parent and (outer := full.removeprefix(self.parent.prefix)):
            definitions = self.parent.module.definitions  # A parent may define `child.x`.
            if outer in definitions:
                return self.model.value(_Expansion(full, definitions[outer], self.parent))
        if full == "time" and any(v.element == "clock" for v in module.variables.values()):
            return terms.variable(full, _REAL)
        self.model.undeclared[full] = None
        return terms.variable(_unquoted(full), None, full)

    def inner(self, text: str) -> "Instance | None":
        """Return the instance that a path such as `lift.door` names, if it names one."""
        instance: Instance | None = self
        for name in re.findall(r"[^.]+", "".join(text.split())):
            declared = instance and instance.module.variables.get(name.partition("[")[0])
            instance = instance._child(name, declared) if instance and declared else None
        return instance

    def elements(self, name: str, most: int) -> list["Instance"]:
        """List the instance that a variable is, or the instances in it if it is an array."""
        names, declared = [name], self.module.variables[name]
        limit = InputError(f"past the limit of {MAX_INSTANCES:,} module instances with properties")
        for text in declared.ranges:
            if (bounds := self._bounds(text)) is None:
                raise InputError(f"cannot work out the range of {self.prefix}{name}")
            if len(names) * (bounds[1] - bounds[0] + 1) > most:
                raise limit
            names = [f"{each}[{i}]" for each in names for i in range(bounds[0], bounds[1] + 1)]
        if len(names) > most:
            raise limit
        return [child for each in names if (child := self._child(each, declared))]

    def _child(self, name: str, declared: Variable) -> "Instance | None":
        if name not in self._children:
            match = _INSTANCE.fullmatch(declared.element)
            if not match or not (module := self.model.modules.get(match[1])):
                return None
            texts = split_list(match[2] or "")
            if len(texts) != len(module.parameters):
                cause = f"takes {len(module.parameters)} parameters, not {len(texts)}"
                raise InputError(f"the module {module.name} {cause}")
            if self.depth == MAX_NESTING:
                raise InputError(f"modules are nested deeper than the limit of {MAX_NESTING}")
            arguments, prefix = dict(zip(module.parameters, texts, strict=True)), self.prefix + name
            child = Instance(self.model, module, f"{prefix}.", self, arguments, self.depth + 1)
            self._children[name] = child
        return self._children[name]

    def _variable(self, name: str, rest: Path, full: str) -> Value:
        declared = self.module.variables[name]
        indices, rest = rest[: len(declared.ranges)], rest[len(declared.ranges) :]
        is_element = len(indices) == len(declared.ranges)
        if child := self._child(path_text([name, *indices]), declared):
            return child.lookup(rest) if is_element and rest else Term((full,))
        if (domain := self._domain(declared.element)) is None:
            self.model.untyped[self.prefix + name] = None
            return terms.variable(_unquoted(full), None, full)
        if rest or not is_element:
            return Term((full,), domain=terms.WORD if domain.is_word else None)
        return terms.variable(_unquoted(full), replace(domain, is_frozen=declared.is_frozen), full)

    def _domain(self, text: str) -> Domain | None:
        if text in _TYPES:
            return _TYPES[text]
        if text.startswith("{"):
            values = _enumeration(text)
            if set(values) == {"TRUE", "FALSE"}:
                return _TYPES["boolean"]
            return Domain(values=values) if values and text.endswith("}") else None
        if word := _WORD.fullmatch(text):
            width, _ = self._bounds(f"{word[2]} .. {word[2]}") or (0, 0)
            if not 0 < width <= 1024:
                return terms.WORD
            low = -(2 ** (width - 1)) if word[1] == "signed" else 0
            return Domain((low, low + 2**width - 1), is_word=True)
        bounds = self._bounds(text) if ".." in text else None
        return Domain(bounds) if bounds else None

    def _bounds(self, text: str) -> tuple[int, int] | None:
        """Work out a range such as `0..size - 1`."""
        try:
            ends = terms.members_of(self.model.value(_Expansion("a range", text, self)))[0]
        except InputError:
            return None
        numbers = [end.constant for end in ends if isinstance(end, Term)]
        match numbers:
            case [int(low), int(high)] if low <= high:
                return low, high
        return None


def split_list(text: str) -> list[str]:
    """Split a text at the commas outside its brackets."""
    items, start, depth = [], 0, 0
    for mark in re.finditer(r"[][(){},]", text):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if mark[0] == "," and not depth:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*items, text[start:].strip()] if text.strip() else []


def _enumeration(text: str) -> tuple[int | str, ...]:
    values = dict.fromkeys(filter(None, split_list(text.strip("{}"))))
    return tuple(int(v) if re.fullmatch(r"[-+]?[0-9]{1,99}", v) else v for v in values)


def _part(text: str, path: Path) -> str:
    """Write the expression for a field or an element of the expression `text`."""
    while path and path[0][0] == "[" and text.startswith("[") and text.endswith("]"):
        elements, index = split_list(text[1:-1]), int(path[0][1:-1])
        if not 0 <= index < len(elements):
            raise InputError(f"the index {index} is outside its array")
        text, path = elements[index], path[1:]
    return path_text([text, *path]) if path else text


def _unquoted(name: str) -> str:
    return unquote(name) if re.fullmatch(QUOTED, name) else name
