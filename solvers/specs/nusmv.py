"""Finding the properties of a NuSMV or nuXmv model, and the declarations of its modules.

Its assignments, transitions and fairness are not read, since ltlkit is no model checker.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from solvers.specs.excerpts import C_COMMENT, Excerpt, Extraction, Places, blank_out, skipped
from solvers.specs.nusmv_scopes import NAME, Model, Module, split_list
from solvers.specs.preprocessor import Preprocessor, has_directives
from solvers.support.errors import InputError

_IS_NUSMV = re.compile(
    r"^[ \t]*(?:(?i:(?:LTL|CTL|PSL|INVAR)SPEC)\b(?!\s*:)|MODULE\s+main\b|SPEC\s+[!(]*[AE])", re.M
)
_COMMENT = rf"/--(?s:.*?)--/|(?<!<)--.*|{C_COMMENT}"
_SECTION = re.compile(
    r'"[^"\n]*"|(?<![\w.$#-])((?i:(?:LTL|CTL|PSL|INVAR)SPEC)|SPEC|MODULE|(?:I|FROZEN)?VAR|M?DEFINE'
    r"|CONSTANTS|ASSIGN|INIT|TRANS|INVAR|FAIRNESS|JUSTICE|COMPASSION|COMPUTE|ISA|PRED|MIRROR|FUN"
    r"|URGENT|CONSTRAINT|PARSYNTH|@TIME_DOMAIN)(?![\w.$#-])"
)
_UNSUPPORTED = {"SPEC": "CTL", "CTLSPEC": "CTL", "PSLSPEC": "PSL", "COMPUTE": "real-time CTL"}
_SPEC_NAME = re.compile(r"\s*NAME\s+(\S+?)\s*:=")
_CONTEXT = re.compile(rf"(?<=[\s)])IN\s+({NAME})\s*;?\s*\Z")
_HEADER = re.compile(r"\s*([^\s(]+)\s*(?:\(([^()]*)\))?")
_VARIABLE = re.compile(rf"\s*({NAME})\s*:(?!=)(.*\S)\s*", re.DOTALL)
_DEFINITION = re.compile(rf"\s*({NAME})\s*:=(.*\S)\s*", re.DOTALL)
_STATEMENT_END = re.compile(r"(?<![\w.$#-])(?:case|esac)(?![\w.$#])|;")


def is_nusmv(text: str) -> bool:
    # The plain searches for words spare most files the slower regular expression.
    return any(word in text for word in ("SPEC", "spec", "MODULE")) and bool(_IS_NUSMV.search(text))


def find(original: str, source: str) -> Extraction:
    """Extract each LTLSPEC, and each INVARSPEC `p` as `G(p)`, once for each module instance."""
    text, origins, notes = original, None, []
    if has_directives(text):
        expanded = Preprocessor(text, source, _COMMENT)
        text, origins, notes = expanded.text, expanded.origins, expanded.notes
    text = blank_out(text, rf"{_COMMENT}|(?<![\w$#])#.*")
    places, model = Places(text, origins, original), Model()
    sections = [section for section in _SECTION.finditer(text) if section[1]]
    ends = [*(section.start() for section in sections[1:]), len(text)]
    module, has_model = Module("main"), False
    left_out: dict[str, list[int]] = defaultdict(list)
    for section, end in zip(sections, ends, strict=False):
        keyword, named = section[1].upper(), _SPEC_NAME.match(text, section.end(), end)
        excerpt = places.excerpt((named or section).end(), end, named[1] if named else None)
        if keyword in _UNSUPPORTED:
            left_out[f"{_UNSUPPORTED[keyword]} is not supported"].append(excerpt.line)
            continue
        if keyword == "MODULE":
            module = _module(excerpt, model)
        elif keyword.endswith("SPEC"):
            module.properties.append((keyword, excerpt))
        elif unread := list(_declare(keyword, excerpt, module, model)):
            left_out["it cannot be read as a declaration"] += unread
        has_model |= not keyword.endswith("SPEC")
        if keyword != "@TIME_DOMAIN":
            model.modules.setdefault(module.name, module)
    if not any(module.properties for module in model.modules.values()):
        cause, lines = next(iter(left_out.items()), ("it states no property", [0]))
        raise InputError(f"has no LTLSPEC: {cause}", line=lines[0] or None)
    excerpts = sorted(_instantiated(model), key=lambda excerpt: excerpt.line)
    if stray := re.search(r"\S", text[: sections[0].start()]):
        excerpt = places.excerpt(stray.start(), sections[0].start())
        excerpts.insert(0, replace(excerpt, fault="expected a keyword such as LTLSPEC before this"))
    notes += (skipped(lines, cause) for cause, lines in left_out.items())
    defined = frozenset(model.modules.get("main", module).definitions)
    return Extraction(excerpts, "LTLSPEC", notes, has_model, defined, model.notes)


def _module(header: Excerpt, model: Model) -> Module:
    if not (match := _HEADER.match(header.text)):
        raise InputError("expected a name after MODULE", line=header.line)
    if match[1] in model.modules:
        raise InputError(f"the module {match[1]} is declared twice", line=header.line)
    return Module(match[1], split_list(match[2] or ""))


def _declare(keyword: str, section: Excerpt, module: Module, model: Model) -> Iterator[int]:
    """Add a section's declarations to its module, and yield the line of each unreadable one."""
    if keyword == "CONSTANTS":
        model.constants.update(split_list(section.text.strip().rstrip(";")))
    elif keyword == "ISA":
        module.parents += section.text.split()[:1]
    elif keyword.endswith(("VAR", "DEFINE")) and keyword != "INVAR":
        is_variable = keyword.endswith("VAR")
        for line, statement in _statements(section):
            match = (_VARIABLE if is_variable else _DEFINITION).fullmatch(statement)
            if not match or ":=" in match[2]:
                yield line
                continue
            name = match[1] if '"' in match[1] else "".join(match[1].split())
            if name in module.variables or name in module.definitions:
                raise InputError(f"{name} is declared twice", line=line)
            if is_variable:
                model.declare(module, name, match[2].strip(), keyword == "FROZENVAR")
            else:
                module.definitions[name] = match[2].strip()


def _statements(section: Excerpt) -> Iterator[tuple[int, str]]:
    """Split a section at the semicolons outside its case expressions."""
    text, line, start, depth = f"{section.text};", section.line, 0, 0
    for mark in _STATEMENT_END.finditer(text):
        depth += (mark[0] == "case") - (mark[0] == "esac")
        if mark[0] == ";" and (depth <= 0 or mark.end() == len(text)):
            statement, start = text[start : mark.start()], mark.end()
            if stripped := statement.lstrip():
                yield line + statement.count("\n", 0, -len(stripped)), statement
            line += statement.count("\n")


def _instantiated(model: Model) -> Iterator[Excerpt]:
    """Give each property the scope of each instance that it is about."""
    for instance in model.instances():
        for keyword, excerpt in instance.module.properties:
            scope, text, column = instance, excerpt.text, excerpt.column
            if context := _CONTEXT.search(text):
                text = text[: context.start()]
                if inner := instance.inner(context[1]):
                    scope = inner
                else:
                    excerpt = replace(excerpt, fault=f"{context[1]} is no module instance")
            if keyword == "INVARSPEC":
                text, column = f"G({text.rstrip().removesuffix(';')})", column and column - 2
            place = f"IN {instance.prefix.rstrip('.')}" if instance.prefix else ""
            name = f"{excerpt.name or ''} {place}".strip() or None
            yield replace(excerpt, text=text, column=column, name=name, scope=scope)
