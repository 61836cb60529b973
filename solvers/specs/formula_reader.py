"""Parsing the excerpts of one file in one syntax, with notes where another reading is possible."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace

from solvers.specs import declare, evidence, nested_tuples
from solvers.specs.detect import LINES_TO_GUESS_FROM, Syntax, by_vote
from solvers.specs.excerpts import MAX_CHARACTERS, Excerpt, from_latex, listed
from solvers.support.errors import InputError, parses
from solvers.syntax import infix, latex, lbt, polish
from solvers.syntax.dialects import DIALECTS, MLTL, SPOT, Dialect
from solvers.syntax.lexer import ANY_QUOTES, Ambiguity, looks_like_logic, unquote
from solvers.syntax.parser import ParsedFormula

_PREFIX = {Syntax.LBT: lbt.parse_formula, Syntax.POLISH: polish.parse_formula}
_ALL_QUOTED = re.compile(rf"\s*({ANY_QUOTES}|`[^`]+`)\s*;?\s*")
_DEFINITION = re.compile(r"\s*(\w+)\s*=\s*\(*\s*(?:[FGX]+[\s(!]|\[\]|<>|[□◇○])")
_FREE_NAME = re.compile(r"(?!p[0-9]+$)(?:[a-z]\w+|[a-dghj-su-z])")  # LBT's own are p0, p1, ...
_UNQUOTED = Ambiguity(
    "a formula in quotes is read without them", "parentheses around it make it a name", True
)
_STRONG_TWICE = "X is read as strong, just as X[!] is; --syntax spot makes a plain X weak"
_TEMPLATE = Ambiguity(
    "a Declare template is read as a name",
    "give each constraint a line, and --syntax declare",
    True,
)
_TILDE = Ambiguity("'~' is read as LaTeX's space", r"negation is \neg", outlasts_naming=True)
_keeps_bounds = ContextVar("keeps_bounds", default=False)


@contextmanager
def bounds_kept() -> Iterator[None]:
    """Have the formulas of any kind of file read as `BoundedFormula`s, to be checked on a log."""
    token = _keeps_bounds.set(True)
    try:
        yield
    finally:
        _keeps_bounds.reset(token)


class FormulaReader:
    """A reader parses the formulas of one file, and uses all of them as evidence for each.

    A syntax that is `given` is followed exactly, and failing a `guess` the texts vote on it.
    `context` is text with the same names, such as the formulas that these are compared with.
    """

    def __init__(
        self,
        excerpts: Sequence[Excerpt],
        given: Syntax | None,
        guess: Syntax | None,
        context: str,
        may_be_black: bool,
        is_finite: bool,
    ) -> None:
        texts = [excerpt.text for excerpt in excerpts]
        sample = texts[:LINES_TO_GUESS_FROM]
        self.syntax = (given or guess or by_vote(sample)).notation or Syntax.SPOT
        self.title, self.remark = f"{self.syntax} syntax", ""
        self.notes: list[str] = []  # about every formula
        self._ambiguities: dict[str, dict[str, int]] = defaultdict(dict)
        self._is_known, self._parse_prefix = given is not None, _PREFIX.get(self.syntax)
        if not given and any(map(nested_tuples.is_tuple, sample)):
            self.title, self._parse_prefix = "nested tuples", nested_tuples.parse_formula
            return
        self._is_model = any(excerpt.scope for excerpt in excerpts)
        self._is_exact = self._is_model or given == Syntax.SPOT
        quoted = list(map(_ALL_QUOTED.fullmatch, sample))
        self._all_are_quoted = all(quoted) and any(m and _is_logic(m[1][1:-1]) for m in quoted)
        if not self._parse_prefix:
            dialect = self._dialect_of(texts, context, may_be_black)
            self._dialect = self._finite(dialect, texts, given) if is_finite else dialect
        if not given:
            self.notes += _other_readings(sample, self.syntax)

    def parse(self, excerpt: Excerpt) -> tuple[ParsedFormula, list[str]]:
        """Parse an excerpt, and return the notes about it too. An error has its column."""
        if len(excerpt.text) > MAX_CHARACTERS:
            raise InputError(f"longer than the limit of {MAX_CHARACTERS:,} characters")
        if excerpt.fault:
            raise InputError(excerpt.fault)
        if self._parse_prefix:
            return ParsedFormula(self._parse_prefix(excerpt.text)), []
        text, found = self._unwrapped(excerpt.text)
        try:
            parsed = infix.read_formula(text, self._dialect, excerpt.scope)
        except RecursionError:
            raise InputError("its indices and definitions are nested past the limit") from None
        except InputError as error:
            column = error.column if text is excerpt.text or not error.column else 1
            raise InputError(error.cause + self._hint(text, found), column=column) from None
        ambiguities = dict.fromkeys(found, 1) | parsed.ambiguities
        if '"' in text or "=" in text:
            ambiguities |= dict.fromkeys(self._doubts(text, parsed), 1)
        if any(name[-1] in "])" and declare.is_constraint(name) for name in parsed.formula.names):
            ambiguities[_TEMPLATE] = 1
        notes = []
        for (reading, remedy, outlasts_naming), column in ambiguities.items():
            if outlasts_naming or not self._is_known:
                notes.append(f"{reading}; {remedy}")
                if reading not in self._ambiguities[remedy]:
                    self._ambiguities[remedy][reading] = excerpt.place(column)[0]
        return parsed, notes

    def summary(self) -> list[str]:
        """Sum up the notes about single formulas, with one note for each remedy."""
        return [
            f"{listed([f'line {line}: {reading}' for reading, line in lines.items()])}; {remedy}"
            for remedy, lines in self._ambiguities.items()
        ]

    def _dialect_of(self, texts: list[str], context: str, may_be_black: bool) -> Dialect:
        if self._is_model:
            return DIALECTS[self.syntax]
        text = "\n".join(self._unwrapped(text)[0] for text in texts)
        if self._is_exact:
            dialect = evidence.as_spot_reads(text)
        elif self.syntax == Syntax.SPIN:
            dialect = evidence.as_spin_f_reads(text)
        elif self.syntax == Syntax.MLTL:
            dialect = evidence.with_splits(MLTL, f"{text}\n{context}")
        elif self.syntax != Syntax.SPOT:
            dialect = DIALECTS[self.syntax]
        else:
            dialect = evidence.with_splits(SPOT, f"{text}\n{context}")
            if may_be_black and not dialect.splits and evidence.parenthesises_every_atom(texts):
                self.remark = ", each word in parentheses being one name"
                dialect = replace(SPOT, splits_words=False)
                if words := dict.fromkeys(re.findall(r"\(([FGX]+[^\W\d]\w*)\)", text)):
                    self.notes.append(f"{listed(words)}: read as one name; --syntax spot splits it")
        return evidence.with_constants(dialect, f"{text}\n{context}")

    def _finite(self, dialect: Dialect, texts: list[str], given: Syntax | None) -> Dialect:
        is_weak = given == Syntax.SPOT
        self.remark += f", with X {'weak' if is_weak else 'strong'}"
        if not is_weak and any("!]" in text for text in texts):
            self.notes.append(_STRONG_TWICE)
        keeps = _keeps_bounds.get()
        return replace(dialect, is_finite=True, has_weak_next=is_weak, keeps_bounds=keeps)

    def _unwrapped(self, text: str) -> tuple[str, list[Ambiguity]]:
        """Take a formula out of its quotes or its LaTeX."""
        found = []
        if self._is_model:
            return text, []
        if quoted := _ALL_QUOTED.fullmatch(text):
            inside = unquote(quoted[1])
            if quoted[1][0] == "`":
                text = inside
            elif not self._is_exact and (self._all_are_quoted or _is_logic(inside)):
                text, found = inside, [_UNQUOTED]
        if latex.is_latex(text):
            found += [_TILDE] * ("~" in text)
            text = from_latex(text)
        return text, found

    def _doubts(self, text: str, parsed: ParsedFormula) -> list[Ambiguity]:
        """Find what may be meant as logic and is read as a name, or the other way round."""
        doubts = []
        if not self._is_model and (label := _DEFINITION.match(text)):
            reading = f"'{label[1]} =' is read as '{label[1]} <->'"
            doubts.append(Ambiguity(reading, "to name a formula, write 'name: formula'", True))
        for name in parsed.formula.names if '"' in text else ():
            if name not in parsed.atoms and looks_like_logic(name):
                remedy = "remove the quotes if it is a formula"
                doubts.append(Ambiguity(f'"{name[:60]}" is read as one name', remedy, True))
        return doubts

    def _hint(self, text: str, found: list[Ambiguity]) -> str:
        if _UNQUOTED in found:
            return " (in the formula between the quotes)"
        if self._is_known or len(text) > 10_000:
            return ""
        others = [name for name, parse in _PREFIX.items() if parses(parse, text)]
        return f"; for a prefix formula, pass --syntax {others[0]}" if others else ""


def holds_formula(syntax: Syntax | None, text: str) -> bool:
    """Tell whether a cell holds a formula, and not a title or a lone proposition.

    Without a `syntax`, the formula may be infix, prefix, a tuple or a Declare constraint.
    """
    if syntax is None and (nested_tuples.is_tuple(text) or declare.is_constraint(text)):
        return True
    if (text.isalnum() and len(text) <= 2) or len(text) > MAX_CHARACTERS:  # the titles `G`, `Go`
        return False
    if quoted := _ALL_QUOTED.fullmatch(text):
        text = quoted[1][1:-1]
    if syntax not in _PREFIX:
        with suppress(InputError):
            dialect = replace(DIALECTS.get(str(syntax), SPOT), keeps_bounds=True)
            parsed = infix.read_formula(from_latex(text) if latex.is_latex(text) else text, dialect)
            if parsed.formula.size > 1 or any(parsed.atoms.values()):
                return True
    for name, parse in _PREFIX.items():  # `Red` and `R10` would pass for Polish notation.
        if syntax == name or (syntax is None and not text.isalnum()):
            with suppress(InputError):
                if parse(text).size > 1:
                    return True
    return False


def _other_readings(texts: list[str], syntax: Syntax) -> Iterator[str]:
    """Yield a note where a guessed syntax has a rival that gives the texts another meaning."""
    words = {word for text in texts for word in text.split()}
    letters = sorted(words.intersection("tfie"))
    if syntax == Syntax.LBT and letters and any(map(_FREE_NAME.fullmatch, words)):
        yield f"{', '.join(letters)}: read as an operator or a constant of LBT; quotes make a name"
    if syntax != Syntax.SPOT:
        return
    rivals = {"Polish": Syntax.POLISH} | ({"LBT": Syntax.LBT} if letters else {})
    for title, rival in rivals.items():
        with suppress(InputError):
            if list(map(_PREFIX[rival], texts)) != list(map(infix.parse_formula, texts)):
                yield f"it could also be {title} (--syntax {rival})"


def _is_logic(text: str) -> bool:
    """Tell whether the text between two quotes is a formula, and not the name of a proposition."""
    try:
        return not text.isalnum() and infix.parse_formula(text).size > 1
    except InputError:
        return looks_like_logic(text) or latex.is_latex(text)
