"""Settings declared once, as dataclass fields, and then read from flags, YAML or a stored run."""

import dataclasses
import difflib
import math
import typing
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

import yaml

from solvers.support.errors import InputError
from solvers.support.files import read_lines

T = TypeVar("T")

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class SettingError(InputError):
    """A bad value for the setting `key`. A caller that read it from a file adds the line."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key} {cause}")
        self.key = key


def option(
    default: T,
    help: str,
    minimum: float | None = None,
    flag: str | None = None,
    maximum: float | None = None,
    metavar: str | None = None,
) -> T:
    """Declare a dataclass field with its help text, its limits, and how its flag is shown.

    A number must be finite, unless its `maximum` is infinity.
    """
    limits = {"minimum": minimum, "maximum": maximum}
    metadata = {"help": help, "flag": flag, "metavar": metavar, **limits}
    return dataclasses.field(default=default, metadata=metadata)


def value_type(field: "dataclasses.Field[Any]") -> Any:
    """Return the field's type, without any `| None`."""
    return next(iter(typing.get_args(field.type)), field.type)


def coerce_fields(settings: Any) -> None:
    """Give each value its declared type and hold it to its limits, from `__post_init__`."""
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        if value is None and type(None) in typing.get_args(field.type):
            continue
        minimum, maximum = field.metadata["minimum"], field.metadata["maximum"]
        if not (maximum == math.inf == value):
            value = _coerce(field.name, value, value_type(field))
        if minimum is not None and value < minimum:
            raise SettingError(field.name, f"must be at least {minimum:g}, not {value}")
        if maximum is not None and value > maximum:
            raise SettingError(field.name, f"is past the limit of {maximum:,}")
        object.__setattr__(settings, field.name, value)


def as_plain(settings: Any) -> dict[str, Any]:
    """Return the settings as values that YAML can hold."""
    values = dataclasses.asdict(settings)
    return {key: str(v) if isinstance(v, str | Path) else v for key, v in values.items()}


def read_yaml(path: Path) -> tuple[dict[str, Any], dict[str, int]]:
    """Read a YAML file's top-level values, and the line of each key."""
    root = compose_yaml(path)
    lines: dict[str, int] = {}
    for node, _ in root.value:
        key, line = normal_key(node.value), node.start_mark.line + 1
        if key in lines:
            raise InputError(f"'{key}' is already set on line {lines[key]}", path, line)
        lines[key] = line
    with _yaml_errors(path):
        values = yaml.SafeLoader("").construct_document(root)
    return {normal_key(key): value for key, value in values.items()}, lines


def compose_yaml(path: Path) -> yaml.MappingNode:
    """Read a YAML file as nodes, which know their lines."""
    # Text that was copied from a page brings its code fence and no-break spaces along.
    lines = ("" if line.startswith("```") else line for line in read_lines(path))
    text = "\n".join(lines).replace("\u00a0", " ")
    with _yaml_errors(path):
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    if root is None:
        raise InputError("the file is empty", path)
    if not isinstance(root, yaml.MappingNode) or root.tag != yaml.SafeLoader.DEFAULT_MAPPING_TAG:
        raise InputError("expected lines of 'key: value'", path, root.start_mark.line + 1)
    return root


def normal_key(key: object) -> str:
    """Spell a key as its field is spelled, so that `Batch-Size` is `batch_size`."""
    return str(key).lower().replace("-", "_")


def unknown_key(key: str, known: Collection[str]) -> str:
    """Return the message for an unknown key, with the closest known key as a hint."""
    close = difflib.get_close_matches(key, known, n=1)
    hint = f"did you mean '{close[0]}'?" if close else f"the keys are {', '.join(known)}"
    return f"unknown key '{key}'; {hint}"


def build(
    kind: type[T], values: Mapping[str, Any], path: Path | None, lines: Mapping[str, int]
) -> T:
    """Make settings from `values`. An error in a key that is in `lines` names the file's line."""
    known = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    for key in values:
        if key not in known:
            raise InputError(unknown_key(key, known), path, lines.get(key))
    try:
        return kind(**values)
    except SettingError as error:
        if error.key in lines:
            raise error.at(path, lines[error.key]) from None
        raise


def require_version(values: Mapping[str, Any], supported: int, path: object) -> None:
    """Refuse a stored file whose `format_version` is newer than `supported`."""
    try:
        version = _coerce("format_version", values.get("format_version"), int)
    except SettingError as error:
        raise error.at(path) from None
    if version > supported:
        cause = f"format version {version} is newer than this ltlkit reads ({supported}); upgrade"
        raise InputError(cause, path)


@contextmanager
def _yaml_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(f"not valid YAML: {error.problem}", path, line) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"not valid YAML: {error}", path) from None


def _coerce(key: str, value: object, kind: Any) -> Any:
    text = str(value).strip()
    is_scalar = isinstance(value, str | int | float | Path)
    with suppress(ValueError, KeyError, OverflowError):
        if kind is bool:
            return _BOOLEANS[text.lower()]
        if kind is int and float(text).is_integer():  # YAML reads 1e5 as text
            return value if isinstance(value, int) else int(float(text))
        if kind is float and math.isfinite(float(text)):
            return float(text)
        if issubclass(kind, StrEnum):
            return kind(text.lower().replace("_", "-"))
        if kind in (str, Path) and is_scalar:
            return kind(text)
    wanted = {bool: "true or false", int: "a whole number", float: "a number"}.get(kind, "text")
    if issubclass(kind, StrEnum):
        wanted = "one of " + ", ".join(kind)
    raise SettingError(key, f"must be {wanted}, not {'empty' if value is None else repr(value)}")
