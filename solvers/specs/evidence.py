"""What a whole file shows about its words, where one formula alone leaves them in doubt.

`Fship` is `F ship` in a file that also has `ship`, and a name in one that has not.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from solvers.syntax.dialects import SPIN_F, SPOT, Dialect
from solvers.syntax.lexer import ANY_QUOTES, CONSTANTS, LETTER, LETTERS, WORD, WORDS

_WORD = re.compile(rf"(?<![\w.]){WORD}")
_QUOTES = re.compile(ANY_QUOTES)
_SIGN = r"(?:[=!]=(?!>)|<=(?!=?>)|(?<![<=])=(?![=>])|<(?![-=]*>)|(?<![-=<])>=?|[≠≤≥])"
_IN = r"\bin[ \t]*(?:\{|-?\d)"
_COMPARED = re.compile(rf"(?<![\w.])((?>{WORD}))['\u2032]*[ \t]*(?:{_SIGN}|{_IN})")
_VALUE = re.compile(rf"(?:(?<![<>])=|≠)\s*({WORD})")
_LETTER_AS_NAME = re.compile(r"[!(¬~]\s*([URWMV])\b")
_BESIDE_A_BRACKET = re.compile(r"(?<=\))U\w+|(?<!\w)\w+U[FGX]*(?=[(!¬~])")
# It starts with one set of letters, so that the search skips other text quickly.
_MAY_BE_GLUED = re.compile(
    r"[FGXURWM](?:(?<=[FGX])(?![FGX]|[a-z]?[0-9]*(?![\w.]))\w|(?<=\w[URWM])|(?<=U)\w|(?<=[FGX]{2})\d)"
)
_TRUTH_VALUE = re.compile(r'(?<=[\w"])=[01](?![\w.])')
_WORD_OR_QUOTE = re.compile(r'#.*|"|\w[\w.]*')
_GLUED_OPERAND = re.compile(r"[FGX]\([FGX]+[a-z]\w*\)")  # BLACK would put a space in `G(Fa)`.
_NO_ATOMS = {*CONSTANTS, "xor"}


def as_spot_reads(text: str) -> Dialect:
    """Return Spot's own dialect, in which no name starts with F, G or X and a letter."""
    # Spot has no comparisons, so a text with any is not all Spot's, and its `x=1` is one too.
    has_numbers = re.search(_SIGN, _TRUTH_VALUE.sub("", _QUOTES.sub('""', text)))
    return replace(SPOT, splits_all_words=True, is_boolean=not has_numbers)


def as_spin_f_reads(text: str) -> Dialect:
    """Return the dialect of `spin -f`, in which `Xa` is `X a` unless it is left to C."""
    names = set(_WORD.findall(text))
    whole = {word for word in re.findall(r"\((X[\w.]+)\)", text) if word.lstrip("X") not in names}
    whole.update(_COMPARED.findall(text))
    words = set(re.findall(r"(?<![\w.])X+(?![0-9])[\w.]*", text)) - whole
    splits = {word: re.sub(r"^X+(?![0-9])", lambda run: "X " * len(run[0]), word) for word in words}
    return replace(SPIN_F, splits=splits)


def parenthesises_every_atom(texts: list[str]) -> bool:
    """Tell whether the texts have BLACK's style, `(a) & X (Xu)`, in which no word is split."""
    found = False
    for text in texts:
        if _GLUED_OPERAND.search(text) or not text.isascii():
            return False
        for match in _WORD_OR_QUOTE.finditer(text):
            word = match[0]
            if word[0] not in '#"01' and word not in LETTERS and word.lower() not in _NO_ATOMS:
                if text[match.start() - 1 : match.end() + 1] != f"({word})":
                    return False
                found = True
    return found


def with_constants(dialect: Dialect, text: str) -> Dialect:
    """Tell the dialect which words are constants, for a comparison of a variable's next value."""
    if "=" not in text or not re.search(r"next|['\u2019\u2032]", text):
        return dialect
    others = _WORD.findall(_VALUE.sub(" ", text))
    return replace(dialect, constants=frozenset(_VALUE.findall(text)).difference(others))


def may_be_glued(text: str) -> bool:
    """Tell whether a text has a word that only the evidence of other words can split."""
    return _MAY_BE_GLUED.search(text) is not None


def with_splits(dialect: Dialect, text: str) -> Dialect:
    """Tell the dialect to split each word that is operators glued to names of the same text."""
    words = set(_WORD.findall(bare := _QUOTES.sub(" ", text)))
    if not (glued := list(filter(may_be_glued, words))):
        return dialect
    quoted = {match[1:-1] for match in _QUOTES.findall(text)}
    names = {w for w in words if w.strip("FGX") and w not in LETTERS and w.lower() not in WORDS}
    names = (names | quoted | {*_LETTER_AS_NAME.findall(bare), "true", "false"}) - {"mod"}
    if re.search(_IN, bare):
        names.discard("in")
    # One ending after two different prefixes, as in `Freq` and `Greq`, is a name too.
    tails = {re.sub("^[FGX]*(?=[FGX])", "", word) for word in words if word[0] in "FGX"}
    endings = Counter(tail[1:] for tail in tails)
    names |= {ending for ending, count in endings.items() if count > 1 and ending[:1].isalpha()}
    compared, bracketed = set(_COMPARED.findall(bare)), set(_BESIDE_A_BRACKET.findall(bare))
    splits = {}
    for word in set(glued) - quoted:
        known = compared if word in compared else names
        if word.lower() in WORDS:
            continue
        if split := _unary(word, known) or _binary(word, known, word in bracketed):
            splits[word] = split
    return replace(dialect, splits=splits)


def _unary(word: str, names: Collection[str]) -> str | None:
    """Split off the fewest leading operators that leave a name."""
    run = len(word) - len(word.lstrip("FGX"))
    cuts = range(1, min(run, 100) + 1)
    return next((" ".join([*word[:cut], word[cut:]]) for cut in cuts if word[cut:] in names), None)


def _binary(word: str, names: Collection[str], has_bracket: bool) -> str | None:
    """Split a word such as `aUb` at its binary operators, if names stand between them."""
    parts = re.split("([URWM])", word)
    # `kWh` is a name, but `pUq` and `φRψ` hardly are.
    takes_letters = not word.isascii() or set(parts[1::2]) == {"U"}
    for index in range(0, len(parts), 2):
        name = parts[index].lstrip("FGX")
        is_bracket = has_bracket and not name and index in (0, len(parts) - 1)
        if not (is_bracket or name in names or (takes_letters and re.fullmatch(LETTER, name))):
            return None
        parts[index] = " ".join([*parts[index].removesuffix(name), name])
    return " ".join(parts) if len(parts) > 1 else None
