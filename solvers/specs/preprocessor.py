"""C's preprocessor, as far as models need it: macros, conditions and `#include`.

Spin runs it on every model, and NuSMV on request. A file is included only from the folder of the
user's file or from below it, and any other gets a note.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from solvers.logic import circuit
from solvers.specs.excerpts import C_COMMENT, MAX_CHARACTERS, blank_out, errors_in
from solvers.specs.macros import MAX_NESTING, Macros
from solvers.support.errors import InputError
from solvers.support.files import read_lines
from solvers.syntax import infix
from solvers.syntax.dialects import SPIN

MAX_INCLUDES = 1000
MAX_INCLUDE_DEPTH = 50

_HAS_DIRECTIVE = re.compile(r'^[ \t]*#(?:define[ \t]+\w|include[ \t]*["<]|if(?:n?def)?[ \t])', re.M)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)((?:.*\\[ \t]*\n)*.*)", re.M)
_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|\s(\w+))")
_NAME = re.compile(r"\b[A-Za-z_]\w*")


@dataclass
class _Branch:
    line: int
    is_live: bool
    is_settled: bool  # No later branch of the same `#if` can be taken.


def has_directives(text: str) -> bool:
    """Tell whether a text in which `#` may start a comment is meant for the preprocessor."""
    return "#" in text and _HAS_DIRECTIVE.search(text) is not None


class Preprocessor:
    """A preprocessor expands the text of the file `source`, once its comments are blanked out.

    `origins` has the file's line for each line of the resulting `text`. That of an included line
    is the line of its `#include`.
    """

    def __init__(self, text: str, source: str, comment: str = C_COMMENT) -> None:
        self.macros, self._comment = Macros(), comment
        self.origins: list[int] = []
        self._notes: list[str] = []
        self._lines: list[str] = []
        self._undefined: dict[str, None] = {}
        self._includes, self._characters = 0, 0
        self._once: set[Path] = set()
        path = Path(source).absolute()
        self._folder = path.parent.resolve()
        self._read(text, path if path.is_file() else None, None, 0)
        self.text = "\n".join(self._lines)

    @property
    def notes(self) -> list[str]:
        """List what was left out: files that were not included, and branches that `-D` chooses."""
        names = ", ".join(name for name in self._undefined if name not in self.macros.table)
        return self._notes + [f"{names}: not defined, and so 0 in #if and #ifdef"] * bool(names)

    def _read(self, text: str, path: Path | None, origin: int | None, depth: int) -> None:
        text = blank_out(text, self._comment)
        branches: list[_Branch] = []
        position, line = 0, 1
        for directive in [*_DIRECTIVE.finditer(text), None]:
            end = directive.start() if directive else len(text)
            between = text[position:end]
            is_live = not branches or branches[-1].is_live
            try:
                lines = (self.macros.expanded(between) if is_live else "").split("\n")
                self._lines += lines
                self.origins += (origin or line + index for index in range(len(lines)))
                line += between.count("\n")
                if directive is None:
                    break
                word, rest = directive[1], re.sub(r"\\[ \t]*\n", " ", directive[2]).strip()
                if word in ("if", "ifdef", "ifndef", "elif", "else", "endif"):
                    self._branch(word, rest, line, branches)
                elif is_live and word == "include":
                    self._include(rest, path, origin or line, depth)
                elif is_live:
                    self._obey(word, rest, path, origin or line)
            except InputError as error:
                raise error if error.source else InputError(error.cause, line=line) from None
            position, line = directive.end(), line + directive[0].count("\n")
        if branches:
            raise InputError("this #if has no #endif", line=branches[-1].line)

    def _obey(self, word: str, rest: str, path: Path | None, line: int) -> None:
        if word == "define":
            self.macros.define(rest, line)
        elif word == "undef":
            self.macros.table.pop(rest, None)
        elif word == "error":
            raise InputError(f"#error {rest}")
        elif (word, rest) == ("pragma", "once") and path:
            self._once.add(path)

    def _branch(self, word: str, condition: str, line: int, branches: list[_Branch]) -> None:
        if word.startswith("if"):
            if len(branches) == MAX_NESTING:
                raise InputError(f"#if is nested deeper than the limit of {MAX_NESTING}")
            branches.append(_Branch(line, False, bool(branches) and not branches[-1].is_live))
        elif not branches:
            raise InputError(f"this #{word} has no #if")
        if word == "endif":
            branches.pop()
            return
        if word.endswith("def"):
            condition = f"{'!' * (word == 'ifndef')}defined {' '.join(condition.split()[:1])}"
        branch = branches[-1]
        branch.is_live = not branch.is_settled and (word == "else" or self._holds(condition))
        branch.is_settled |= branch.is_live

    def _holds(self, condition: str) -> bool:
        def value(name: str) -> str:
            if name not in self.macros.table:
                self._undefined[name] = None
            return " 1 " if name in self.macros.table else " 0 "

        text = self.macros.expanded(_DEFINED.sub(lambda m: value(m[1] or m[2]), condition))
        text = re.sub(r"(?<=\d)[uUlL]+\b", "", _NAME.sub(lambda name: value(name[0]), text))
        formula = infix.parse_formula(text, SPIN)
        if formula.names:
            raise InputError(f"cannot work out the condition '{condition}'")
        return circuit.Circuit().add(formula) == circuit.TRUE

    def _include(self, argument: str, path: Path | None, origin: int, depth: int) -> None:
        quoted = re.match(r'"([^"\0]+)"', self.macros.expanded(argument))
        try:
            target = (path.parent / quoted[1]).resolve() if quoted and path else None
            is_near = target is not None and target.is_relative_to(self._folder)
            is_found = is_near and target is not None and target.is_file()
        except (OSError, RuntimeError, UnicodeError):  # too long a name, or a loop of links
            target, is_near, is_found = None, True, False
        if target is None or not is_found:
            why = "there is no such file" if is_near else "it is not in the file's folder or below"
            self._notes.append(f"line {origin}: #include {argument} is left out, as {why}")
            return
        if target in self._once:
            return
        self._includes += 1
        if self._includes > MAX_INCLUDES or depth == MAX_INCLUDE_DEPTH:
            limits = f"{MAX_INCLUDES:,} files, or {MAX_INCLUDE_DEPTH} inside one another"
            raise InputError(f"#include is past the limit of {limits}")
        text = "\n".join(read_lines(target, MAX_CHARACTERS))
        self._characters += len(text)
        if self._characters > MAX_CHARACTERS:
            raise InputError(f"#include is past the limit of {MAX_CHARACTERS:,} characters")
        with errors_in(target):
            self._read(text, target, origin, depth + 1)
