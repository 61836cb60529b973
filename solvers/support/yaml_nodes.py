"""Nested YAML in which every value remembers its line, so that a mistake can be placed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml

from solvers.support.errors import InputError
from solvers.support.options import build, compose_yaml, normal_key, unknown_key

T = TypeVar("T")

_MAX_VALUES = 100_000  # Aliases can make a small file stand for a huge one.
_MAX_DEPTH = 20
_BUDGETS = {"steps", "minutes"}


@dataclass(frozen=True)
class Value:
    """A scalar, list or block of a YAML file, with its place. `what` names it in messages."""

    content: "str | list[Value] | dict[str, Value] | None"
    path: Path
    line: int

    def error(self, cause: str) -> InputError:
        """Make an error that points at this value's line."""
        return InputError(cause, self.path, self.line)

    def text(self, what: str) -> str:
        """Return a scalar's text, or raise if this is not a scalar."""
        if not isinstance(self.content, str):
            raise self.error(f"{what} must be a single value")
        return self.content

    def each(self) -> "list[Value]":
        """Return a list's items. Any other value counts as a list of one."""
        return self.content if isinstance(self.content, list) else [self]

    def named(self, what: str) -> "dict[str, Value]":
        """Return a block whose keys are the user's own names."""
        if not isinstance(self.content, dict | None):
            raise self.error(f"{what} must be lines of 'key: value'")
        return dict(self.content or {})

    def keyed(self, what: str, known: Collection[str]) -> "dict[str, Value]":
        """Return a block whose keys are `known` settings, written in any letter case."""
        block: dict[str, Value] = {}
        for written, value in self.named(what).items():
            if (key := normal_key(written)) not in known:
                raise value.error(unknown_key(key, known))
            if key in block:
                raise value.error(f"'{key}' is already set on line {block[key].line}")
            block[key] = value
        return block


def read_yaml_tree(path: Path) -> Value:
    """Read a YAML file as a tree of values, with aliases and merge keys (`<<`) expanded."""
    count = 0

    def convert(node: yaml.Node, line: int, depth: int) -> Value:
        nonlocal count
        if (count := count + 1) > _MAX_VALUES or depth > _MAX_DEPTH:
            raise InputError("has too many values, or nests too deeply", path, line)
        if isinstance(node, yaml.ScalarNode):
            return Value(None if node.tag.endswith(":null") else node.value, path, line)
        if isinstance(node, yaml.SequenceNode):
            items = [convert(item, item.start_mark.line + 1, depth + 1) for item in node.value]
            return Value(items, path, line)
        block: dict[str, Value] = {}
        for key_node, value_node in node.value:
            key = convert(key_node, key_node.start_mark.line + 1, depth + 1)
            if (name := key.text("a key")) in block:
                raise key.error(f"'{name}' is already set on line {block[name].line}")
            block[name] = convert(value_node, key.line, depth + 1)
        merged = [part.named("<<") for part in block.pop("<<").each()] if "<<" in block else []
        return Value({k: v for part in (*merged[::-1], block) for k, v in part.items()}, path, line)

    return convert(compose_yaml(path), 1, 0)


def overlaid(base: Value, top: Value) -> Value:
    """Merge `top` over `base`: blocks key by key, while any other value replaces the one below.

    A training budget, in steps or in minutes, replaces a budget of either kind.
    """
    if not (isinstance(base.content, dict) and isinstance(top.content, dict)):
        return top
    block, spellings = dict(base.content), {normal_key(key): key for key in base.content}
    if _BUDGETS.intersection(map(normal_key, top.content)):
        block = {key: value for key, value in block.items() if normal_key(key) not in _BUDGETS}
    for written, value in top.content.items():
        key = written if written in block else spellings.get(normal_key(written), written)
        block[key] = overlaid(block[key], value) if key in block else value
    return Value(block, top.path, top.line)


def settings_of(kind: type[T], block: Mapping[str, Value], owner: Value, **more: Any) -> T:
    """Make settings from a block. An error that belongs to no single key points at `owner`."""
    values = {key: None if v.content is None else v.text(key) for key, v in block.items()}
    try:
        return build(kind, values | more, owner.path, {key: v.line for key, v in block.items()})
    except InputError as error:
        raise (error if error.line else owner.error(error.cause)) from None
