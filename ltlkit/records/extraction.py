"""Finding the answer in free text, such as the reply of a language model.

Only the text decides, never the formula or the checker. So a reply with several answers gets one
of them judged, and gains nothing by hedging.
"""

import re
from collections.abc import Iterator

from solvers.support.errors import require_type
from solvers.syntax import latex

_LABEL = r"\banswer(?:[ \t]+is)?[*_ \t\"]*+:"
_BRACED = r"(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+"
# What these mark is meant as the answer, whatever it looks like.
_ANNOUNCED = [
    re.compile(rf"{_LABEL}[*_\s]*+(?P<text>(?:(?!{_LABEL}).)*+)", re.I),
    re.compile(r"<answer>(?P<text>(?:(?!</?answer>).)*+)</answer>", re.I | re.S),
    re.compile(rf"\\boxed\s*+\{{(?P<text>{_BRACED})\}}"),
]
# Code may just as well quote the formula, or a part of it.
_CODE = re.compile(r"```(?:[\w+-]*+[ \t]*+\r?\n)?(?P<text>(?:(?!```).)*+)```|`([^`\n]++)`", re.S)
_LOOKS_LIKE_AN_ANSWER = re.compile(
    r"(?:un)?sat(?:isfiable)?|[^`]*\}|(?:[a-z][01]){2,}+"
    r"|(?:[\w.\"\[\]]++\s*+==?+\s*+[\w.\"-]++[\s,;&]*+)++",
    re.I,
)
_SENTENCE_END = re.compile(r"\.[*_]*+(?:\s|$)")
_WRAPPED = re.compile(r"(?P<sign>`++|\*++)(?P<text>.+?)(?P=sign)", re.S)
_ESCAPE = re.compile(r"(?<!/)\\[{&_;, ]")
_LOOP_IN_LATEX = re.compile(r"\\(?:text|math|operatorname)[a-z]*+\{\s*+cycle\s*+\}")
_LETTERED = re.compile(rf"\\(?:text|math)[a-z]*+\{{({_BRACED})\}}")
_BRACES = {"{": "\ue000", "}": "\ue001"}  # private characters, which LaTeX's grouping leaves alone
_LONGEST_TIDIED = 20_000
MAX_ESCAPED_QUOTES = 100  # From each of them, the search for a closing quote starts anew.


def extract(text: str) -> str | None:
    r"""Return the last answer in free text, or None if nothing marks one.

    An answer stands after `Answer:`, in `<answer>` tags, in `\boxed{}`, in backticks or in a code
    fence. Code that does not look like an answer is taken only if there is nothing else.

    >>> extract("First I tried `cycle{a}`.\n**Answer:** a; cycle{b}.\nSo `F b` holds.")
    'a; cycle{b}'
    >>> extract(r"So \boxed{a = 1,\; b = 0}")
    'a = 1, b = 0'
    """
    require_type(str, "a string", text=text)
    return max(_candidates(text), default=(False, 0, None))[2]


def answer_in(text: str) -> str:
    """Return the last answer in free text, or all of the text if nothing marks one."""
    return extract(text) or text.strip()


def _candidates(text: str) -> Iterator[tuple[bool, int, str]]:
    """Yield whether each candidate is meant as an answer, where it starts, and its text."""
    for pattern in _ANNOUNCED:
        for match in pattern.finditer(text):
            if not match["text"].lstrip().startswith("```") and (found := _tidied(match["text"])):
                yield True, match.start("text"), found
    for match in _CODE.finditer(text):
        if found := _tidied(match["text"] or match[2] or ""):
            yield bool(_LOOKS_LIKE_AN_ANSWER.fullmatch(found)), match.start() + 1, found


def _tidied(text: str) -> str:
    """Take off the punctuation of the sentence, the emphasis and the LaTeX around an answer."""
    text = text.strip()
    if len(text) > _LONGEST_TIDIED or text.count('\\"') > MAX_ESCAPED_QUOTES:
        return text
    text = _SENTENCE_END.split(text, maxsplit=1)[0]
    if wrapped := _WRAPPED.match(text):
        text = wrapped["text"]
    if latex.is_latex(text) or _ESCAPE.search(text):
        text = _LOOP_IN_LATEX.sub("cycle", text)
        if (lettered := _LETTERED.fullmatch(text)) and "{" in lettered[1]:
            text = lettered[1]
        text = re.sub(r"(cycle\s*+)\{([^{}]*+)\}", r"\1\\{\2\\}", text)
        for brace, stand_in in _BRACES.items():
            text = text.replace(f"\\{brace}", stand_in)
        text = " ".join(latex.translated(" ".join(text.split())).split())
        for brace, stand_in in _BRACES.items():
            text = text.replace(stand_in, brace)
    return text.strip().strip("*").strip()
