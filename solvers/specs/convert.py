"""Converting the formulas of a file into the text of a file in another syntax."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from solvers.logic.comparisons import Atoms, interpret
from solvers.logic.formula import Formula, Logic, all_of
from solvers.specs.detect import TABLE_SEPARATORS, Syntax
from solvers.specs.read import FormulaFile, Problem
from solvers.support.errors import InputError
from solvers.support.files import spreadsheet_text
from solvers.syntax import dimacs, infix, lbt, polish
from solvers.syntax.dialects import DIALECTS, SPOT
from solvers.syntax.export import DialectWriter, is_keyword

_WITH_COMPARISONS = (Syntax.SPIN, Syntax.NUSMV, *TABLE_SEPARATORS)
_PREFIX: dict[Syntax, Callable[[Formula], str]] = {
    Syntax.LBT: lbt.format_formula,
    Syntax.POLISH: polish.format_formula,
    Syntax.DIMACS: lambda formula: dimacs.format_formula(formula).rstrip("\n"),
}


class Converted(NamedTuple):
    """The new text, notes for the user, and the errors of the formulas that were left out."""

    text: str
    notes: list[str]
    errors: list[InputError]


def convert(file: FormulaFile, target: Syntax, together: bool = False) -> Converted:
    """Write the file's formulas in the syntax `target`, or their conjunction if `together`."""
    if target == Syntax.DEEPLTL:
        raise InputError("a DeepLTL file needs answers; make one with `ltlkit generate --from`")
    errors = [p.formula for p in file.problems if isinstance(p.formula, InputError)]
    entries = [(p, p.formula) for p in file.problems if isinstance(p.formula, Formula)]
    atoms = {name: atom for problem, _ in entries for name, atom in problem.atoms.items()}
    whole = all_of([formula for _, formula in entries])
    if together and entries:
        entries = [(replace(entries[0][0], name=None), whole)]
    if target == Syntax.DIMACS and len(entries) > 1:
        raise InputError("DIMACS holds one formula; pass --all for their conjunction", file.source)

    keeps_comparisons = target in _WITH_COMPARISONS
    dialect, verbatim = DIALECTS.get(target, SPOT), _verbatim(file, target, whole, atoms)
    writer = DialectWriter(dialect, whole.names, atoms if keeps_comparisons else {}, verbatim)
    notes: dict[str, None] = {}
    written: list[tuple[Problem, str]] = []
    for problem, formula in entries:
        try:
            if atoms and not keeps_comparisons:
                formula = _with_rules(formula, whole, atoms, file.logic, notes)
            written.append((problem, _PREFIX.get(target, writer.text)(formula)))
        except InputError as error:
            errors.append(error.at(file.source, problem.line))
    for name, stand_in in writer.stand_ins.items():
        notes[f"{infix.format_name(name)} is written {stand_in}, as {target} cannot take it"] = None
    if target not in (*_WITH_COMPARISONS, Syntax.SPOT) and any(p.name for p, _ in written):
        notes[f"{target} has no place for the formulas' names"] = None
    return Converted(_file_text(written, target) if written else "", list(notes), errors)


def _verbatim(file: FormulaFile, target: Syntax, whole: Formula, atoms: Atoms) -> set[str]:
    """Return the opaque expressions that the target syntax reads back as they are."""
    is_table = target in TABLE_SEPARATORS
    if not is_table and (target != file.syntax or target not in _WITH_COMPARISONS):
        return set()

    def reads_back(name: str) -> bool:
        try:
            return infix.parse_formula(name, DIALECTS.get(target, SPOT)).nodes == (name,)
        except InputError:
            return False

    return set(filter(reads_back, atoms if is_table else whole.names))


def _with_rules(
    formula: Formula, whole: Formula, atoms: Atoms, logic: Logic, notes: dict[str, None]
) -> Formula:
    """Add what the file's comparisons imply about the variables of this formula.

    Formulas that conflict through their comparisons then still conflict as Boolean formulas.
    """
    subjects = {name: c.variable if (c := atoms.get(name)) else name for name in whole.names}
    own = {subjects[name] for name in formula.names}
    meaning = interpret([name for name, subject in subjects.items() if subject in own], atoms)
    notes.update(dict.fromkeys(meaning.notes))
    if meaning.rule:
        notes["comparisons become names, and what they imply is added to each formula"] = None
    if meaning.opaque:
        notes[f"opaque, and written as names: {'; '.join(meaning.opaque)}"] = None
    return meaning.applied(formula, logic.is_temporal)


def _file_text(written: list[tuple[Problem, str]], target: Syntax) -> str:
    """Put the formulas into the target's kind of file, with their names where it has a place."""
    if target in TABLE_SEPARATORS:
        buffer = io.StringIO()
        table = csv.writer(buffer, delimiter=TABLE_SEPARATORS[target], lineterminator="\n")
        table.writerow(["name", "formula"])
        for problem, text in written:  # To our own reader, `#` starts a comment.
            table.writerow([re.sub("^#", "'#", spreadsheet_text(problem.name or "")), text])
        return buffer.getvalue()
    lines: list[str] = []
    labels: set[str] = set()
    for number, (problem, text) in enumerate(written, start=1):
        label = re.sub("[^A-Za-z0-9_]+", "_", problem.name or f"p{number}")
        label = label if label[0].isalpha() else f"p{label}"
        has_keywords = target in (Syntax.SPIN, Syntax.NUSMV)
        while label in labels or (has_keywords and is_keyword(label, DIALECTS[target])):
            label += "_"
        labels.add(label)
        if target == Syntax.SPIN:
            text = f"ltl {label} {{ {text} }}"
        elif target == Syntax.NUSMV:
            text = f"LTLSPEC NAME {label} := {text}" if problem.name else f"LTLSPEC {text}"
        elif target == Syntax.SPOT and problem.name:
            text += f" /* {label} */"
        lines.append(text + "\n")
    return "".join(lines)
