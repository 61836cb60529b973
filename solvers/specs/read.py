"""Reading a user's formulas, in whichever syntax and layout, and working out their logic."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from solvers.logic.answers import Answer
from solvers.logic.comparisons import Atoms, interpret
from solvers.logic.formula import Formula, Logic, require_logic
from solvers.specs import csv_columns, deepltl, detect, formula_lines, promela_smv
from solvers.specs.detect import LINES_TO_GUESS_FROM, Syntax
from solvers.specs.excerpts import MAX_CHARACTERS, Excerpt, Layout
from solvers.support.errors import InputError, parses
from solvers.support.files import content_lines
from solvers.syntax import dimacs, infix, lbt, polish
from solvers.syntax.dialects import DIALECTS, SPOT
from solvers.syntax.parser import Parsed

_Parse = Callable[[str], Parsed]
_LONGEST_ECHO = 100_000  # characters of a bad formula that its record repeats
_TABLES = (Syntax.CSV, Syntax.TSV)
_REMEDIES = {
    "split": "quotes make it a name, and --syntax black splits no word",
    "name": "put spaces after any operators in it",
}
_REGROUP = "add parentheses, or name the tool with --syntax (spot, spin, nusmv, black, aalta)"


@dataclass(frozen=True)
class Problem:
    """One formula of a file, or the error that took its place."""

    line: int
    text: str
    formula: Formula | InputError
    reference: Answer | None = None
    name: str | None = None
    atoms: Atoms = field(default_factory=dict)

    def with_meaning(self, logic: Logic) -> Formula:
        """The formula, with what its comparisons imply. Raises the error if there is none."""
        if isinstance(self.formula, InputError):
            raise self.formula
        if not self.atoms:
            return self.formula
        return interpret(self.formula.names, self.atoms).applied(self.formula, logic == Logic.LTL)


@dataclass(frozen=True)
class FormulaFile:
    source: str
    problems: list[Problem]
    logic: Logic
    syntax: Syntax  # of each formula
    reading: str  # how the text was read, in words
    notes: list[str] = field(default_factory=list)  # readings that its writer might not expect


def read_formulas(
    lines: list[str],
    source: str,
    syntax: Syntax | None = None,
    logic: Logic | None = None,
    if_no_temporal_operator: Logic = Logic.PROP,
    column: str | None = None,
) -> FormulaFile:
    """Every formula of a file. A bad one becomes a `Problem` that holds its error."""
    try:
        file = _read(lines, source, syntax, logic, column)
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
) -> FormulaFile:
    """As `read_formulas`, of texts that each hold a formula. Their numbers serve as lines."""
    if len(texts) == 1 and (
        syntax in (Syntax.DIMACS, Syntax.DEEPLTL, *_TABLES)
        or detect.by_structure(texts[0].splitlines())
    ):
        return read_formulas(texts[0].splitlines(), source, syntax, logic, if_no_temporal_operator)
    chosen = syntax or detect.by_vote(texts)
    chosen = Syntax.POLISH if chosen == Syntax.DEEPLTL else chosen
    excerpts = [formula_lines.single(text, number) for number, text in enumerate(texts, start=1)]
    file = _parsed(Layout(excerpts), source, chosen, syntax is not None, may_be_black=False)
    return _with_logic(file, logic, if_no_temporal_operator)


def _read(
    lines: list[str], source: str, given: Syntax | None, logic: Logic | None, column: str | None
) -> FormulaFile:
    texts = [text for _, text in content_lines(lines)]
    if not texts:
        return FormulaFile(source, [], Logic.PROP, Syntax.SPOT, "")
    structure, suffix = detect.by_structure(lines), detect.by_suffix(source)
    syntax = given or structure or suffix
    if syntax == Syntax.DIMACS:
        problem = Problem(1, source, dimacs.parse_formula(lines))
        return FormulaFile(source, [problem], Logic.PROP, syntax, "dimacs syntax")
    if syntax == structure == Syntax.SPIN:
        return _parsed(promela_smv.find_in_promela("\n".join(lines)), source, syntax, True)
    if syntax == structure == Syntax.NUSMV:
        return _parsed(promela_smv.find_in_nusmv("\n".join(lines)), source, syntax, True)

    is_known = given is not None and given not in _TABLES
    is_table = column is not None or syntax in _TABLES or suffix in _TABLES
    if syntax is None and not is_table:
        sample = formula_lines.find(texts[:LINES_TO_GUESS_FROM], is_infix=False).excerpts
        syntax = detect.by_vote([excerpt.text for excerpt in sample])
    if syntax is None or syntax in _TABLES:
        syntax = Syntax.SPOT
    if syntax == Syntax.DEEPLTL:
        return _data_file(lines, source, logic)
    parse = _parser(syntax, Layout([]))
    if not is_table:
        layout = formula_lines.find(lines, is_infix=syntax in DIALECTS)
        first = [excerpt.text for excerpt in layout.excerpts[:LINES_TO_GUESS_FROM]]
        if len(first) > 1 and syntax in DIALECTS and csv_columns.has_separators(first):
            is_table = 2 * sum(parses(parse, text) for text in first) < len(first)
    if is_table:
        layout = csv_columns.find(lines, column, partial(_is_formula, parse))
    return _parsed(layout, source, syntax, is_known)


def _parser(syntax: Syntax, layout: Layout, whole_words: bool = False) -> _Parse:
    if syntax not in DIALECTS:
        parse = lbt.parse_formula if syntax == Syntax.LBT else polish.parse_formula
        return lambda text: Parsed(parse(text))
    dialect = replace(SPOT, splits_words=False) if whole_words else DIALECTS[syntax]
    return lambda text: infix.read_formula(text, dialect, layout.macros, layout.variables)


def _is_formula(parse: _Parse, text: str) -> bool:
    try:
        parsed = parse(text)
    except InputError:
        return False
    is_word = text.isalnum() and len(text) <= 2  # such as the titles `G` and `Go`
    return (parsed.formula.size > 1 and not is_word) or any(parsed.atoms.values())


def _parsed(
    layout: Layout, source: str, syntax: Syntax, is_known: bool, may_be_black: bool = True
) -> FormulaFile:
    """Unless the syntax `is_known`, a note tells of each kind of text that tools read otherwise."""
    texts = [excerpt.text for excerpt in layout.excerpts]
    reading = f"{syntax} syntax" + f", from {layout.description}" * bool(layout.description)
    is_guess = syntax == Syntax.SPOT and not is_known
    whole_words = is_guess and may_be_black and detect.parenthesises_every_atom(texts)
    if whole_words:
        reading += ", each word in parentheses being one name (--syntax spot splits 'Xa')"
    elif is_guess and _reads_otherwise_as_polish(texts[:LINES_TO_GUESS_FROM]):
        reading += ", though it could also be Polish (--syntax polish)"
    parse, notes = _parser(syntax, layout, whole_words), dict[str, str]()

    def problems(excerpt: Excerpt) -> Iterator[Problem]:
        try:
            if len(excerpt.text) > MAX_CHARACTERS:
                raise InputError(f"longer than the limit of {MAX_CHARACTERS:,} characters")
            if excerpt.fault:
                raise InputError(excerpt.fault)
            parsed = parse(excerpt.text)
        except InputError as error:
            if excerpt.pieces and error.column is not None:
                yield from (problem for piece in excerpt.pieces for problem in problems(piece))
            else:
                text = " ".join(excerpt.text[:_LONGEST_ECHO].split())
                yield Problem(excerpt.line, text, excerpt.placed(error, source), name=excerpt.name)
            return
        for kind, (column, taken) in () if is_known else parsed.doubts.items():
            remedy = _REMEDIES.get(kind, _REGROUP)
            notes.setdefault(kind, f"line {excerpt.place(column)[0]}: {taken}; {remedy}")
        if excerpt.pieces:
            lines = f"lines {excerpt.line} to {excerpt.pieces[-1].line}"
            notes.setdefault("lines", f"{lines} are read as one formula, as an operator joins them")
        yield Problem(excerpt.line, excerpt.text, parsed.formula, None, excerpt.name, parsed.atoms)

    found = [problem for excerpt in layout.excerpts for problem in problems(excerpt)]
    return FormulaFile(source, found, Logic.PROP, syntax, reading, [*layout.notes, *notes.values()])


def _with_logic(file: FormulaFile, logic: Logic | None, otherwise: Logic) -> FormulaFile:
    def checked(problem: Problem) -> Problem:
        try:
            if isinstance(problem.formula, Formula):
                require_logic(problem.formula, logic or Logic.LTL)
        except InputError as error:
            return replace(problem, formula=error.at(file.source, problem.line))
        return problem

    if logic is not None:
        return replace(file, logic=logic, problems=list(map(checked, file.problems)))
    if any(isinstance(p.formula, Formula) and p.formula.is_temporal for p in file.problems):
        return replace(file, logic=Logic.LTL)
    return file if file.syntax == Syntax.DEEPLTL else replace(file, logic=otherwise)


def _data_file(lines: list[str], source: str, logic: Logic | None) -> FormulaFile:
    entries = list(deepltl.entries(lines))
    layout = Layout([Excerpt(entry.problem, entry.line) for entry in entries])
    file = _parsed(layout, source, Syntax.POLISH, True)
    if of_answers := deepltl.detect_logic(lines):
        if logic not in (None, of_answers):
            raise InputError(f"holds {of_answers} answers, but the logic given is {logic}", source)
        logic = of_answers
    file = _with_logic(file, logic, Logic.PROP)
    pairs = zip(file.problems, entries, strict=True)
    problems = [_with_reference(problem, entry, file.logic, source) for problem, entry in pairs]
    return FormulaFile(source, problems, file.logic, Syntax.DEEPLTL, "deepltl syntax")


def _with_reference(problem: Problem, entry: deepltl.Entry, logic: Logic, source: str) -> Problem:
    if isinstance(problem.formula, InputError):
        return problem
    try:
        answer = deepltl.read_answer(entry, deepltl.PolishFormat(logic), source)
    except InputError as error:
        return Problem(problem.line, problem.text, error)
    reference = None if answer in deepltl.MARKS else polish.parse_answer(answer, logic)
    return Problem(problem.line, problem.text, problem.formula, reference)


def _reads_otherwise_as_polish(texts: list[str]) -> bool:
    try:
        return list(map(polish.parse_formula, texts)) != list(map(infix.parse_formula, texts))
    except InputError:
        return False
