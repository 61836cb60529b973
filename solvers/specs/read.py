"""Reading a user's formulas, in any syntax and kind of file, and working out their logic."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from solvers.logic.answers import Answer
from solvers.logic.comparisons import Atoms, interpret
from solvers.logic.formula import Formula, Logic, require_logic
from solvers.specs import csv_columns, deepltl, detect, formula_lines, promela_smv
from solvers.specs.detect import LINES_TO_GUESS_FROM, TABLE_SEPARATORS, Syntax
from solvers.specs.excerpts import MAX_CHARACTERS, Excerpt, Extraction
from solvers.specs.large_dimacs import ClauseFile
from solvers.support.errors import InputError, parses
from solvers.support.files import content_lines
from solvers.syntax import dimacs, infix, lbt, polish
from solvers.syntax.dialects import DIALECTS, SPOT
from solvers.syntax.parser import ParsedFormula

_Parse = Callable[[str], ParsedFormula]
_LONGEST_ECHO = 100_000  # characters of a bad formula that its record repeats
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
        return interpret(self.parsed().names, self.atoms).applied(self.parsed(), logic.is_temporal)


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


def read_formulas(
    lines: list[str],
    source: str,
    syntax: Syntax | None = None,
    logic: Logic | None = None,
    if_no_temporal_operator: Logic = Logic.PROP,
    column: str | None = None,
) -> FormulaFile:
    """Read every formula of a file. A bad one becomes a `Problem` that holds its error.

    Whatever is not given is detected. `source` names the file in messages, and `column` picks the
    column of a table.
    """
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
    """Read texts that each hold one formula, such as arguments. Their numbers serve as lines."""
    is_file_format = syntax in (Syntax.DIMACS, Syntax.DEEPLTL, *TABLE_SEPARATORS)
    if len(texts) == 1 and (is_file_format or detect.by_structure(texts[0].splitlines())):
        return read_formulas(texts[0].splitlines(), source, syntax, logic, if_no_temporal_operator)
    chosen = syntax or detect.by_vote(texts)
    chosen = Syntax.POLISH if chosen == Syntax.DEEPLTL else chosen
    excerpts = [formula_lines.single(text, number) for number, text in enumerate(texts, start=1)]
    file = _parsed(Extraction(excerpts), source, chosen, syntax is not None, may_be_black=False)
    return _with_logic(file, logic, if_no_temporal_operator)


def _read(
    lines: list[str], source: str, given: Syntax | None, logic: Logic | None, column: str | None
) -> FormulaFile:
    """Detect the syntax and the kind of file, and parse the formulas that it holds."""
    texts = [text for _, text in content_lines(lines)]
    if not texts:
        return FormulaFile(source, [], Logic.PROP, Syntax.SPOT, "")
    structure, suffix = detect.by_structure(lines), detect.by_suffix(source)
    syntax = given or structure or suffix
    if syntax == Syntax.DIMACS:
        problem = Problem(1, source, dimacs.parse_formula(lines))
        return FormulaFile(source, [problem], Logic.PROP, syntax, "dimacs syntax")
    if syntax and syntax == structure:
        find = promela_smv.find_in_promela if syntax == Syntax.SPIN else promela_smv.find_in_nusmv
        return _parsed(find("\n".join(lines)), source, syntax, True)

    is_known = given is not None and given not in TABLE_SEPARATORS
    is_table = column is not None or syntax in TABLE_SEPARATORS or suffix in TABLE_SEPARATORS
    if syntax is None and not is_table:
        sample = formula_lines.find(texts[:LINES_TO_GUESS_FROM], is_infix=False).excerpts
        syntax = detect.by_vote([excerpt.text for excerpt in sample])
    if syntax is None or syntax in TABLE_SEPARATORS:
        syntax = Syntax.SPOT
    if syntax == Syntax.DEEPLTL:
        return _data_file(lines, source, logic)
    parse = _parser(syntax, Extraction([]))
    if not is_table:
        found = formula_lines.find(lines, is_infix=syntax in DIALECTS)
        first = [excerpt.text for excerpt in found.excerpts[:LINES_TO_GUESS_FROM]]
        if len(first) > 1 and syntax in DIALECTS and csv_columns.has_separators(first):
            is_table = 2 * sum(parses(parse, text) for text in first) < len(first)
    if is_table:
        found = csv_columns.find(lines, column, partial(_is_formula, parse))
    return _parsed(found, source, syntax, is_known)


def _parser(syntax: Syntax, found: Extraction, whole_words: bool = False) -> _Parse:
    if syntax not in DIALECTS:
        parse = lbt.parse_formula if syntax == Syntax.LBT else polish.parse_formula
        return lambda text: ParsedFormula(parse(text))
    dialect = replace(SPOT, splits_words=False) if whole_words else DIALECTS[syntax]
    return lambda text: infix.read_formula(text, dialect, found.macros, found.variables)


def _is_formula(parse: _Parse, text: str) -> bool:
    """Tell whether a table's cell holds a formula, and not a title or a lone proposition."""
    try:
        parsed = parse(text)
    except InputError:
        return False
    is_word = text.isalnum() and len(text) <= 2  # such as the titles `G` and `Go`
    return (parsed.formula.size > 1 and not is_word) or any(parsed.atoms.values())


def _parsed(
    found: Extraction, source: str, syntax: Syntax, is_known: bool, may_be_black: bool = True
) -> FormulaFile:
    """Parse the excerpts. Unless the syntax `is_known`, note what tools would read differently."""
    texts = [excerpt.text for excerpt in found.excerpts]
    reading = f"{syntax} syntax" + f", from {found.description}" * bool(found.description)
    is_guess = syntax == Syntax.SPOT and not is_known
    whole_words = is_guess and may_be_black and detect.parenthesises_every_atom(texts)
    if whole_words:
        reading += ", each word in parentheses being one name (--syntax spot splits 'Xa')"
    elif is_guess and _reads_otherwise_as_polish(texts[:LINES_TO_GUESS_FROM]):
        reading += ", though it could also be Polish (--syntax polish)"
    parse, notes = _parser(syntax, found, whole_words), dict[str, str]()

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
                placed = InputError(error.cause, source, *excerpt.place(error.column))
                yield Problem(excerpt.line, text, placed, name=excerpt.name)
            return
        for kind, (column, taken) in () if is_known else parsed.ambiguities.items():
            remedy = _REMEDIES.get(kind, _REGROUP)
            notes.setdefault(kind, f"line {excerpt.place(column)[0]}: {taken}; {remedy}")
        if excerpt.pieces:
            lines = f"lines {excerpt.line} to {excerpt.pieces[-1].line}"
            notes.setdefault("lines", f"{lines} are read as one formula, as an operator joins them")
        yield Problem(excerpt.line, excerpt.text, parsed.formula, None, excerpt.name, parsed.atoms)

    read = [problem for excerpt in found.excerpts for problem in problems(excerpt)]
    return FormulaFile(source, read, Logic.PROP, syntax, reading, [*found.notes, *notes.values()])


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
    if any(isinstance(p.formula, Formula) and p.formula.is_temporal for p in file.problems):
        return replace(file, logic=Logic.LTL)
    return file if file.syntax == Syntax.DEEPLTL else replace(file, logic=otherwise)


def _data_file(lines: list[str], source: str, logic: Logic | None) -> FormulaFile:
    """Read a DeepLTL file, whose answers become the problems' references."""
    pairs = list(deepltl.entries(lines))
    found = Extraction([Excerpt(pair.problem, pair.line) for pair in pairs])
    file = _parsed(found, source, Syntax.POLISH, True)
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


def _reads_otherwise_as_polish(texts: list[str]) -> bool:
    try:
        return list(map(polish.parse_formula, texts)) != list(map(infix.parse_formula, texts))
    except InputError:
        return False
