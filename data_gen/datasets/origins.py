"""A dataset that is made from a user's file keeps a record of what that file said."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from solvers.support.errors import InputError
from solvers.support.files import content_lines, read_lines

NAMES = "dataset-names.jsonl"  # with `--from`: an `Origin` on each line
TEMPLATES = "dataset-templates.ltl"  # with `--templates`: the patterns as they were read


class Origin(NamedTuple):
    """An origin ties a problem of the dataset to one formula of the user's file."""

    problem: str
    line: int
    name: str | None  # the formula's own title, if the file gives one
    names: dict[str, str]  # the user's name for each symbol of the problem


def format_origins(origins: Sequence[Origin]) -> str:
    """Return the text of `NAMES`, or nothing if no formula has a title or was renamed."""
    if not any(x.name or list(x.names) != list(x.names.values()) for x in origins):
        return ""
    return "".join(json.dumps(origin._asdict()) + "\n" for origin in origins)


def read_origins(folder: Path) -> dict[str, list[Origin]]:
    """Return the origins of each problem. Formulas that differ only in names can share one."""
    path, origins = folder / NAMES, dict[str, list[Origin]]()
    for number, text in content_lines(read_lines(path) if path.exists() else []):
        try:
            origin = Origin(**json.loads(text))
            "".join([origin.problem, *origin.names.values()])  # This fails unless all are text.
        except (ValueError, TypeError, AttributeError, RecursionError):
            cause = f"expected a JSON object with the keys {', '.join(Origin._fields)}"
            raise InputError(f"{cause}, as `generate --from` writes it", path, number) from None
        origins.setdefault(origin.problem, []).append(origin)
    return origins
