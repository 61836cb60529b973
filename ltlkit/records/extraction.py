"""Finding the final answer in free text, such as the reply of a language model.

Only the text decides, never the formula or the checker. So a reply with several answers gets one
of them judged, and gains nothing by hedging.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from solvers.support.errors import require_type
from solvers.syntax import latex

MAX_ESCAPED_QUOTES = 100  # From each of them, the search for a closing quote starts anew.
_LONGEST_SEARCHED = 1_000_000  # characters, at the end of a reply
_LONGEST_TIDIED = 20_000

_THINKING = r"think|thinking|thought|reasoning|scratchpad"
_REASONING_START = re.compile(
    rf"<(?:{_THINKING})>|\[think\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis", re.I
)
_REASONING_END = re.compile(
    rf"</(?:{_THINKING})>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final", re.I
)
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][\w\u2581]++[|\uff5c]>|</?s>|<(?:end_of_turn|eos|bos|pad)>")

_PAIR = r"[\w.\"\[\]]++[ \t]*+==?+[ \t]*+[\w\"-]++(?:\.\d++)?+"
_ANSWER = re.compile(
    rf"(?:un)?sat(?:isfiable)?|[^`]*\}}|(?:[a-z][01]){{2,}}+|(?:{_PAIR}[\s,;&]*+)++", re.I
)
# What a sentence must begin with to be an answer, perhaps a wrong or a hedged one, and not prose.
_ANSWER_START = re.compile(
    rf"(?:un)?sat(?:isfiable)?\b|(?:[a-z][01])++$|{_PAIR}|(?:[^\w{{]++|\w++(?!\s++\w))*+\{{", re.I
)
_LABEL = re.compile(r"answer(?:(?:[ \t]++is)?[*_ \t\"]*+(?P<colon>:)|[ \t]++is\b)")
_BEFORE_NO_LABEL = re.compile(r"(?:\w|\b(?:if|whether|suppose|assum\w+)\s+(?:that\s+)?the\s+)\Z")
_BRACED = r"(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+"
_TAG = re.compile(r"<answer>(?P<text>(?:(?!</?answer>).)*+)(?P<end></answer>)?", re.I | re.S)
_BOX = re.compile(rf"\\boxed\s*+\{{(?:(?P<text>{_BRACED})(?P<end>\}}))?")
_FENCE = re.compile(r"```(?:[\w+-]*+[ \t]*+\r?\n)?(?P<text>(?:(?!```).)*+)(?P<end>```)?", re.S)
_CODE = re.compile(rf"{_FENCE.pattern}|`(?P<span>[^`\n]++)`", re.S)

_END_OF_BOLD = re.compile(r"^(?:\*++|_++)(?=\s)")
_PAIRS = re.compile(rf"(?:{_PAIR}[\s,;&]*+)++")
_BULLET = re.compile(r"^\s*+(?:[-*•+]|\d++[.)])\s++")
_BETWEEN_PARTS = re.compile(r"[\s*_$]*+(?:(?P<step>;)|[,&]|\n\s*+[-•])?[\s*_$-]*+(?:and\s++)?")
_AND_A_PAIR = re.compile(rf",?\s++and\s++(?={_PAIR})")
_REASON = re.compile(r",?\s++(?:since|because|as|which|where|so)\s.*", re.S)
_BARE = re.compile(r"(?:[^\s\w*`$.\\]|\w++(?! \w)| )*+")  # without prose or markup
_SENTENCE_END = re.compile(r"\.[*_]*+(?:\s|$)")
_WRAPPED = re.compile(r"(?P<sign>`++|\*++|\$++)(?P<text>.+?)(?P=sign)", re.S)
_ESCAPE = re.compile(r"(?<!/)\\[{&_;, ]")
_LOOP_IN_LATEX = re.compile(r"\\(?:text|math|operatorname)[a-z]*+\{\s*+cycle\s*+\}")
_LETTERED = re.compile(rf"\\(?:text|math)[a-z]*+\{{({_BRACED})\}}")
_BRACES = {"{": "\ue000", "}": "\ue001"}  # private characters, which LaTeX's grouping leaves alone


class _Candidate(NamedTuple):
    start: int
    end: int
    text: str  # empty if the reply ends within it

    @property
    def looks_like_an_answer(self) -> bool:
        return _ANSWER.fullmatch(self.text) is not None


def extract(text: str) -> str | None:
    r"""Return the final answer in free text, or None if nothing marks one or it is cut off.

    Reasoning, as in `<think>` tags, is passed over. The answer is the last that is announced: after
    `Answer:` or `the answer is`, in `<answer>` tags or in `\boxed{}`. Failing that, it is the last
    code that looks like an answer, or else the last code.

    >>> extract("First I tried `cycle{a}`.\n**Answer:** a; cycle{b}.\nSo `cycle{b}` would do too.")
    'a; cycle{b}'
    >>> extract(r"So \boxed{a = 1,\; b = 0}")
    'a = 1, b = 0'
    """
    require_type(str, "a string", text=text)
    return _marked_answer(_final_part(text)) or None


def answer_in(text: str) -> str:
    """Do as `extract` does, but take all of the reply's final part if nothing marks an answer."""
    marked = _marked_answer(text := _final_part(text))
    return text.strip() if marked is None else marked


def _final_part(reply: str) -> str:
    """Give what follows the reasoning, if that has ended. A prompt may have begun it."""
    if not ("<" in reply or "[" in reply or "◁" in reply):  # far quicker than the patterns
        return reply[-_LONGEST_SEARCHED:]
    reply = _REASONING_END.split(reply)[-1]
    if _REASONING_START.search(reply):
        return ""
    return _SPECIAL_TOKEN.sub("\n\n", reply[-_LONGEST_SEARCHED:])


def _marked_answer(text: str) -> str | None:
    """Give the answer, which is empty if it is cut off, or None if nothing marks one."""
    candidates = list(_labelled(text))
    for sign, pattern in (("<", _TAG), ("\\", _BOX)):
        candidates += _enclosed(pattern, text) if sign in text else ()
    announced = max(candidates, default=None)
    if announced and (announced.looks_like_an_answer or not announced.text):
        return announced.text
    # An announcement such as "see below" leaves the answer to the code that follows it.
    code = list(_joined(text, _code(text, announced.start if announced else 0)))
    answers = [each for each in code if each.looks_like_an_answer or not each.text]
    if announced:
        is_pointer = answers and not _ANSWER_START.match(announced.text)
        return answers[0].text if is_pointer else announced.text
    return (answers or code)[-1].text if code else None


def _labelled(text: str) -> Iterator[_Candidate]:
    """Yield the last answer that follows a label, if there is one."""
    end, lowered = len(text), text.encode("ascii", "replace").lower().decode()  # of equal length
    for label in reversed(list(_LABEL.finditer(lowered))):
        if _BEFORE_NO_LABEL.search(lowered, max(0, label.start() - 24), label.start()):
            continue
        rest, end = text[label.end() : end], label.start()
        body = _END_OF_BOLD.sub("", rest).lstrip()
        if fence := _FENCE.match(body):
            found, is_cut_off = _tidied(fence["text"]) * bool(fence["end"]), not fence["end"]
        else:
            found = _statement(body.splitlines())
            is_cut_off = not text[label.end() :].strip("*_ \n")
        is_meant = is_cut_off or (found and (label["colon"] or _ANSWER_START.match(found)))
        if is_meant:
            yield _Candidate(label.end(), label.end() + len(rest), found)
            return


def _statement(lines: list[str]) -> str:
    """Read an answer from the first line, and from those after it for as long as it goes on."""
    parts = [_tidied(_BULLET.sub("", line)) for line in lines[:1]]
    depth = 0
    for before, line in pairwise(lines):
        last, part = parts[-1], _tidied(_BULLET.sub("", line))
        depth += last.count("{") - last.count("}")
        is_open = depth > 0 or last.endswith((";", "&", "|")) or part.startswith(("cycle", ";"))
        are_pairs = _PAIRS.fullmatch(last) and _PAIRS.fullmatch(part)
        if not part or _SENTENCE_END.search(before) or not (is_open or are_pairs):
            break
        parts.append(part)
    return " ".join(parts)


def _enclosed(pattern: re.Pattern[str], text: str) -> Iterator[_Candidate]:
    """Yield what the markers enclose. Several in a row may be parts of one answer."""
    found = (
        _Candidate(match.start() + 1, match.end(), _tidied(match["text"]) if match["end"] else "")
        for match in pattern.finditer(text)
        if not match["end"] or match["text"].strip()
    )
    return _joined(text, found)


def _code(text: str, start: int) -> Iterator[_Candidate]:
    for match in _CODE.finditer(text, start):
        is_cut_off = not (match["span"] or match["end"])
        if (found := "" if is_cut_off else _tidied(match["span"] or match["text"])) or is_cut_off:
            yield _Candidate(match.start() + 1, match.end(), found)


def _joined(text: str, candidates: Iterator[_Candidate]) -> Iterator[_Candidate]:
    """Join the neighbours that are values of one assignment, or steps of one trace."""
    parts: list[_Candidate] = []
    for candidate in candidates:
        between = parts and _BETWEEN_PARTS.fullmatch(text, parts[-1].end, candidate.start - 1)
        if between and between["step"] and candidate.text and "}" not in parts[-1].text:
            parts.append(candidate._replace(text=f"; {candidate.text}"))
        elif between and "=" in parts[-1].text and re.match(_PAIR, candidate.text):
            parts.append(candidate._replace(text=f", {candidate.text}"))
        else:
            yield from _whole(parts)
            parts = [candidate]
    yield from _whole(parts)


def _whole(parts: list[_Candidate]) -> Iterator[_Candidate]:
    if parts:
        yield _Candidate(parts[0].start, parts[-1].end, "".join(part.text for part in parts))


def _tidied(text: str) -> str:
    """Take off the rest of the sentence, the emphasis and the LaTeX around an answer."""
    text = text.strip()
    if (
        _BARE.fullmatch(text)
        or len(text) > _LONGEST_TIDIED
        or text.count('\\"') > MAX_ESCAPED_QUOTES
    ):
        return text
    text = _SENTENCE_END.split(text, maxsplit=1)[0]
    if _WRAPPED.match(text):
        spans = (
            _Candidate(m.start() + 1, m.end(), _plain(m["text"])) for m in _WRAPPED.finditer(text)
        )
        return next(_joined(text, spans)).text
    text = _AND_A_PAIR.sub(", ", _plain(text))
    bare = _REASON.sub("", text)
    return bare if _ANSWER.fullmatch(bare) else text


def _plain(text: str) -> str:
    """Translate any LaTeX, and drop the marks of emphasis and code."""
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
    return text.strip().strip("*`").strip()
