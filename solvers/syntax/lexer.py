"""The lexer, which splits infix text in any dialect into tokens.

Columns count from 1 at the start of the text, even if it has several lines.
"""

import re
import unicodedata
from enum import Enum, auto
from typing import NamedTuple

from solvers.logic.formula import MAX_SIZE, TOO_LARGE
from solvers.logic.operators import ARITY, PAST_OPERATORS, TABLE, TEMPORAL, Op
from solvers.logic.subformulas import ONE_STEP
from solvers.support.errors import InputError
from solvers.syntax.dialects import BLACK, NUSMV, SPIN, Dialect

MAX_DEPTH = MAX_SIZE // 2  # of parentheses; any formula within `MAX_SIZE` can be printed within it
QUOTED = r'"(?:[^"\\\n]|\\.)+"'
ANY_QUOTES = rf"{QUOTED}|(?<![\w)\]'])'[^'\n]+'|“[^”\n]+”|\u2018[^\u2019\n]+\u2019"
BRACED = r"\{(?:[^}\\\n]|\\.){1,10000}+\}"  # a name in BLACK
LETTER = "[a-z\u03b1-\u03c9\u03d5\u03a6\u03a8][0-9\u2080-\u2089]*"  # a textbook's name: `p1`, `ψ`


class Kind(Enum):
    OPERATOR = auto()
    CONSTANT = auto()
    NAME = auto()
    QUOTED = auto()
    NUMBER = auto()
    REFERENCE = auto()  # a name with a suffix that is no constant index
    TERM = auto()  # a word with a hyphen, or one that starts with a digit: not understood
    COMPARISON = auto()
    ARITHMETIC = auto()
    PRIME = auto()
    OPEN = auto()  # `(`, `{`, `case`, or a function with its `(`
    CLOSE = auto()
    MARK = auto()  # one of `; , : ?`


class Token(NamedTuple):
    """A token is one lexeme of infix text, with its column."""

    kind: Kind
    text: str
    column: int
    op: Op = Op.FALSE  # of an operator or a constant
    bounds: tuple[int, int | None] | None = None  # of an operator, as in `X[n]` and `F[m..n]`
    is_strong: bool = False  # It is marked so, as in `X[!]` and `G[m..n!]`.


class Ambiguity(NamedTuple):
    """The reading that was taken of text that has another one, and how to get that other."""

    reading: str
    remedy: str
    outlasts_naming: bool = False  # It is in doubt even if the user names the syntax.


Ambiguities = dict[Ambiguity, int]  # each with its first column

_SPELLINGS = {text: op for op, row in TABLE.items() for text in (row.spelling, *row.infix.split())}
SIGNS = {text: op for text, op in _SPELLINGS.items() if not text[0].isalnum()}
COMPARISONS = {sign: sign for sign in ("=", "!=", "<", "<=", ">", ">=")}
COMPARISONS |= {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="}
CONSTANTS = {text: op for text, op in _SPELLINGS.items() if text.islower() and not ARITY[op]}
# These are operators only where a name could not stand, so `next` and `R` may still be names.
_FUTURE = {text: op for text, op in _SPELLINGS.items() if op not in PAST_OPERATORS}
WORDS = {text: op for text, op in _FUTURE.items() if text.islower() and ARITY[op]}
LETTERS = {text: op for text, op in _FUTURE.items() if text.isupper()}
# These stay apart, since as names they are never quoted, split off a word, or joined across lines.
_PAST_WORDS = {x: op for x, op in _SPELLINGS.items() if op in PAST_OPERATORS and x.isalpha()}
_PAST_WORDS["wy"] = Op.WEAK_YESTERDAY  # as `wx` is the weak next
_OPERATOR_WORDS = WORDS | LETTERS | _PAST_WORDS
PAST = re.compile(
    r"[FGX]*[YZOH][FGXYZOH]*|[ST]|(?i:" + "|".join(filter(str.islower, _PAST_WORDS)) + ")"
)
CTL = re.compile(r"[AE](?:[AE]?B?[FGX])*")

DURATIONS = {  # the functions that FRET adds
    "persisted": Op.HISTORICALLY,
    "occurred": Op.ONCE,
    "persists": Op.ALWAYS,
    "occurs": Op.EVENTUALLY,
}
_FUNCTIONS = frozenset({"count", "toint", "bool", "abs", "min", "max", *DURATIONS})  # of NuSMV
_STEPS = re.compile(r"\s*\(\s*[0-9]+\s*,")  # Outside NuSMV, this tells a duration from a name.
_ARITHMETIC = ["+", "-", "*", "/", "%", "<<", ">>", "::", "..", "∈"]
_BOOLEAN_SIGNS = {"*": Op.AND, "+": Op.OR, "0": Op.FALSE, "1": Op.TRUE}
_SIGN = "|".join(map(re.escape, sorted([*SIGNS, *COMPARISONS, *_ARITHMETIC], key=len)[::-1]))
WORD = r"[^\W\d][\w.$\u0300-\u0304\u0306-\u036f]*(?:#\w[\w.$]*)*"
_LEXEME = re.compile(
    rf"\s*(?:(?P<open>\()|(?P<close>\))|(?P<fraction>f'[0-9]{{1,99}}/[1-9][0-9]{{0,99}})"
    rf"|(?P<word>{WORD})|(?P<comment>(?:#|//|--(?!>)).*|/\*(?s:.*?)\*/)|(?P<sign>{_SIGN})"
    rf"|(?P<mark>[;,:?])|(?P<quoted>{ANY_QUOTES})|(?P<prime>['\u2019\u2032])"
    r"|(?P<number>(?:0[xX][0-9a-fA-F]{1,99}|0[us]?[bBoOdDhH][0-9]{0,3}_[0-9a-fA-F_]{1,300}"
    r"|[0-9]{1,2000}(?:\.[0-9]{1,2000})?(?:[eE][-+]?[0-9]{1,3})?)(?!\w))"
    r"|(?P<term>\d\w*)|(?P<other>\S))"
)
_BRACED = re.compile(BRACED)
_NUSMV_WORD = re.compile(r"(?:[\w$#]|\.(?!\.)|-(?=\w))+")
_GLUED = re.compile(rf"([FGX]+)({LETTER})?")
_GLUED_IN_SPOT = re.compile(r"[FGX]+(?![0-9])")
# Names by our rule, which another tool or a hurried reader would take for operators.
_SUSPECT_NAME = re.compile(
    rf"(?:[FGX]*[YZOH]|[AE][FGX]){LETTER}|[FGX]*{LETTER}(?:[URWMV][FGX]*{LETTER})+|[FGX]{{2,}}[a-z]\w+"
)
_BOUNDS = re.compile(
    r"\s*\[\s*(?=[!0-9])(?:([0-9]{1,30})(?:\s*(\.\.|[:,])\s*([0-9]{1,30}|\$|inf)?)?)?"
    r"\s*(!?)\s*\]"
)
_SPACED_BOUND = re.compile(rf"(?=\s){_BOUNDS.pattern}")
_NEVER_BOUNDED = (Op.WEAK_UNTIL, Op.STRONG_RELEASE, Op.XOR)
_SUFFIX = re.compile(r"(?:[.@]\w|-\w|:[^\W\d])[\w.$#]*|\?{0,2}[ \t]*\[(?!\])|[ \t]*\(")
# After a space, only these parentheses are a call. Any others may follow a mistyped operator.
_SPACED_CALL = re.compile(
    r"(?:len|n?empty|n?full|enabled|pc_value)\b|[\w.]++[ \t]+\([^(),]{0,200},"
)
_PLAIN_NAME = re.compile(r"[^\[(@?:]*(?:\[(?:0|-?[1-9][0-9]*)\][^\[(@?:]*)*")
_LOGIC = re.compile(r"&|\||->|=>|<>|\[\]|[∧∨→]|[\s)][URWV][\s(!]|\b[XFG][\s(!]")
_BRACKET = re.compile(r"[\[\]()]")
_OPENING = re.compile(r"\s*\(")
_OVERLINE = "\u0305"  # Spot's mark of a negated letter
_ENDS_OPERAND = frozenset(Kind) - {Kind.OPERATOR, Kind.OPEN, Kind.MARK}
_ENDS_OPERAND -= {Kind.COMPARISON, Kind.ARITHMETIC}
_KINDS = {kind.name.lower(): kind for kind in Kind} | {"fraction": Kind.NUMBER}

KEEP_WHOLE = "quotes make it a name, and --syntax black splits no word"
_SPLIT_IT = "put spaces around any operators in it; --syntax spot splits off each F, G and X"


def quote(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in '"{' else text[1:-1]


def operator_of(word: str) -> Op | None:
    """Return the operator that a word is where no name can stand, if any."""
    return _OPERATOR_WORDS.get(word if len(word) == 1 else word.lower())


def is_bound(op: Op, text: str) -> bool:
    """Tell whether a text such as `[1..3]` can be a bound of the operator."""
    return op in TEMPORAL and op not in _NEVER_BOUNDED and _BOUNDS.fullmatch(text) is not None


def bounds_of(op: Op, text: str, column: int) -> tuple[int, int | None] | None:
    """Read the text of an operator's bound, such as `[1..3]`. `[!]` alone gives None."""
    if not (match := _BOUNDS.fullmatch(text)) or match[1] is None:
        return None
    low = int(match[1])
    high = low if not match[2] else None if match[3] in (None, "$", "inf") else int(match[3])
    if op in ONE_STEP and high != low:
        letter = TABLE[op].spelling
        raise InputError(f"{letter} takes one number of steps, as in {letter}[3]", column=column)
    if high is not None and high < low:
        raise InputError(f"the range {low}..{high} is empty", column=column)
    return low, high


def looks_like_logic(text: str) -> bool:
    """Tell whether text has the sign of a logical operator."""
    return _LOGIC.search(text) is not None


def closing(text: str, start: int) -> int:
    """Find the position after the bracket that closes the one at `start`."""
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] in "([" else -1
        if not depth:
            return bracket.end()
    raise InputError(f"this '{text[start]}' is never closed", column=start + 1)


def unknown_operator(word: str, column: int) -> InputError:
    """Make the error for a word that stands where only an operator can."""
    if CTL.fullmatch(word):
        return InputError(f"CTL is not supported: '{word}' quantifies over paths", column=column)
    if PAST.fullmatch(word) and not operator_of(word):
        return InputError(
            f"'{word}' is one word; as operators, write {' '.join(word)}", column=column
        )
    is_letters = word.islower() and set(word.upper()) <= {*LETTERS, *_PAST_WORDS}
    hint = f"; it is written {word.upper()}" if is_letters else ""
    return InputError(f"'{word}' is not an operator{hint}", column=column)


class Lexer:
    """A lexer splits one text into `tokens`, and keeps the `ambiguities` of its words."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self._text, self._dialect = text, dialect
        self._is_nusmv = dialect.name == NUSMV.name
        self._has_cases = "esac" in text and ":" in text
        self.tokens: list[Token] = []
        self.ambiguities: Ambiguities = {}
        position = depth = brackets = 0
        while match := _LEXEME.match(text, position):
            group = str(match.lastgroup)
            position = self._read(group, match[group], match.start(group))
            if group == "open" or group == "close":
                depth, brackets = depth + (1 if group == "open" else -1), brackets + 1
                if depth > MAX_DEPTH:
                    raise InputError(f"nested deeper than the limit of {MAX_DEPTH:,} parentheses")
            elif len(self.tokens) - brackets > MAX_SIZE + (group == "mark"):
                raise InputError(TOO_LARGE)

    def _read(self, group: str, lexeme: str, start: int) -> int:
        """Add the tokens of a lexeme, and return the position after them."""
        tokens, column, end = self.tokens, start + 1, start + len(lexeme)
        if group == "word":
            return self._word(lexeme, start)
        if self._dialect.is_boolean and lexeme in _BOOLEAN_SIGNS:
            return self._operator(lexeme, start, _BOOLEAN_SIGNS[lexeme])
        if group == "sign" and lexeme in SIGNS:
            return self._operator(lexeme, start, SIGNS[lexeme])
        if group == "sign":
            kind = Kind.COMPARISON if lexeme in COMPARISONS else Kind.ARITHMETIC
            tokens.append(Token(kind, lexeme, column))
        elif group == "comment":
            pass
        elif "\ufffd" in lexeme:
            raise InputError("this is not UTF-8 text; save the file as UTF-8", column=column)
        elif group == "quoted" and self._dialect.has_c_terms and re.fullmatch("'.'", lexeme):
            tokens.append(Token(Kind.NUMBER, str(ord(lexeme[1])), column))
        elif group == "quoted":
            tokens.append(Token(Kind.QUOTED, quote(unquote(lexeme)), column))
        elif group == "other":
            return self._brace(lexeme, start)
        else:
            tokens.append(Token(_KINDS[group], lexeme, column))
        return end

    def _brace(self, character: str, start: int) -> int:
        """Read a set's brace or a name in braces. Any other stray character is an error."""
        previous = self.tokens[-1].text if self.tokens else ""
        if character == "}" or (character == "{" and (self._is_nusmv or previous in ("in", "∈"))):
            self.tokens.append(
                Token(Kind.OPEN if character == "{" else Kind.CLOSE, character, start + 1)
            )
            return start + 1
        if self._dialect.name == BLACK.name and (name := _BRACED.match(self._text, start)):
            self.tokens.append(Token(Kind.QUOTED, quote(unquote(name[0])), start + 1))
            return name.end()
        if character == "[" and CTL.fullmatch(previous):
            raise unknown_operator(previous, start + 1)
        if command := re.match(r"\\[a-zA-Z]+", self._text[start : start + 50]):
            cause = f"the LaTeX command {command[0]} is not supported"
        else:
            cause = {
                '"': "empty or unclosed quotes",
                "{": "PSL's {sequences} are not supported; BLACK's {names} need --syntax black",
            }.get(character, f"unexpected {character!r}")
        raise InputError(cause, column=start + 1)

    def _operator(self, text: str, start: int, op: Op) -> int:
        """Add an operator or a constant, with a bound such as `[1..3]` if one follows."""
        end, bounds, is_strong = start + len(text), None, False
        if (op in TEMPORAL or op is Op.XOR) and (match := _BOUNDS.match(self._text, end)):
            if op in _NEVER_BOUNDED:
                raise InputError(f"a bound on '{text}' is not supported", column=start + 1)
            end, bounds, is_strong = match.end(), bounds_of(op, match[0], start + 1), bool(match[4])
        kind = Kind.OPERATOR if ARITY[op] else Kind.CONSTANT
        self.tokens.append(Token(kind, text, start + 1, op, bounds, is_strong))
        return end

    def _word(self, word: str, start: int) -> int:
        """Add the tokens of a word, and return the position after them."""
        text, dialect, lower = self._text, self._dialect, word.lower()
        if self._is_nusmv and word not in LETTERS and (whole := _NUSMV_WORD.match(text, start)):
            word = whole[0]
            lower = word.lower()
        end = start + len(word)
        may_split = lower != word and len(word) > 1 and lower not in CONSTANTS
        if may_split and len(pieces := self._pieces(word, end)) > 1:
            for piece in pieces[:-1]:
                kind = Kind.OPERATOR if piece in LETTERS else Kind.NAME
                self.tokens.append(Token(kind, piece, start + 1, LETTERS.get(piece, Op.FALSE)))
                start += len(piece)
            return start  # The last piece may have a suffix or a bound, and is read as a word.
        if (len(word) == 1 and word in dialect.letters) or word == "xor":
            if word in "FGX":
                return self._operator(word, start, LETTERS[word])
            if self._follows_operand():
                return self._operator(word, start, LETTERS.get(word, Op.XOR))
        elif (op := operator_of(word)) and op in TEMPORAL and _SPACED_BOUND.match(text, end):
            return self._operator(word, start, op)  # `O[2]` may be a name, but `O [2]` cannot.
        elif lower in CONSTANTS or dialect.words.get(word) is Op.TRUE:
            return self._operator(word, start, CONSTANTS.get(lower, Op.TRUE))
        elif self._has_cases and word in ("case", "esac"):
            self.tokens.append(Token(Kind.OPEN if word == "case" else Kind.CLOSE, word, start + 1))
            return end
        elif (
            word in ("next", "preBool")
            or (self._is_nusmv and word in _FUNCTIONS)
            or (word in DURATIONS and _STEPS.match(text, end))
        ) and (opening := _OPENING.match(text, end)):
            self.tokens.append(Token(Kind.OPEN, f"{word}(", start + 1))
            return opening.end()
        return self._name(word, start)

    def _pieces(self, word: str, end: int) -> list[str]:
        """Split a word into the operators and the names that are glued together in it."""
        dialect = self._dialect
        if (word[0] not in "FGX" and word not in dialect.splits) or self._follows_sign():
            return [word]
        if len(word) > MAX_SIZE:
            raise InputError(TOO_LARGE)
        if word in dialect.splits:
            pieces = dialect.splits[word].split()
        elif (glued := _GLUED.fullmatch(word)) and not glued[2]:
            is_run = dialect.splits_words or self._text.startswith("(", end)
            return list(word) if is_run else [word]
        elif not dialect.splits_words or (self._precedes_sign(end) and not dialect.is_boolean):
            return [word]  # `Fz < 3`
        elif dialect.splits_all_words and (run := _GLUED_IN_SPOT.match(word)):
            return [*run[0], word[run.end() :]]
        else:
            pieces = [*glued[1], glued[2]] if glued else [word]
        if len(pieces) > 1:
            self._note(f"'{word}' is read as '{' '.join(pieces)}'", KEEP_WHOLE, end - len(word))
        return pieces

    def _name(self, word: str, start: int) -> int:
        text, end, kind, name = self._text, start + len(word), Kind.NAME, word
        after = text[end : end + 1]
        if after == _OVERLINE:
            self.tokens.append(Token(Kind.OPERATOR, "!", start + 1, Op.NOT))
            end += 1
        elif after and (after in "[(@?-:" or (after == " " and text.startswith((" [", " ("), end))):
            end = self._suffixes_end(word, end)
            name = text[start:end]
            if not self._is_nusmv and "-" in name.partition("[")[0]:
                kind = Kind.TERM
            elif not _PLAIN_NAME.fullmatch(name) or " " in name:
                kind = Kind.REFERENCE
        if not name.isascii():
            name = unicodedata.normalize("NFC", name)
        if not word.islower():
            is_glued = self._dialect.splits_words and _GLUED_IN_SPOT.match(word) and word[1:]
            is_operator = word.lower() in WORDS
            if (is_glued and not is_operator) or _SUSPECT_NAME.fullmatch(word):
                self._note(f"'{word}' is read as one name", _SPLIT_IT, start)
        elif word in ("tt", "ff", "skip"):
            self._note(f"'{word}' is read as a name", "write a constant as true or false", start)
        if "#" in word and not self._is_nusmv:
            remedy = "put a space before a '#' that starts a comment"
            self._note(f"'{word}' is read as one name", remedy, start, outlasts_naming=True)
        self.tokens.append(Token(kind, name, start + 1))
        return end

    def _suffixes_end(self, word: str, end: int) -> int:
        """Find where the indices, fields and arguments after a word end."""
        text, dialect, start = self._text, self._dialect, end - len(word)
        is_operator = word in LETTERS or word in dialect.words or word.lower() in WORDS
        is_operator |= word in ("in", "mod", "div", "union")
        is_foreign = PAST.fullmatch(word) or CTL.fullmatch(word)
        while suffix := _SUFFIX.match(text, end):
            first, last = suffix[0][0], suffix[0][-1]
            if (first == ":" and dialect.name != SPIN.name) or (first == "-" and is_operator):
                break
            if last not in "([":
                end = suffix.end()
                continue
            is_first = end == start + len(word)
            if first != "[" and first != "?" and (is_foreign or is_operator) and is_first:
                break
            if last == "(" and not (is_first and (first == "(" or _SPACED_CALL.match(text, start))):
                break
            end = closing(text, suffix.end() - 1)
            is_index = last == "[" and (self._is_nusmv or dialect.has_c_terms)
            if _LOGIC.search(text, suffix.end(), end) and (
                is_foreign or is_operator or not is_index
            ):
                raise unknown_operator(word, start + 1)
        return end

    def _follows_operand(self) -> bool:
        if not self.tokens or self.tokens[-1].kind not in _ENDS_OPERAND:
            return False
        # The parser knows if the word is an operator.
        return not operator_of(self.tokens[-1].text.partition("[")[0])

    def _follows_sign(self) -> bool:
        return bool(self.tokens) and self.tokens[-1].kind in (Kind.COMPARISON, Kind.ARITHMETIC)

    def _precedes_sign(self, end: int) -> bool:
        after = _LEXEME.match(self._text, end)
        return bool(
            after and (after["word"] == "in" or after["sign"] in (*COMPARISONS, *_ARITHMETIC))
        )

    def _note(self, reading: str, remedy: str, start: int, outlasts_naming: bool = False) -> None:
        self.ambiguities.setdefault(Ambiguity(reading, remedy, outlasts_naming), start + 1)
