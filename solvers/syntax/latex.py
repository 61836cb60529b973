r"""Translating a formula in LaTeX, such as `\Box (p \to \Diamond q)`, into Unicode infix text."""

import re
import unicodedata

from solvers.syntax.lexer import QUOTED, quote

_SIGNS = {
    "!": "neg lnot sim",
    "∧": "land wedge And",
    "∨": "lor vee",
    "→": "to rightarrow Rightarrow longrightarrow Longrightarrow implies limplies supset",
    "↔": "leftrightarrow Leftrightarrow longleftrightarrow Longleftrightarrow iff liff equiv",
    "⊕": "oplus veebar lxor",
    "□": "Box square G always globally LTLsquare LTLglobally ltlG",
    "◇": "Diamond diamond lozenge diamondsuit F eventually finally LTLdiamond LTLeventually ltlF",
    "○": "bigcirc circ ocircle Circle X next Next LTLcircle LTLnext ltlX",
    "U": "U until Until LTLuntil ltlU",
    "R": "R release Release LTLrelease ltlR",
    "W": "W weakuntil LTLweakuntil ltlW",
    "M": "M",
    "⊤": "top ttrue true",
    "⊥": "bot perp ffalse false",
    "<=": "le leq leqslant",
    ">=": "ge geq geqslant",
    "!=": "ne neq",
    "<": "lt",
    ">": "gt",
    "*": "cdot times",
    "∈": "in",
    "'": "prime",
    ":=": "coloneqq triangleq",
    "": "left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr quad qquad displaystyle item "
    "nonumber notag",
}
_COMMANDS = {name: sign for sign, names in _SIGNS.items() for name in names.split()}
_COMMAND = re.compile(r"(?<!/)\\([a-zA-Z]+)")
_IS_LATEX = re.compile(rf"{QUOTED}|((?<!/)\\(?:[a-zA-Z]|[(\[])|^[ \t]*\$.*\$[ \t]*$)", re.M)
_FONT = re.compile(
    r"\\(?:math(?:bf|sf|cal|rm|it|tt|bb|scr|bin|rel|op)|text(?:bf|sf|rm|it|tt|sc|normal)?"
    r"|operatorname|boldsymbol|bm|mbox|emph|ensuremath)\s*(?:\{([^{}]*)\}|(?<=\s)(\w))"
)
_SPOT_QUOTES = re.compile(r"``\\mathit\{([^{}]*)\}\\textrm\{''\}")
_LAYOUT = re.compile(
    r"(?<!\\)%.*|\\(?:begin|end|label|tag|hspace)\*?\{[^{}]*\}|\\\\|\\[ ,;:!()\[\]]"
    r"|(?<!\w)\$|\$(?!\w)|\\(?:left|right)\."
)
_ALIGNMENT = re.compile(r"^\s*&(?!&)|(?<![\\&])&(?=\s*(?:[∧∨→↔=]|:=|$))|(?<=[∧∨→↔=:])\s*&")
_OUTER_SUBSCRIPT = re.compile(r"(?<=\w)\}_(?:\{(\w+)\}|(\w))")  # as in `\mathit{req}_1`
_BOUND = re.compile(r"(?<=[□◇○FGX])\s*(?:_\{\s*(\[[^{}]*\])\s*\}|_\{\s*<=\s*(\d+)\s*\})")
_POWER = re.compile(r"(?<=[○X])\s*\^(?:\{(\d+)\}|(\d))")
_SQUARE_GROUP = re.compile(r"\[(?=[^][]*[∧∨→↔□◇○U])([^][]*)\]")
_OVERLINE = re.compile(r"\\(?:overline|bar)\s*(?=\{)")


def is_latex(text: str) -> bool:
    """Tell whether a text has a command or a pair of dollars outside its quotes."""
    return ("\\" in text or "$" in text) and any(match[1] for match in _IS_LATEX.finditer(text))


def translated(line: str) -> str:
    """Translate one line. An unknown command stays, for the lexer to refuse by its name."""
    line = _SPOT_QUOTES.sub(lambda name: quote(name[1].replace("\\_", "_")), line)
    parts = re.split(f"({QUOTED})", line)
    parts[::2] = map(_without_commands, parts[::2])
    return _ALIGNMENT.sub(" ", "".join(parts)).replace("\\&", "&")


def _without_commands(text: str) -> str:
    text = _LAYOUT.sub(" ", text.replace("\\left[", "(").replace("\\right]", ")"))
    text = text.replace("~", " ").replace("\\_", "_")
    text = _COMMAND.sub(_symbol, re.sub(r"\\not\s*=", "!=", text))
    text = _OUTER_SUBSCRIPT.sub(lambda subscript: f"_{subscript[1] or subscript[2]}}}", text)
    for _ in range(3):  # Fonts nest, as in `\mathbin{\mathsf{U}}`.
        text = _FONT.sub(_lettering, text)
    text = re.sub(r"\s+", " ", text)
    text = _BOUND.sub(lambda bound: bound[1] or f"[0,{bound[2]}]", text)
    text = _POWER.sub(lambda power: f"[{power[1] or power[2]}]", text)
    text = re.sub(r"\s*\^(?:\s*'|\{\s*'\s*\})", "'", text)
    text = re.sub(r"(?<=\w)\s*_\s*\{\s*(\w+)\s*\}", r"_\1", text)
    text = _OVERLINE.sub(" !", re.sub(r"(?<=[\u0391-\u03d5]) (?=_\w)| (?=')", "", text))
    for _ in range(10):  # Square brackets around an operator group, too.
        text = _SQUARE_GROUP.sub(r"(\1)", text)
    # Braces group, and escaped ones make a set. Any `^` that is left is no exclusive or.
    text = re.sub(r"\\?[{}]", lambda m: m[0][1:] or "()"[m[0] == "}"], text)
    return text.replace("^", "\\superscript ")


def _symbol(command: re.Match[str]) -> str:
    name = command[1]
    if name in _COMMANDS:
        return "'" if name == "prime" else f" {_COMMANDS[name]} "
    letter = name.removeprefix("var").upper().replace("LAMBDA", "LAMDA")
    try:
        greek = unicodedata.lookup(
            f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {letter}"
        )
    except KeyError:
        return command[0]
    return " ϕ " if name == "phi" else f" {greek} "  # `\phi` and `\varphi` are two names.


def _lettering(font: re.Match[str]) -> str:
    """Write the text that is set in a font: an operator, a word, or a name in quotes."""
    text = (font[1] or font[2] or "").strip()
    is_name = re.fullmatch(r"[FGX]+[^\WFGX]\w*|[^\W\d]\w+(?: +\w\w+)+", text)
    return f" {quote(text)} " if is_name and text.lower() != "false" else f" {text} "
