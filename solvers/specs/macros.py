"""The macros of C's preprocessor, with and without parameters.

As in Prosser's algorithm, each token carries the set of macros that it came from, and is not
expanded by those again.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from solvers.support.errors import InputError
from solvers.syntax.lexer import QUOTED, quote

MAX_GROWTH = 1_000_000  # characters that macros may expand to, beyond 20 times a file's own
MAX_NESTING = 200

_TOKEN = re.compile(rf"{QUOTED}|'\\?.'|\w+|##|[^\S\n]+|(?s:.)")
_DEFINITION = re.compile(r"([A-Za-z_]\w*)(?:\(([\w\s,.]*)\))?(.*)", re.DOTALL)
_SIGNS = "-+*/<>=!&|"
_Token = tuple[str, frozenset[str]]
_NONE = frozenset[str]()
_SEAM = ("", _NONE)  # It keeps two signs that an expansion brings together from becoming one.


class Macro(NamedTuple):
    parameters: list[str] | None
    body: list[str]
    line: int


class Macros:
    """The macros that are defined at one point of a file."""

    def __init__(self) -> None:
        self.table: dict[str, Macro] = {}
        self._budget = MAX_GROWTH

    def define(self, definition: str, line: int) -> None:
        """Take what follows a `#define`."""
        if not (match := _DEFINITION.match(definition)):
            raise InputError("expected a name after #define")
        names = None if match[2] is None else re.findall(r"\w+|\.\.\.", match[2])
        parameters = names and [name.replace("...", "__VA_ARGS__") for name in names]
        body = _TOKEN.findall(match[3].strip())
        beside_paste = {i + step for i, text in enumerate(body) if text == "##" for step in (-1, 1)}
        body = [text for i, text in enumerate(body) if text.strip() or i not in beside_paste]
        self.table[match[1]] = Macro(parameters, body, line)

    def expanded(self, text: str) -> str:
        """Expand the macros in a text. Its number of lines stays the same."""
        if not self.table or self.table.keys().isdisjoint(words := _TOKEN.findall(text)):
            return text
        self._budget += 20 * len(text)
        pieces, is_seam = [" "], False
        for piece, _ in self._expand([(word, _NONE) for word in words], 0):
            if piece:
                pair = pieces[-1][-1] + piece[0]
                would_merge = is_seam and (not pair.strip(_SIGNS) or re.fullmatch(r"\w\w", pair))
                pieces.append(f" {piece}" if would_merge else piece)
            is_seam = not piece
        return "".join(pieces[1:])

    def _expand(self, tokens: Sequence[_Token], depth: int) -> list[_Token]:
        done, pending = [], list(reversed(tokens))
        while pending:
            name, hidden = token = pending.pop()
            macro = None if name in hidden else self.table.get(name)
            call = _call(name, pending) if macro and macro.parameters is not None else ([], 0)
            if macro is None or call is None:
                done.append(token)
                continue
            if max(depth, len(hidden)) >= MAX_NESTING:
                raise InputError(f"macros are nested deeper than the limit of {MAX_NESTING}")
            arguments, line_breaks = call
            self._spend(len(hidden) + sum(map(len, arguments)))
            body = self._substituted(name, macro, arguments, hidden | {name}, depth)
            pending += [*[("\n", _NONE)] * line_breaks, _SEAM, *reversed(body), _SEAM]
        return done

    def _substituted(
        self,
        name: str,
        macro: Macro,
        arguments: list[list[_Token]],
        hidden: frozenset[str],
        depth: int,
    ) -> list[_Token]:
        """Put the arguments into a macro's body, and obey its `#` and `##`."""
        names = macro.parameters or []
        if names[-1:] == ["__VA_ARGS__"]:
            rest = [
                t for argument in arguments[len(names) - 1 :] for t in ((",", _NONE), *argument)
            ]
            arguments = [*arguments[: len(names) - 1], rest[1:]]
        if len(arguments) != len(names) and (names or any(arguments)):
            raise InputError(f"the macro {name} takes {len(names)} arguments, not {len(arguments)}")
        raw = dict(zip(names, arguments, strict=False))
        expanded = {key: self._expand(raw[key], depth + 1) for key in raw if key in macro.body}
        result: list[_Token] = []
        body = ["", *macro.body, ""]
        for before, text, after in zip(body, body[1:], body[2:], strict=False):
            if text == "##" or (text == "#" and after in raw):
                continue
            written = "".join(piece for piece, _ in raw[text]).strip() if text in raw else text
            if before == "##" and result:
                part = [(result.pop()[0] + written, hidden)]
            elif before == "#" and text in raw:
                part = [(quote(written), hidden)]
            elif text in raw and after != "##":
                sets = {own: own | hidden for own in {own for _, own in expanded[text]}}
                part = [_SEAM, *((piece, sets[own]) for piece, own in expanded[text]), _SEAM]
            else:
                part = [(written, hidden)]
            self._spend(sum(len(piece) + 1 for piece, _ in part))
            result += part
        return result

    def _spend(self, characters: int) -> None:
        self._budget -= characters
        if self._budget < 0:
            raise InputError(f"its macros expand past the limit of {MAX_GROWTH:,} characters")


def _call(name: str, pending: list[_Token]) -> tuple[list[list[_Token]], int] | None:
    """Take a call's arguments from the end of `pending`, and count the line breaks among them."""
    start = len(pending) - 1
    while start >= 0 and not pending[start][0].strip():
        start -= 1
    if start < 0 or pending[start][0] != "(":
        return None
    arguments: list[list[_Token]] = []
    depth = line_breaks = 0
    while pending:
        text, hidden = pending.pop()
        line_breaks += text == "\n"
        depth += (text == "(") - (text == ")")
        if text == ")" and depth == 0:
            return arguments, line_breaks
        if depth == 1 and text in ("(", ","):
            arguments.append([])
        elif depth and (text.strip() or arguments[-1]):
            arguments[-1].append((" " if text == "\n" else text, hidden))
    raise InputError(f"the arguments of the macro {name} are never closed")
