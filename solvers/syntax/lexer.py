"""The lexer, which splits infix text in any dialect into tokens.

Columns count from 1 at the start of the text, even if it has several lines.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from solvers.logic.formula import MAX_SIZE, TOO_LARGE
from solvers.logic.operators import ARITY, TABLE, Op
from solvers.support.errors import InputError
from solvers.syntax.dialects import BLACK, NUSMV, SPIN, Dialect

MAX_DEPTH = MAX_SIZE // 2  # of parentheses; any formula within `MAX_SIZE` can be printed within it
QUOTED = r'"(?:[^"\\\n]|\\.)+"'
ANY_QUOTES = rf"{QUOTED}|(?<!\w)'[^'\n]+'|“[^”\n]+”|\u2018[^\u2019\n]+\u2019"


class Kind(Enum):
    OPERATOR = auto()
    CONSTANT = auto()
    NAME = auto()
    QUOTED = auto()
    NUMBER = auto()
    TERM = auto()  # a call, a variable index, a place in a process: not understood
    COMPARISON = auto()
    ARITHMETIC = auto()
    OPEN = auto()
    CLOSE = auto()
    MARK = auto()  # a semicolon


class Token(NamedTuple):
    """A token is one lexeme of infix text, with its column."""

    kind: Kind
    text: str
    column: int
    op: Op = Op.FALSE  # of an operator or a constant
    bounds: tuple[int, int | None] | None = None  # of `X[n]`, `F[m..n]` and `G[m..n]`
    glued: str = ""  # the word, if this name was split off its end


_SPELLINGS = {text: op for op, row in TABLE.items() for text in (row.spelling, *row.infix.split())}
SIGNS = {text: op for text, op in _SPELLINGS.items() if not text.isalnum()}
COMPARISONS = {sign: sign for sign in ("=", "!=", "<", "<=", ">", ">=")}
COMPARISONS |= {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="}
CONSTANTS = {text: op for text, op in _SPELLINGS.items() if text.islower() and not ARITY[op]}
# These are operators only where a name could not stand, so `next` and `R` may still be names.
WORDS = {text: op for text, op in _SPELLINGS.items() if text.islower() and ARITY[op]}
LETTERS = {text: op for text, op in _SPELLINGS.items() if text.isupper()}
PAST = re.compile(
    r"[FGX]*[YZOH][FGXYZOH]*|[ST]|(?i:once|historically|yesterday|previously|since|triggered)"
)
CTL = re.compile(r"[AE](?:[AE]?B?[FGX])*")

_ARITHMETIC = ["+", "-", "*", "/", "%", "<<", ">>", "::"]
_PAST_SIGNS = "⧫◆♦■◼●⊖⊟⟐"
_SIGN = "|".join(map(re.escape, sorted([*SIGNS, *COMPARISONS, *_ARITHMETIC], key=len)[::-1]))
_WORD = r"[^\W\d][\w.$\u0300-\u0304\u0306-\u036f]*"
_VALUE = rf"(?:-?\d+(?:\.\d+)?|{_WORD}|{ANY_QUOTES})"
_LEXEME = re.compile(
    rf"\s*(?:(?P<open>\()|(?P<close>\))|(?P<mark>;)"
    rf"|(?P<member>in\b\s*(?:\{{\s*{_VALUE}(?:\s*,\s*{_VALUE})*\s*\}}|-?\d+\s*\.\.\s*-?\d+))"
    rf"|(?P<case>case\b(?s:.{{1,10000}}?)\besac\b)|(?P<word>{_WORD})"
    rf"|(?P<comment>(?:#|//|--(?!>)).*|/\*(?s:.*?)\*/)|(?P<sign>{_SIGN})|(?P<quoted>{ANY_QUOTES})"
    rf"|(?P<number>(?:0[xX][0-9a-fA-F]{{1,99}}|[0-9]{{1,99}}(?:\.[0-9]{{1,99}})?(?:[eE][-+]?[0-9]{{1,3}})?)(?!\w))"
    rf"|(?P<odd_number>\d\w*)|(?P<braced>\{{(?:[^}}\\\n]|\\.)+\}})|(?P<other>\S))"
)
GLUED = re.compile(r"([FGX]+)([a-z][0-9]*)?")
_BOUNDS = re.compile(r"\s*\[\s*(?:!|([0-9]{1,9})(?:\s*(\.\.|[:,])\s*([0-9]{1,9}|\$)?)?)\s*\]")
_SUFFIX = re.compile(r"(?:[.@]\w|-\w|:[^\W\d])[\w.$]*|\?{0,2}\[(?!\])|\(")
_PLAIN_NAME = re.compile(r"[^\[(@?:]*(?:\[\s*-?\d+\s*\][^\[(@?:]*)*")
_LOGIC = re.compile(r"&|\||->|=>|<>|\[\]|[∧∨→]|[\s)][URWV][\s(!]|\b[XFG][\s(!]")
_BRACKET = re.compile(r"[\[\]()]")
_COMPARED_ARGUMENT = re.compile(
    r"\((?:[^()]|\([^()]*\))*\)\s*(?:[=!]=|=(?!=?>)|<(?![-=]*>)|[>+*/≠≤≥]|-(?!-?>))"
)
_OVERLINE = "\u0305"  # Spot's mark of a negated letter


def quote(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in '"{' else text[1:-1]


def tokenize(text: str, dialect: Dialect, macros: Mapping[str, str] | None = None) -> list[Token]:
    """Split text into tokens, and expand `macros` as C's preprocessor would."""
    tokens: list[Token] = []
    size = depth = 0
    sources = [(_scan(text, dialect, tokens), "", 0)]  # the text, and the macros under way
    while sources:
        scan, _, column = sources[-1]
        for token in scan:
            kind, word = token.kind, token.text
            if kind is Kind.OPEN or kind is Kind.CLOSE:
                depth += 1 if kind is Kind.OPEN else -1
                if depth > MAX_DEPTH:
                    raise InputError(f"nested deeper than the limit of {MAX_DEPTH:,} parentheses")
                if depth < 0:
                    raise InputError("this ')' closes nothing", column=column or token.column)
            elif kind is not Kind.MARK and (size := size + 1) > MAX_SIZE:
                raise InputError(TOO_LARGE)
            if macros and word in macros and all(word != name for _, name, _ in sources):
                sources.append((_scan(macros[word], dialect, tokens), word, column or token.column))
                break
            tokens.append(token._replace(column=column) if column else token)
        else:
            sources.pop()
    return tokens


def _scan(text: str, dialect: Dialect, before: list[Token]) -> Iterator[Token]:
    """Yield the tokens of `text`. The list `before` holds those already read, as context."""
    position = 0
    while match := _LEXEME.match(text, position):
        group, position = str(match.lastgroup), match.end()
        lexeme = match[group]
        column = position - len(lexeme) + 1
        if group in ("open", "close", "number", "mark"):
            yield Token(Kind[group.upper()], lexeme, column)
        elif group == "word":
            words, position = _word(text, column - 1, position, dialect, before)
            yield from words
        elif group == "sign" and lexeme in SIGNS:
            op = SIGNS[lexeme]
            token = Token(Kind.OPERATOR if ARITY[op] else Kind.CONSTANT, lexeme, column, op)
            if op in (Op.NEXT, Op.EVENTUALLY, Op.ALWAYS):
                token, position = _bounded(token, text, position)
            yield token
        elif group == "sign":
            kind = Kind.COMPARISON if lexeme in COMPARISONS else Kind.ARITHMETIC
            yield Token(kind, lexeme, column)
        elif group == "member":
            yield from _membership(lexeme, column, dialect, before)
        elif group == "comment":
            continue
        elif "\ufffd" in lexeme:
            raise InputError("this is not UTF-8 text; save the file as UTF-8", column=column)
        elif group == "quoted" or (group == "braced" and dialect.name == BLACK.name):
            yield Token(Kind.QUOTED, quote(unquote(lexeme)), column)
        elif group in ("case", "odd_number"):
            yield Token(Kind.TERM, " ".join(lexeme.split()), column)
        else:
            raise InputError(_stray(lexeme[0], before), column=column)


def _word(
    text: str, start: int, end: int, dialect: Dialect, before: list[Token]
) -> tuple[list[Token], int]:
    """Return the tokens of the word `text[start:end]` with its suffixes, and where they end."""
    word, column, after = text[start:end], start + 1, text[end : end + 1]
    glued = GLUED.fullmatch(word) if word[0] in "FGX" else None
    if glued and glued[2] and _is_in_expression(text, end, before):
        glued = None  # `Fz < 3` and `state = Go`
    is_run = glued and not glued[2] and len(word) > 1 and after == "("
    tokens: list[Token] = []
    if glued and len(word) > MAX_SIZE:
        raise InputError(TOO_LARGE)
    if glued and (dialect.splits_words or is_run or (len(word) == 1 and word in dialect.letters)):
        tokens = [Token(Kind.OPERATOR, c, column + i, LETTERS[c]) for i, c in enumerate(glued[1])]
        if not glued[2]:
            tokens[-1], end = _bounded(tokens[-1], text, end)
            return tokens, end
        start += len(tokens)
    elif (len(word) == 1 and word in dialect.letters) or word == "xor":
        if _BOUNDS.match(text, end):
            raise InputError(f"a bound on '{word}' is not supported", column=column)
        return [Token(Kind.OPERATOR, word, column, LETTERS.get(word, Op.XOR))], end
    elif word.lower() in CONSTANTS:
        return [Token(Kind.CONSTANT, word, column, CONSTANTS[word.lower()])], end

    kind, name = Kind.NAME, text[start:end]
    if after == _OVERLINE:
        tokens.append(Token(Kind.OPERATOR, "!", column, Op.NOT))
        end += 1
    elif after and after in "[(@?-:":
        end = _suffixes_end(text, name, end, dialect, before)
        name = " ".join(text[start:end].split())
        if _PLAIN_NAME.fullmatch(name) and ("-" not in name or dialect.name == NUSMV.name):
            name = name.replace(" ", "")
        else:
            kind = Kind.TERM
    if not name.isascii():
        name = unicodedata.normalize("NFC", name)
    return [*tokens, Token(kind, name, start + 1, glued=word if glued and tokens else "")], end


def _is_in_expression(text: str, end: int, before: list[Token]) -> bool:
    if before and before[-1].kind in (Kind.COMPARISON, Kind.ARITHMETIC):
        return True
    after = _LEXEME.match(text, end)
    return bool(after and (after["member"] or after["sign"] in (*COMPARISONS, *_ARITHMETIC)))


def _suffixes_end(text: str, word: str, end: int, dialect: Dialect, before: list[Token]) -> int:
    """Find where the indices, fields and arguments after a word end."""
    start = end - len(word)
    while suffix := _SUFFIX.match(text, end):
        if suffix[0][0] == ":" and dialect.name != SPIN.name:
            break
        if suffix[0][-1] not in "([":
            end = suffix.end()
            continue
        is_call = suffix[0] == "(" and end == start + len(word)
        is_operator = word in LETTERS or word in dialect.words or word.lower() in WORDS
        is_foreign = PAST.fullmatch(word) or CTL.fullmatch(word)
        if suffix[0] == "(" and (not is_call or is_foreign or (is_operator and word != "next")):
            break
        if is_call and word == "next":  # the next value in a comparison, and otherwise `X`
            is_compared = before and before[-1].kind in (Kind.COMPARISON, Kind.ARITHMETIC)
            if not is_compared and not _COMPARED_ARGUMENT.match(text, end):
                break
        closed = _closing(text, suffix.end() - 1)
        if _LOGIC.search(text, suffix.end(), closed):
            raise unknown_operator(word, start + 1)
        end = closed
    return end


def unknown_operator(word: str, column: int) -> InputError:
    """Make the error for a word that stands where only an operator can."""
    if CTL.fullmatch(word):
        return InputError(f"CTL is not supported: '{word}' quantifies over paths", column=column)
    if PAST.fullmatch(word):
        return InputError(f"the past operator '{word}' is not supported", column=column)
    hint = f"; it is written {word.upper()}" if set(word.upper()) <= LETTERS.keys() else ""
    return InputError(f"'{word}' is not an operator{hint}", column=column)


def _closing(text: str, start: int) -> int:
    """Find the position after the bracket that closes the one at `start`."""
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] in "([" else -1
        if not depth:
            return bracket.end()
    raise InputError(f"this '{text[start]}' is never closed", column=start + 1)


def _bounded(token: Token, text: str, end: int) -> tuple[Token, int]:
    """Attach a bound such as `[1..3]`, if one follows, and return the token and its end."""
    if not (match := _BOUNDS.match(text, end)):
        return token, end
    if match[1] is None:  # `X[!]`, the strong next
        return token, match.end()
    low = int(match[1])
    high = low if not match[2] else int(match[3]) if match[3] not in (None, "$") else None
    if token.op == Op.NEXT and high != low:
        raise InputError("X takes one number of steps, as in X[3]", column=token.column)
    if high is not None and high < low:
        raise InputError(f"the range {low}..{high} is empty", column=token.column)
    return token._replace(bounds=(low, high)), match.end()


def _membership(lexeme: str, column: int, dialect: Dialect, before: list[Token]) -> list[Token]:
    """Expand `x in {a, b}` to `(x = a | x = b)`, and `x in 1..3` to `(x >= 1 & x <= 3)`."""
    kinds = [token.kind for token in before[-2:]]
    if kinds[-1:] not in ([Kind.NAME], [Kind.TERM]) or Kind.ARITHMETIC in kinds:
        raise InputError("'in' is supported only after a single variable", column=column)
    variable, values = before.pop(), re.findall(_VALUE, lexeme[2:])
    is_set = lexeme.endswith("}")
    joint = Token(Kind.OPERATOR, *(("||", column, Op.OR) if is_set else ("&&", column, Op.AND)))
    tokens = [Token(Kind.OPEN, "(", column)]
    for sign, value in zip(["="] * len(values) if is_set else [">=", "<="], values, strict=True):
        constant = [token._replace(column=column) for token in _scan(value, dialect, [])]
        tokens += [variable, Token(Kind.COMPARISON, sign, column), *constant, joint]
    return [*tokens[:-1], Token(Kind.CLOSE, ")", column)]


def _stray(character: str, before: list[Token]) -> str:
    """Explain why a character cannot start a token."""
    if character in _PAST_SIGNS:
        return f"the past operator '{character}' is not supported"
    if character == "[" and before and CTL.fullmatch(before[-1].text):
        return unknown_operator(before[-1].text, 0).cause
    return {
        '"': "empty or unclosed quotes",
        "?": "conditional expressions (c ? a : b) are not supported",
        "{": "PSL's {sequences} are not supported; for BLACK's {names}, pass --syntax black",
    }.get(character, f"unexpected {character!r}")
