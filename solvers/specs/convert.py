"""Converting the formulas of a file into the text of a file in another syntax."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from solvers.logic.comparisons import Atoms
from solvers.logic.formula import Formula, all_of
from solvers.logic.operators import Op
from solvers.logic.translation import translated, unused_stem
from solvers.specs.carried_clauses import carried_clauses
from solvers.specs.detect import CONTAINERS, JSON_SYNTAXES, TABLE_SEPARATORS, Syntax, by_suffix
from solvers.specs.read import FormulaFile, Problem
from solvers.support.errors import InputError
from solvers.support.files import inner_suffix, spreadsheet_text
from solvers.syntax import dimacs, infix, lbt, polish
from solvers.syntax.dialects import DIALECTS, SPOT
from solvers.syntax.export import DialectWriter, is_keyword
from solvers.syntax.lexer import QUOTED

# Other programs would expect a format of their own in a file with one of these suffixes.
_FOREIGN_SUFFIXES = (
    ".parquet .arrow .feather .orc .avro .h5 .hdf5 .npy .npz .pkl .pickle .pt .safetensors .mat "
    ".db .sqlite .xlsx .xlsm .xlsb .xls .ods .doc .docx .odt .pdf .png .svg .html .xml .yaml .yml "
    ".toml .tex .zip .tar .tgz .7z .rar .zst .lzma .hoa .aag .aig .tlsf .smt2 .wcnf .qdimacs"
)
_WITH_COMPARISONS = (Syntax.SPIN, Syntax.NUSMV, *CONTAINERS)
_WITH_PAST = (Syntax.NUSMV, Syntax.BLACK, Syntax.UNICODE)
_ONLY_INFINITE = (Syntax.SPIN, Syntax.NUSMV, Syntax.LBT)
_SPOT_ON_FINITE_TRACES = replace(SPOT, spelling={**SPOT.spelling, Op.NEXT: "X[!]"})
_TRANSLATED = (
    "{} has no {}, so they are encoded by new propositions that start with {}; this keeps the "
    "formulas' satisfiability but not validity"
)
_FINITE_FLAG = "read it with --logic ltlf, or the other tool's flag for finite traces"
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
    stand_ins: list[str]  # notes on replaced names, which change no verdict


def target_of(path: str, asked: Syntax | None) -> Syntax:
    """Choose the syntax to write, and refuse a file whose suffix promises another format."""
    if (suffix := inner_suffix(path)) in _FOREIGN_SUFFIXES.split():
        remedy = "name the file .txt, .csv or .jsonl, or after another syntax of --to"
        raise InputError(f"convert cannot write the format of {suffix}; {remedy}", path)
    return asked or by_suffix(path) or Syntax.SPOT


def convert(
    file: FormulaFile, target: Syntax, together: bool = False, is_for_spot: bool = False
) -> Converted:
    """Write the file's formulas in the syntax `target`, or their conjunction if `together`.

    Our own infix syntax is Spot's with more in it. If the text `is_for_spot`, it keeps to Spot's.
    """
    if title := {Syntax.DECLARE: "Declare", Syntax.MLTL: "MLTL"}.get(target):
        raise InputError(f"convert reads {title}, and cannot write it")
    if target == Syntax.DEEPLTL:
        raise InputError("a DeepLTL file needs answers; make one with `ltlkit generate --from`")
    errors = [p.formula for p in file.problems if isinstance(p.formula, InputError)]
    problems = [problem for problem in file.problems if isinstance(problem.formula, Formula)]
    atoms = {name: atom for problem in problems for name, atom in problem.atoms.items()}
    domains = {name: domain for problem in problems for name, domain in problem.domains.items()}
    whole = all_of([problem.parsed() for problem in problems])
    if together and errors:  # The conjunction of the others would pass for that of all.
        return Converted("", ["nothing is written, as --all needs every formula"], errors, [])
    if together:
        problems = [replace(problems[0], formula=whole, name=None, atoms=atoms, domains=domains)]
    if target == Syntax.DIMACS and len(problems) > 1:
        raise InputError("DIMACS holds one formula; pass --all for their conjunction", file.source)

    keeps_comparisons = target in _WITH_COMPARISONS
    dialect, verbatim = DIALECTS.get(target, SPOT), _verbatim(file, target, whole, atoms)
    is_own = target in CONTAINERS or (target == Syntax.SPOT and not is_for_spot)
    is_finite = file.logic.is_finite
    if is_finite and (is_own or target in (Syntax.SPOT, Syntax.UNICODE)):
        dialect = replace(dialect, is_finite=True) if not is_for_spot else _SPOT_ON_FINITE_TRACES
    lacks_past = not is_own and target not in _WITH_PAST
    lacks_finite = is_finite and target in _ONLY_INFINITE
    stem, is_translated = unused_stem(whole.names), False
    writer = DialectWriter(dialect, whole.names, atoms if keeps_comparisons else {}, verbatim)
    meanings, notes = carried_clauses(problems, keeps_comparisons)
    written: list[tuple[Problem, str]] = []
    for number, (problem, meaning) in enumerate(zip(problems, meanings, strict=True), start=1):
        try:
            if isinstance(meaning, InputError):
                raise meaning
            formula = meaning.applied(problem.parsed(), file.logic.is_temporal)
            if is_finite and lacks_past and formula.has_past and not lacks_finite:
                raise InputError(f"{target} has no past operators; black has them on finite traces")
            if lacks_finite or (lacks_past and formula.has_past):
                formula, is_translated = _translated(formula, is_finite, stem, number), True
            text = _PREFIX.get(target, writer.text)(formula)
        except InputError as error:
            errors.append(error.at(file.source, problem.line))
            continue
        # A lone name in quotes may pass for a formula in quotes.
        is_quoted = target not in _PREFIX and re.fullmatch(QUOTED, text)
        written.append((problem, f"({text})" if is_quoted else text))
    if is_translated:
        lacked = "finite traces" if is_finite else "past operators"
        notes.append(_TRANSLATED.format(target, lacked, stem))
    elif is_finite:
        notes.append(f"the text does not say that its traces are finite; {_FINITE_FLAG}")
    if target == Syntax.LBT and lbt.needs_spot(whole):
        notes.append("this is Spot's extension of LBT, which has names in quotes, W and M")
    if target not in (*_WITH_COMPARISONS, Syntax.SPOT) and any(p.name for p, _ in written):
        notes.append(f"{target} has no place for the formulas' names")
    stand_ins = [
        f"{infix.format_name(name)} is written {stand_in}, as {target} cannot take it"
        for name, stand_in in writer.stand_ins.items()
    ]
    return Converted(_file_text(written, target) if written else "", notes, errors, stand_ins)


def _translated(formula: Formula, is_finite: bool, stem: str, number: int) -> Formula:
    """Translate into future-time LTL. The formulas of a file share only the end of their trace."""
    translation = translated(formula, is_finite, (stem[:-1],))
    new = set(translation.formula.names).difference(formula.names, [translation.alive])
    return translation.formula.renamed({name: f"{name}_{number}" for name in new})


def _verbatim(file: FormulaFile, target: Syntax, whole: Formula, atoms: Atoms) -> set[str]:
    """Return the opaque expressions that the target syntax reads back as they are."""
    is_table = target in CONTAINERS
    if not is_table and (target != file.syntax or target not in _WITH_COMPARISONS):
        return set()

    def reads_back(name: str) -> bool:
        try:
            return infix.parse_formula(name, DIALECTS.get(target, SPOT)).nodes == (name,)
        except InputError:
            return False

    return set(filter(reads_back, atoms if is_table else whole.names))


def _file_text(written: list[tuple[Problem, str]], target: Syntax) -> str:
    """Put the formulas into the target's kind of file, with their names where it has a place."""
    if target in JSON_SYNTAXES:
        records = [json.dumps({"name": problem.name, "formula": text}) for problem, text in written]
        if target == Syntax.JSONL:
            return "\n".join(records) + "\n"
        return "[\n" + ",\n".join(records) + "\n]\n"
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
