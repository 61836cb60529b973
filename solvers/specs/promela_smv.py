"""Finding the properties in a Promela or NuSMV file. The model around them is not interpreted."""

import re
from collections import Counter
from dataclasses import replace

from solvers.specs.excerpts import C_COMMENT, Excerpt, Extraction, blank_out
from solvers.support.errors import InputError
from solvers.syntax.lexer import QUOTED
from solvers.syntax.parser import Declared

IS_PROMELA = re.compile(r"\bltl\b\s*\w*\s*\{|\bproctype\s+\w+\s*\(|^\s*never\s*\{", re.M | re.I)
IS_NUSMV = re.compile(
    r"^[ \t]*(?:(?i:(?:LTL|CTL|PSL|INVAR)SPEC)\b(?!\s*:)|MODULE\s+main\b|SPEC\s+[!(]*[AE])", re.M
)

_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+((?:.*\\\n)*.*)", re.M)
_BLOCK = re.compile(  # A string is matched too, so that no block is found inside one.
    rf"{QUOTED}|\bltl\b\s*(\w*)\s*\{{((?:\bin\s*\{{[^{{}}]*\}}|[^{{}}])*+)(\}})?", re.I
)
_MESSAGE_TYPES = re.compile(r"\bmtype\b[\s:\w]*=?\s*\{[^}]*\}")
_INTEGERS = re.compile(r"\b(?:byte|short|int|unsigned|pid)[ \t]+([^;\n{}()]*)")
_CONDITIONAL = re.compile(r"[ \t]*#[ \t]*(if(?:n?def)?|elif|else|endif)\b(.*)")
_REALS = re.compile(r"(\w+)\s*:\s*real\b")
_SECTION = re.compile(
    r"(?<![\w.$-])((?i:(?:LTL|CTL|PSL|INVAR)SPEC)|SPEC|MODULE|(?:I|FROZEN)?VAR|M?DEFINE|CONSTANTS"
    r"|ASSIGN|INIT|TRANS|INVAR|FAIRNESS|JUSTICE|COMPASSION|COMPUTE|ISA|PRED|MIRROR)(?![\w.$-])"
)
_SPEC_NAME = re.compile(r"\s*NAME\s+(\S+?)\s*:=")
_ENUMERATIONS = re.compile(r"\{[^}]*\}|\bCONSTANTS\b[^;]*")
_UNSUPPORTED = {"SPEC": "CTL", "CTLSPEC": "CTL", "PSLSPEC": "PSL", "COMPUTE": "real-time CTL"}
_WORD = re.compile(r"[A-Za-z_]\w*")
_ONLY_PROPERTIES = "only the properties are read: a verdict is about the formula, not the model"


def promela_without_comments(text: str) -> str:
    """Blank out the comments and the preprocessor's directives."""
    return blank_out(text, rf"{C_COMMENT}|#(?:.*\\\n)*.*")


def find_in_promela(text: str) -> Extraction:
    """Extract the `ltl` blocks, with the macros and variables that the file defines."""
    text, doubtful = _without_dead_branches(blank_out(text, C_COMMENT))
    defines = _DEFINE.findall(text)
    counts = Counter(name for name, _ in set(defines))
    macros = {name: body.replace("\\\n", " ") for name, body in defines if counts[name] == 1}
    text = promela_without_comments(text)
    excerpts = []
    for block in _BLOCK.finditer(text):
        if block[2] is None:
            continue
        excerpt = Excerpt.within(text, *block.span(2), block[1] or None)
        excerpts.append(replace(excerpt, fault=None if block[3] else "this block is never closed"))
    if not excerpts:
        raise InputError("has no 'ltl name { }' block; never claims are not supported")
    model = _BLOCK.sub("", text)
    notes = [_ONLY_PROPERTIES] * bool(model.strip())
    if unsure := sorted(name for name, count in counts.items() if count > 1):
        notes.append(f"{', '.join(unsure)}: defined in several ways, and so not expanded")
    if lines := [str(excerpt.line) for excerpt in excerpts if excerpt.line in doubtful]:
        notes.append(f"line {', '.join(lines)}: read although inside an #if, whichever way it goes")
    integers = (_WORD.search(part) for line in _INTEGERS.findall(model) for part in line.split(","))
    variables = _variables(model, _MESSAGE_TYPES) | {w[0]: Declared.INTEGER for w in integers if w}
    return Extraction(excerpts, "ltl blocks", notes, macros, variables)


def _without_dead_branches(text: str) -> tuple[str, set[int]]:
    """Blank out what `#if 0` hides, and list the lines that stand under another condition."""
    lines, doubtful = text.split("\n"), set()
    branches: list[bool | None] = []  # whether each is taken, if that is known
    for index, line in enumerate(lines):
        if directive := _CONDITIONAL.match(line):
            word, known = directive[1], {"0": False, "1": True}.get(directive[2].strip())
            last = branches.pop() if branches and not word.startswith("if") else None
            if word.startswith("if"):
                branches.append(known)
            elif word != "endif":
                branches.append(not last if word == "else" and last is not None else None)
        elif False in branches:
            lines[index] = ""
        elif None in branches:
            doubtful.add(index + 1)
    return "\n".join(lines), doubtful


def find_in_nusmv(text: str) -> Extraction:
    """Extract each LTLSPEC, and each INVARSPEC `p` as `G(p)`. Other properties get a note."""
    text = blank_out(text, rf"/--(?s:.*?)--/|(?:#|(?<!<)--).*|{C_COMMENT}")
    sections = list(_SECTION.finditer(text))
    excerpts, model, skipped = [], [], []
    module, with_properties = 0, set()
    ends = [*(section.start() for section in sections[1:]), len(text)]
    for section, end in zip(sections, ends, strict=False):
        keyword, named = section[1].upper(), _SPEC_NAME.match(text, section.end(), end)
        if not keyword.endswith("SPEC") and keyword not in _UNSUPPORTED:
            model.append(text[section.start() : end])
            module += keyword == "MODULE"
            continue
        excerpt = Excerpt.within(text, (named or section).end(), end, named[1] if named else None)
        if keyword in _UNSUPPORTED:
            skipped.append((excerpt.line, f"{_UNSUPPORTED[keyword]} is not supported"))
            continue
        with_properties.add(module)
        if keyword == "INVARSPEC":
            always = f"G({excerpt.text.rstrip().removesuffix(';')})"
            excerpt = replace(excerpt, text=always, column=(excerpt.column or 0) - 2)
        excerpts.append(excerpt)
    if not excerpts:
        line, cause = skipped[0] if skipped else (None, "it states no property")
        raise InputError(f"has no LTLSPEC: {cause}", line=line)
    if stray := re.search(r"\S", text[: sections[0].start()]):
        excerpt = Excerpt.within(text, stray.start(), sections[0].start())
        excerpts.insert(0, replace(excerpt, fault="expected a keyword such as LTLSPEC before this"))
    notes = [_ONLY_PROPERTIES] * bool(model)
    notes += (f"line {line} is skipped: {cause}" for line, cause in skipped)
    if len(with_properties) > 1:
        notes.append("several modules have properties, and --all takes their like names as one")
    declarations = "\n".join(model)
    reals = dict.fromkeys(_REALS.findall(declarations), Declared.REAL)
    variables = _variables(declarations, _ENUMERATIONS) | reals
    return Extraction(excerpts, "LTLSPEC", notes, {}, variables)


def _variables(model: str, constants: re.Pattern[str]) -> dict[str, Declared]:
    """Take as a variable every word of the model that it does not list as a constant."""
    listed = _WORD.findall(" ".join(constants.findall(model)))
    return dict.fromkeys(set(_WORD.findall(model)).difference(listed), Declared.VARIABLE)
