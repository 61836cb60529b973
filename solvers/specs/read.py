"""Reading a user's formulas, in any syntax and kind of file, and working out their logic."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from solvers.logic.answers import Answer
from solvers.logic.comparisons import Atoms, Domains, interpret
from solvers.logic.formula import Formula, Logic, require_logic
from solvers.specs import (
    csv_columns,
    declare,
    deepltl,
    detect,
    formula_lines,
    fret,
    json_records,
    minerful,
    nested_tuples,
    nusmv,
    promela,
)
from solvers.specs.detect import (
    CONTAINERS,
    JSON_SYNTAXES,
    LINES_TO_GUESS_FROM,
    TABLE_SEPARATORS,
    Syntax,
)
from solvers.specs.excerpts import Excerpt, Extraction, listed, with_whole_characters
from solvers.specs.formula_reader import FormulaReader, holds_formula
from solvers.specs.large_dimacs import ClauseFile
from solvers.specs.preprocessor import Preprocessor, has_directives
from solvers.support.errors import InputError, parses
from solvers.support.files import content_lines
from solvers.syntax import dimacs, infix, polish
from solvers.syntax.dialects import DIALECTS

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
    try:
        file = _read(lines, source, syntax, logic, column, context)
    except InputError as error:
        raise error if error.source else error.at(source, error.line) from None
    if not file.problems:
        raise InputError("has no formulas: it is empty, or holds only comments", source)
    return _with_logic(file, logic, if_no_temporal_operator)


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
    if syntax == Syntax.DECLARE or (len(texts) > 1 and not syntax and declare.is_declare(texts)):
        return read_formulas("\n".join(texts).splitlines(), source, Syntax.DECLARE, logic)
    is_file_format = syntax in (Syntax.DIMACS, Syntax.DEEPLTL, *CONTAINERS)
    if len(texts) == 1 and (is_file_format or detect.by_structure(texts[0].splitlines())):
        lines = texts[0].splitlines()
        return read_formulas(lines, source, syntax, logic, if_no_temporal_operator, None, context)
    chosen = Syntax.POLISH if syntax == Syntax.DEEPLTL else syntax
    excerpts = [formula_lines.single(text, number) for number, text in enumerate(texts, start=1)]
    found = Extraction(excerpts)
    file = read_excerpts(found, source, chosen, context, may_be_black=False, logic=logic)
    return _with_logic(file, logic, if_no_temporal_operator)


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
    if given is None and found.description and declare.is_declare(sample):  # in a table's cells
        return _declare_file(found, source, logic)
    if given is None and any(map(nested_tuples.is_tuple, sample)):
        return _tuple_file(found, source, logic)
    syntax = given or guess or detect.by_vote(sample)
    syntax = Syntax.POLISH if syntax == Syntax.DEEPLTL else syntax
    is_known, is_finite = given is not None, logic == Logic.LTLF
    reader = FormulaReader(found.excerpts, syntax, is_known, context, may_be_black, is_finite)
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
    reading = found.described(f"{syntax} syntax") + reader.remark
    logic = Logic.LTLF if is_finite else Logic.PROP
    return FormulaFile(source, read, logic, syntax, reading, notes, None, shared, found.defined)


def _read(
    lines: list[str],
    source: str,
    given: Syntax | None,
    logic: Logic | None,
    column: str | None,
    context: str,
) -> FormulaFile:
    """Detect the syntax and the kind of file, and parse the formulas that it holds."""
    texts, whole = [text for _, text in content_lines(lines)], "\n".join(lines)
    if given in (None, Syntax.DECLARE, *CONTAINERS) and (mined := minerful.find(lines)):
        return _declare_file(mined, source, logic)
    if given in (None, *JSON_SYNTAXES) and nested_tuples.is_file_of_tuples(texts):
        return _tuple_file(nested_tuples.find(lines), source, logic)
    structure, suffix = detect.by_structure(lines), detect.by_suffix(source)
    if not structure and "#include" in whole and has_directives(whole):
        with suppress(InputError):  # The properties may all be in other files.
            structure = detect.by_structure(Preprocessor(whole, source).text.split("\n"))
    syntax = given or structure or suffix
    if syntax == Syntax.DIMACS:
        problems = [Problem(1, source, dimacs.parse_formula(lines))] if texts else []
        return FormulaFile(source, problems, Logic.PROP, syntax, "dimacs syntax")
    if syntax == Syntax.DECLARE:
        return _declare_file(declare.find(lines), source, logic)
    if syntax == structure and syntax in (Syntax.SPIN, Syntax.NUSMV):
        model = promela if syntax == Syntax.SPIN else nusmv
        return read_excerpts(model.find(whole, source), source, syntax, logic=logic)

    given = None if given in CONTAINERS else given
    is_formula = partial(_is_formula, given)
    if syntax in JSON_SYNTAXES or structure in JSON_SYNTAXES:
        if fret.is_fret(whole) and (form := fret.form_of(column, logic == Logic.LTLF)):
            return _fret_file(lines, source, logic, form)
        found = json_records.find(lines, column, is_formula)
        return read_excerpts(found, source, given, context, logic=logic)
    is_table = column is not None or syntax in TABLE_SEPARATORS or suffix in TABLE_SEPARATORS
    is_table |= bool(texts) and csv_columns.is_header(texts[0])
    if syntax is None and not is_table:
        sample = formula_lines.find(texts[:LINES_TO_GUESS_FROM], None).excerpts
        syntax = detect.by_vote([excerpt.text for excerpt in sample])
    if syntax == Syntax.DEEPLTL:
        return _data_file(lines, source, logic)
    if not is_table:
        dialect = DIALECTS.get(str(syntax))
        found = formula_lines.find(lines, dialect, source)
        first = [excerpt.text for excerpt in found.excerpts[:LINES_TO_GUESS_FROM]]
        if len(first) > 1 and dialect and csv_columns.has_separators(first):
            parse = partial(infix.parse_formula, dialect=dialect)
            is_table = 2 * sum(parses(parse, text) for text in first) < len(first)
    if is_table:
        found = csv_columns.find(lines, column, is_formula) if whole.strip() else Extraction([])
        syntax = None if syntax in (Syntax.SPOT, *CONTAINERS) else syntax
    return read_excerpts(found, source, given, context, syntax, logic=logic)


def _is_formula(syntax: Syntax | None, cell: str) -> bool:
    is_special = syntax is None and (nested_tuples.is_tuple(cell) or declare.is_constraint(cell))
    return is_special or holds_formula(syntax, cell)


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
    """Hold the file to the given logic, or infer one from its operators."""

    def checked(problem: Problem, logic: Logic) -> Problem:
        try:
            require_logic(problem.parsed(), logic)
        except InputError as error:
            return replace(problem, formula=problem.placed(error, file.source))
        return problem

    if logic is not None:
        return replace(file, logic=logic, problems=[checked(p, logic) for p in file.problems])
    if file.logic.is_finite:
        return file
    if any(isinstance(p.formula, Formula) and p.formula.is_temporal for p in file.problems):
        return replace(file, logic=Logic.LTL)
    return file if file.syntax == Syntax.DEEPLTL else replace(file, logic=otherwise)


def _declare_file(found: Extraction, source: str, logic: Logic | None) -> FormulaFile:
    if logic not in (None, Logic.LTLF):
        raise InputError(f"Declare is about finite traces, but the logic given is {logic}")
    problems = [
        Problem(at.line, at.text, x.at(source, at.line), name=at.name)
        if isinstance(x, InputError)
        else Problem(at.line, at.text, x.formula, None, at.name or at.text, x.atoms, x.domains)
        for at, x in declare.read(found)
    ]
    reading, notes = found.described("Declare, with one activity a step"), found.notes
    return FormulaFile(source, problems, Logic.LTLF, Syntax.DECLARE, reading, notes, None, notes)


def _tuple_file(found: Extraction, source: str, logic: Logic | None) -> FormulaFile:
    def problem(excerpt: Excerpt) -> Problem:
        formula: Formula | InputError
        try:
            if excerpt.fault:
                raise InputError(excerpt.fault)
            formula = nested_tuples.parse_formula(excerpt.text)
        except InputError as error:
            formula = InputError(error.cause, source, *excerpt.place(error.column))
        text = " ".join(excerpt.text[:_LONGEST_ECHO].split())
        return Problem(excerpt.line, text, formula, name=excerpt.name)

    problems, notes = list(map(problem, found.excerpts)), found.notes
    reading, logic = found.described("nested tuples"), logic or Logic.PROP
    return FormulaFile(source, problems, logic, Syntax.SPOT, reading, notes, None, notes)


def _fret_file(lines: list[str], source: str, logic: Logic | None, form: str) -> FormulaFile:
    """Read one form of FRET's requirements, in the logic that the form is written for."""
    own = Logic.LTL if form == fret.INFINITE else Logic.LTLF
    if logic not in (None, own):
        raise InputError(f"FRET's {form} is {own}, but the logic given is {logic}")
    return read_excerpts(fret.find(lines, form), source, Syntax.NUSMV, logic=own)


def _data_file(lines: list[str], source: str, logic: Logic | None) -> FormulaFile:
    """Read a DeepLTL file, whose answers become the problems' references."""
    pairs = list(deepltl.entries(lines))
    found = Extraction([Excerpt(pair.problem, pair.line) for pair in pairs])
    file = read_excerpts(found, source, Syntax.POLISH)
    if of_answers := deepltl.detect_logic(lines):
        if logic not in (None, of_answers):
            raise InputError(f"holds {of_answers} answers, but the logic given is {logic}", source)
        logic = of_answers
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
