"""Finding the source files that a module depends on, for the key of the machine-code cache.

Import statements are found by a regular expression, because parsing every file would slow the start
of each process. A line of a string that looks like an import only adds a needless dependency.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_PACKAGES = ("solvers", "data_gen", "ltlkit")
_IMPORT = re.compile(r"\n[ \t]*(?:from +(\.*)([\w.]*) +)?import *(\((?:#.*|[^)])*+|(?:.*\\\n)*.*)")


def sources_of(path: Path) -> list[bytes]:
    """Return the contents of a file, and of the project's files that it imports at any depth."""
    files, seen = [path], {path}
    for file in files:  # The list grows as it is walked.
        files += [imported for imported in _read(file)[1] if imported not in seen]
        seen.update(_read(file)[1])
    return [_read(file)[0] for file in files]


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """Return a file's content, and the project's files that its own statements import."""
    source = path.read_bytes()
    return source, list(dict.fromkeys(filter(None, _imported_files(path, source.decode()))))


def _imported_files(path: Path, text: str) -> Iterator[Path | None]:
    for dots, origin, listed in _IMPORT.findall("\n" + text.replace("\r", "")):
        names = re.findall(r"[\w.]+", re.sub("#.*", "", listed))
        base = path.parents[len(dots) - 1] if dots else _ROOT
        if not dots and not origin:  # `import a.b` also gives access to the names of `a`.
            modules = (m for name in names for m in accumulate(name.split("."), "{}.{}".format))
            yield from (_file(base, module) for module in modules if module.startswith(_PACKAGES))
        elif dots or origin.startswith(_PACKAGES):
            yield (file := _file(base, origin))
            if file is None or file.name == "__init__.py":  # The names may be modules.
                yield from (_file(base, f"{origin}.{name}") for name in names)


@cache
def _file(base: Path, module: str) -> Path | None:
    stem = module.strip(".").replace(".", "/") or "."
    return next(filter(Path.is_file, (base / f"{stem}.py", base / f"{stem}/__init__.py")), None)
