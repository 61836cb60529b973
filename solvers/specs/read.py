"""Reading a user's formulas, in any syntax and kind of file, and working out their logic."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from solvers.logic.answers import Answer
from solvers.logic.comparisons import Atoms, Domains, interpret
from solvers.logic.formula import Formula, Logic, require_logic
from solvers.specs import (
    csv_columns,
    declare,
    deepltl,
    formula_lines,
    fret,
    json_records,
    nested_tuples,
    nusmv,
    promela,
)
from solvers.specs.detect import LINES_TO_GUESS_FROM, Syntax
from solvers.specs.excerpts import Excerpt, Extraction, errors_in, listed, with_whole_characters
from solvers.specs.formula_reader import FormulaReader, holds_formula
from solvers.specs.kinds import Kind, Role, UserFile, tlsf_line
from solvers.specs.large_dimacs import ClauseFile
from solvers.support.errors import InputError
from solvers.syntax import dimacs, infix, polish

NO_TRANSITIONS = "the model's transitions are left out: a verdict is about the formulas alone"
MAX_GROWTH = 2_000_000  # nodes that bounds and definitions may add to a whole file

_LONGEST_ECHO = 100_000  # characters of a bad formula that its record repeats


@dataclass(frozen=True)
class Problem:
    """One formula of a file, or the error that took its place."""

    line: int
    text: str
    formula: Formula | InputError
    reference: Answer | None = None
    name: str | None = None
    atoms: Atoms = field(default_factory=dict)
    domains: Domains = field(default_factory=dict)
    notes: Sequence[str] = ()  # on how it was read

    def parsed(self) -> Formula:
        """Return the formula, or raise the problem's error."""
        if isinstance(self.formula, InputError):
            raise self.formula
        return self.formula

    def placed(self, error: InputError, source: str) -> InputError:
        """Give an error this problem's place, unless it has one."""
        return error if error.source else error.at(source, self.line)

    def with_meaning(self, logic: Logic) -> Formula:
        """Return the formula with what its comparisons imply, or raise the problem's error."""
        meaning = interpret(self.parsed().names, self.atoms, self.domains)
        return meaning.applied(self.parsed(), logic.is_temporal)


@dataclass(frozen=True)
class FormulaFile:
    """The problems of a file, with their logic and an account of how the file was read."""

    source: str
    problems: list[Problem]
    logic: Logic
    syntax: Syntax  # of each formula
    reading: str  # how the text was read, in words
    notes: list[str] = field(default_factory=list)  # readings that its writer might not expect
    clauses: ClauseFile | None = None  # of a DIMACS file that is too large to be a formula
    shared_notes: Sequence[str] = ()  # those of `notes` that are not about single formulas
    defined: frozenset[str] = frozenset()  # names that stand for expressions in this file


def read_formulas(
    lines: list[str],
    source: str,
    syntax: Syntax | None = None,
    logic: Logic | None = None,
    if_no_temporal_operator: Logic = Logic.PROP,
    column: str | None = None,
    context: str = "",
) -> FormulaFile:
    """Read every formula of a file. A bad one becomes a `Problem` that holds its error.

    Whatever is not given is detected. `source` names the file in messages, and `column` picks the
    column of a table or the key of a record. `context` is other text with the same names, which is
    evidence of what is a name.
    """
    file = UserFile(lines, source, Role.FORMULAS, syntax, column)
    return formulas_in(file, logic, if_no_temporal_operator, context)


def formulas_in(
    file: UserFile, logic: Logic | None, otherwise: Logic = Logic.PROP, context: str = ""
) -> FormulaFile:
    """Do as `read_formulas` does for a file that is open already."""
    with errors_in(file.source):
        formulas = _read(file, logic, context)
    if not formulas.problems:
        raise InputError("has no formulas: it is empty, or holds only comments", file.source)
    return _with_logic(formulas, logic, otherwise)


def read_texts(
    texts: list[str],
    source: str,
    syntax: Syntax | None = None,
    logic: Logic | None = None,
    if_no_temporal_operator: Logic = Logic.PROP,
    context: str = "",
) -> FormulaFile:
    """Read texts that each hold one formula, such as arguments. Their numbers serve as lines."""
    texts = list(map(with_whole_characters, texts))
    if len(texts) > 1 and not syntax and declare.is_declare(texts):
        syntax = Syntax.DECLARE
    file = UserFile("\n".join(texts).splitlines(), source, Role.FORMULAS, syntax)
    if syntax == Syntax.DECLARE or (len(texts) == 1 and file.evident_kind):
        return formulas_in(file, logic, if_no_temporal_operator, context)
    found = Extraction([formula_lines.single(text, n) for n, text in enumerate(texts, start=1)])
    formulas = read_excerpts(found, source, syntax, context, may_be_black=False, logic=logic)
    return _with_logic(formulas, logic, if_no_temporal_operator)


def read_excerpts(
    found: Extraction,
    source: str,
    given: Syntax | None,
    context: str = "",
    guess: Syntax | None = None,
    may_be_black: bool = True,
    logic: Logic | None = None,
) -> FormulaFile:
    """Parse excerpts in the syntax that is `given`, or else in the one that they seem to have."""
    sample = [excerpt.text for excerpt in found.excerpts[:LINES_TO_GUESS_FROM]]
    notation, is_finite = given and given.notation, logic == Logic.LTLF
    are_cells = notation is None and bool(found.description)
    if given == Syntax.DECLARE or (are_cells and declare.is_declare(sample)):
        return _declare_file(found, source, logic)
    reader = FormulaReader(found.excerpts, notation, guess, context, may_be_black, is_finite)
    joined: list[str] = []
    growth = 0

    def problems(excerpt: Excerpt) -> Iterator[Problem]:
        nonlocal growth
        try:
            parsed, notes = reader.parse(excerpt)
        except InputError as error:
            if excerpt.pieces and error.column is not None:
                yield from (problem for piece in excerpt.pieces for problem in problems(piece))
            else:
                text = " ".join(excerpt.text[:_LONGEST_ECHO].split())
                placed = InputError(error.cause, source, *excerpt.place(error.column))
                yield Problem(excerpt.line, text, placed, name=excerpt.name)
            return
        if (growth := growth + max(0, parsed.formula.size - 10 * len(excerpt.text))) > MAX_GROWTH:
            cause = f"its formulas expand past the limit of {MAX_GROWTH:,} operators and names"
            raise InputError(cause, source, excerpt.line)
        if excerpt.pieces:
            joined.append(f"{excerpt.line} to {excerpt.pieces[-1].line}")
            notes.append(_joined_note(joined[-1:]))
        line, text, name = excerpt.line, excerpt.text, excerpt.name
        yield Problem(line, text, parsed.formula, None, name, parsed.atoms, parsed.domains, notes)

    read = [problem for excerpt in found.excerpts for problem in problems(excerpt)]
    shared = [NO_TRANSITIONS] * found.is_model + [*found.notes, *found.late_notes(), *reader.notes]
    shared += _spacing_notes(read)
    notes = [*shared, *reader.summary(), *[_joined_note(joined)] * bool(joined)]
    reading, syntax = found.described(reader.title) + reader.remark, reader.syntax
    is_temporal = any(isinstance(p.formula, Formula) and p.formula.is_temporal for p in read)
    logic = Logic.LTLF if is_finite else Logic.LTL if is_temporal else Logic.PROP
    return FormulaFile(source, read, logic, syntax, reading, notes, None, shared, found.defined)


def _read(file: UserFile, logic: Logic | None, context: str) -> FormulaFile:
    """Find the formulas as the file's kind has them, and parse them."""
    lines, source, given, guess = file.lines, file.source, file.syntax, None
    is_formula = partial(holds_formula, given and given.notation)
    match file.kind:
        case Kind.TLSF:
            cause = "TLSF is not supported; SyFCo can turn it into LTL (syfco -f ltlxba)"
            raise InputError(cause, line=tlsf_line(file))
        case Kind.DIMACS:
            problems = [Problem(1, source, dimacs.parse_formula(lines))] if file.first else []
            return FormulaFile(source, problems, Logic.PROP, Syntax.DIMACS, "dimacs syntax")
        case Kind.DATA:
            return _data_file(lines, source, logic)
        case Kind.MINERFUL if file.mined:
            found, given = file.mined, Syntax.DECLARE
        case Kind.DECLARE:
            found, given = declare.find(lines), Syntax.DECLARE
        case Kind.NUSMV:
            found, given = nusmv.find(file.text, source), Syntax.NUSMV
        case Kind.PROMELA:
            found, given = promela.find(file.text, source), Syntax.SPIN
        case Kind.FRET if form := fret.form_of(file.column, logic == Logic.LTLF):
            own = Logic.LTL if form == fret.INFINITE else Logic.LTLF
            logic = _agreed(own, logic, f"FRET's {form} is {own}")
            found, given = fret.find(lines, form), Syntax.NUSMV
        case Kind.TUPLES:
            found = nested_tuples.find(lines)
        case Kind.JSON:
            found = json_records.find(lines, file.column, is_formula)
        case Kind.TABLE:
            is_empty = not file.text.strip()
            found = Extraction([]) if is_empty else csv_columns.find(lines, file.column, is_formula)
            guess = file.named_syntax and file.named_syntax.notation
        case _:
            found, guess = file.by_lines, file.likely_syntax
    return read_excerpts(found, source, given, context, guess, logic=logic)


def _agreed(own: Logic, given: Logic | None, fact: str) -> Logic:
    """Return a file's `own` logic, unless the user has `given` another."""
    if given not in (None, own):
        raise InputError(f"{fact}, but the logic given is {given}")
    return own


def _joined_note(ranges: Sequence[str]) -> str:
    return f"lines {listed(ranges)} are read as one formula, as an operator joins them"


def _spacing_notes(problems: Sequence[Problem]) -> Iterator[str]:
    """Note the names in quotes that differ from another proposition only in their spaces."""
    if not any('"' in problem.text or "'" in problem.text for problem in problems):
        return
    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    formulas = (p.formula for p in problems if isinstance(p.formula, Formula))
    for name in dict.fromkeys(name for formula in formulas for name in formula.names):
        spellings["".join(name.split())][infix.format_name(name)] = None
    if twins := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        yield f"{listed(twins)} are different names, though only their spaces differ"


def _with_logic(file: FormulaFile, logic: Logic | None, otherwise: Logic) -> FormulaFile:
    """Hold the file to the given logic, if any. `otherwise` is that of one that shows none."""

    def checked(problem: Problem, logic: Logic) -> Problem:
        try:
            require_logic(problem.parsed(), logic)
        except InputError as error:
            return replace(problem, formula=problem.placed(error, file.source))
        return problem

    if logic is not None:
        return replace(file, logic=logic, problems=[checked(p, logic) for p in file.problems])
    is_shown = file.logic.is_temporal or file.syntax == Syntax.DEEPLTL
    return file if is_shown else replace(file, logic=otherwise)


def _declare_file(found: Extraction, source: str, logic: Logic | None) -> FormulaFile:
    logic = _agreed(Logic.LTLF, logic, "Declare is about finite traces")
    problems = [
        Problem(at.line, at.text, x.at(source, at.line), name=at.name)
        if isinstance(x, InputError)
        else Problem(at.line, at.text, x.formula, None, at.name or at.text, x.atoms, x.domains)
        for at, x in declare.read(found)
    ]
    reading, notes = found.described("Declare, with one activity a step"), found.notes
    return FormulaFile(source, problems, logic, Syntax.DECLARE, reading, notes, None, notes)


def _data_file(lines: list[str], source: str, logic: Logic | None) -> FormulaFile:
    """Read a DeepLTL file, whose answers become the problems' references."""
    pairs = list(deepltl.entries(lines))
    found = Extraction([Excerpt(pair.problem, pair.line) for pair in pairs])
    file = read_excerpts(found, source, Syntax.POLISH)
    if of_answers := deepltl.detect_logic(lines):
        logic = _agreed(of_answers, logic, f"holds {of_answers} answers")
    file = _with_logic(file, logic, Logic.PROP)
    answers, problems = deepltl.PolishFormat(file.logic), []
    for problem, pair in zip(file.problems, pairs, strict=True):
        try:
            problem.parsed()
            answer = deepltl.read_answer(pair, answers, source)
            reference = None if answer in deepltl.MARKS else polish.parse_answer(answer, file.logic)
            problems.append(replace(problem, reference=reference))
        except InputError as error:
            problems.append(replace(problem, formula=error))
    return FormulaFile(source, problems, file.logic, Syntax.DEEPLTL, "deepltl syntax")
