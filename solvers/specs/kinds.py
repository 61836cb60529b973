"""The table of every kind of file that ltlkit reads, and the one place that chooses among them.

A command opens each input as a `UserFile`, with the roles that it may have there. Its kind is the
first row of `Kind` that its content gives away, or else that `--syntax` or its suffix names, or
else that is likely.
"""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, Flag, auto
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from solvers.specs import (
    csv_columns,
    declare,
    deepltl,
    formula_lines,
    fret,
    minerful,
    nusmv,
    promela,
)
from solvers.specs.detect import (
    CONTAINERS,
    JSON_SYNTAXES,
    LINES_TO_GUESS_FROM,
    TABLE_SEPARATORS,
    Syntax,
    by_suffix,
    by_vote,
)
from solvers.specs.excerpts import NOT_DATA, Extraction, errors_in
from solvers.specs.nested_tuples import is_file_of_tuples
from solvers.specs.preprocessor import Preprocessor, has_directives
from solvers.support.errors import InputError, parses
from solvers.support.files import content_lines, describe, inner_suffix, read_lines
from solvers.syntax import dimacs, infix
from solvers.syntax.dialects import DIALECTS
from solvers.syntax.lexer import QUOTED

_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*(?:"(?:[^"\\\n]|\\.)*"\s*:|\})|\s*\[\s*"')
_XML = re.compile(r"\s*<(?:\?xml|!--|!DOCTYPE|log\b)")
_TLSF = re.compile(r"^[ \t]*(?:INFO|MAIN|GLOBAL)\s*\{", re.MULTILINE)
_KEY = re.compile(r'(?<!")":')  # A quoted cell of a table doubles its quotes.
_KEY_OF_EVENT = re.compile(
    r'"(?:time|timestamp|case_id|activity|(?:case:)?concept:name)"\s*:', re.I
)
_ANSWER_IN_JSON = re.compile(r'cycle\s*\{|"(?:answer|prediction|formula)"\s*:')
_TRACE = re.compile(r"cycle\s*\{|(?:^|;)\{.*\}\s*$")
_VERDICT_OR_VALUES = re.compile(
    rf"(?:un)?sat(?:isfiable)?|unknown|(?:[^\s=,;]++\s*+=++\s*+(?:{QUOTED}|-?[\w.]++)[\s,;&]*+)++",
    re.I,
)
_TITLES = re.compile(r'"?\w[-\w.:\[\] ]*+"?(?:\s*+[,\t]\s*+"?\w[-\w.:\[\] ]*+"?)++\s*+')
_LINES_OF_A_LOG = 20  # that tell it from answers


class Role(Flag):
    """What a command may take a file for."""

    FORMULAS = auto()
    PREDICTIONS = auto()  # formulas, each with its answer
    ANSWERS = auto()  # to the formulas of another file
    LOG = auto()


@dataclass(frozen=True)
class UserFile:
    """The lines of an input, with what the user has said of it. `source` names it in messages."""

    lines: list[str]
    source: str
    roles: Role
    syntax: Syntax | None = None
    column: str | None = None

    @classmethod
    def open(cls, path: Path, roles: Role, syntax: Syntax | None = None) -> "UserFile":
        return cls(read_lines(path), describe(path), roles, syntax)

    @cached_property
    def kind(self) -> "Kind":
        with errors_in(self.source):
            return self.evident_kind or next(kind for kind, row in self._rows if row.likely(self))

    @cached_property
    def evident_kind(self) -> "Kind | None":
        """Give the kind if it needs no guess."""
        with errors_in(self.source):
            for kind, row in self._rows:
                if row.is_evident_in(self):
                    return kind
        return next((kind for kind, row in self._rows if self.named_syntax in row.named), None)

    @property
    def _rows(self) -> list[tuple["Kind", "Format"]]:
        return _rows_for(self.roles)

    @cached_property
    def named_syntax(self) -> Syntax | None:
        return self.syntax or by_suffix(self.source)

    @cached_property
    def likely_syntax(self) -> Syntax:
        """Give the syntax that is named, or else the one in which most lines parse."""
        if self.named_syntax:
            return self.named_syntax
        return by_vote([each.text for each in formula_lines.find(self.first, None).excerpts])

    @cached_property
    def by_lines(self) -> Extraction:
        """Find the formulas, if they simply follow one another."""
        return formula_lines.find(self.lines, DIALECTS.get(self.likely_syntax), self.source)

    @cached_property
    def mined(self) -> Extraction | None:
        """Find the constraints, if MINERful has exported them."""
        return minerful.find(self.lines, _is_json(self))

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def model_text(self) -> str:
        """Give the text with the files that it includes, which may hold all its properties."""
        if "#include" in self.text and has_directives(self.text):
            with suppress(InputError):
                return f"{self.text}\n{Preprocessor(self.text, self.source).text}"
        return self.text

    @cached_property
    def first(self) -> list[str]:
        """List the first lines that are not blank, a comment or a fence of Markdown."""
        texts = (x for _, x in content_lines(self.lines) if not x.lstrip().startswith(NOT_DATA))
        return list(islice(texts, LINES_TO_GUESS_FROM))


@cache
def _rows_for(roles: Role) -> list[tuple["Kind", "Format"]]:
    return [(kind, kind.value) for kind in Kind if kind.value.roles & roles]


def _is_dimacs(file: UserFile) -> bool:
    texts = (x for _, x in content_lines(file.lines) if not re.match(r"\s*[cC](?!\S)", x))
    first = list(islice(texts, 3))
    return bool(
        first and (dimacs.HEADER.match(first[0]) or all(map(dimacs.CLAUSE.fullmatch, first)))
    )


def tlsf_line(file: UserFile) -> int | None:
    """Give the line at which the first section of TLSF opens, if there is one."""
    found = _TLSF.search(file.text) if "{" in file.text else None
    return file.text.count("\n", 0, found.end()) + 1 if found else None


def _is_json(file: UserFile) -> bool:
    return _JSON.match("\n".join(file.first[:3])) is not None


def _is_fret(file: UserFile) -> bool:
    return _is_json(file) and fret.is_fret(file.text) and bool(fret.form_of(file.column, False))


def _is_pairs(file: UserFile) -> bool:
    return any('"problem":' in line and '"formula":' not in line for line in file.first[:1])


def _is_xes(file: UserFile) -> bool:
    return inner_suffix(file.source) == ".xes" or any(map(_XML.match, file.first[:1]))


def _is_titled_table(file: UserFile) -> bool:
    has_header = any(map(csv_columns.is_header, file.first[:1]))
    return has_header or file.column is not None or by_suffix(file.source) in TABLE_SEPARATORS


def _is_table(file: UserFile) -> bool:
    """Tell whether a file says that it is a table, or most lines have cells and are no formula."""
    if (is_titled := _is_titled_table(file)) or file.likely_syntax not in DIALECTS:
        return is_titled
    texts = [excerpt.text for excerpt in file.by_lines.excerpts[:LINES_TO_GUESS_FROM]]
    parse = partial(parses, partial(infix.parse_formula, dialect=DIALECTS[file.likely_syntax]))
    has_cells = len(texts) > 1 and csv_columns.has_separators(texts)
    return has_cells and 2 * sum(map(parse, texts)) < len(texts)


def _is_table_of_steps(file: UserFile) -> bool:
    texts = file.first[:_LINES_OF_A_LOG]
    is_regular = len(texts) > 1 and len({x.count(",") + x.count("\t") for x in texts}) == 1
    is_named = file.roles is Role.LOG or file.named_syntax in TABLE_SEPARATORS
    return is_named or (is_regular and bool(_TITLES.fullmatch(texts[0])))


def _shows_answers(file: UserFile) -> bool:
    def is_answer(line: str) -> bool:
        is_polish = deepltl.task_of_answer(line) in ("", "prop")
        return is_polish or bool(_VERDICT_OR_VALUES.fullmatch(line.partition("#")[0].strip()))

    texts = file.first[:_LINES_OF_A_LOG]
    if _is_json(file):
        return any(map(_ANSWER_IN_JSON.search, texts))
    return any(map(_TRACE.search, texts)) or (bool(texts) and all(map(is_answer, texts[:2])))


class Format(NamedTuple):
    """How a kind of file is recognised, among those that may have one of its `roles`."""

    roles: Role
    evident: Callable[[UserFile], object] = lambda file: False  # Its content gives it away.
    allows: Collection[Syntax] = ()  # Any other value of `--syntax` overrules its content.
    named: Collection[Syntax] = ()  # the values of `--syntax`, or the suffixes, that name it
    likely: Callable[[UserFile], object] = lambda file: False

    def is_evident_in(self, file: UserFile) -> bool:
        return (file.syntax is None or file.syntax in self.allows) and bool(self.evident(file))


_IN_JSON = set(Syntax) - {Syntax.DIMACS, Syntax.DECLARE}


class Kind(Enum):
    """The kinds of file, in the order in which they are tried. The last of a role fits any file."""

    MINERFUL = Format(Role.FORMULAS, lambda file: file.mined, (Syntax.DECLARE, *CONTAINERS))
    TUPLES = Format(Role.FORMULAS, lambda file: is_file_of_tuples(file.first), JSON_SYNTAXES)
    DIMACS = Format(Role.FORMULAS, _is_dimacs, named=[Syntax.DIMACS])
    FRET = Format(Role.FORMULAS, _is_fret, _IN_JSON)
    JSON = Format(Role.FORMULAS, _is_json, _IN_JSON, named=JSON_SYNTAXES)
    DECLARE = Format(
        Role.FORMULAS, lambda file: declare.is_declare(file.first), named=[Syntax.DECLARE]
    )
    TLSF = Format(Role.FORMULAS, tlsf_line, set(Syntax))
    NUSMV = Format(Role.FORMULAS, lambda file: nusmv.is_nusmv(file.model_text), [Syntax.NUSMV])
    PROMELA = Format(Role.FORMULAS, lambda file: promela.is_promela(file.model_text), [Syntax.SPIN])
    TABLE = Format(Role.FORMULAS, named=TABLE_SEPARATORS, likely=_is_table)
    TABLE_WITH_ANSWERS = Format(Role.PREDICTIONS, named=TABLE_SEPARATORS, likely=_is_titled_table)
    DATA = Format(  # DeepLTL's two lines for each sample
        Role.FORMULAS | Role.PREDICTIONS,
        named=[Syntax.DEEPLTL],
        likely=lambda file: file.likely_syntax == Syntax.DEEPLTL,
    )
    FORMULA_LINES = Format(Role.FORMULAS, likely=lambda file: True)
    PAIRS = Format(Role.PREDICTIONS, _is_pairs, set(Syntax))  # of a task without formulas
    RECORDS = Format(
        Role.PREDICTIONS,
        lambda file: any(map(_KEY.search, file.first)),
        set(Syntax),
        likely=lambda file: True,
    )
    SOLVED_RECORDS = Format(  # as answers to a DIMACS file
        Role.ANSWERS, lambda file: _is_json(file) and '"formula"' in file.first[0]
    )
    XES_LOG = Format(Role.LOG, _is_xes)
    JSON_LOG = Format(
        Role.LOG,
        likely=lambda file: _is_json(file) and _KEY_OF_EVENT.search("".join(file.first)),
    )
    JSON_VALUES = Format(Role.LOG, likely=_is_json)  # the steps of a log, or else assignments
    TABLE_LOG = Format(Role.LOG, likely=_is_table_of_steps)
    ANSWER_LINES = Format(Role.ANSWERS, _shows_answers, likely=lambda file: True)
