"""The meaning of terms: arithmetic, conditionals and sets, and comparisons between them.

A comparison is brought down to comparisons of one variable with a constant, which
`solvers.logic.comparisons` understands. Constants are computed, and a conditional or a variable
with few values is split into its cases. Whatever remains is a proposition, named by its text,
from which `solvers.logic.expressions` reads it back.
"""

import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from itertools import product

from solvers.logic.comparisons import TESTS, Comparison, Domain, Number, numeral
from solvers.logic.operators import Op
from solvers.support.errors import InputError
from solvers.syntax import trees
from solvers.syntax.lexer import COMPARISONS
from solvers.syntax.trees import FALSE, TRUE, Term, Tree, Value, spelled

NUMERIC, WORD = Domain(), Domain(is_word=True)
_MOST_VALUES = 32  # of a variable that is split into its cases
_MOST_CASES = 256  # that two terms may come to
_MOST_BRANCHES = 1000  # of conditionals inside one another
_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_SHIFTS = {"<<": operator.lshift, ">>": operator.rshift}
_Pairs = list[tuple[Tree, Term, Term]]


def constant(value: Number | str, domain: Domain = NUMERIC) -> Term:
    return Term((value if isinstance(value, str) else numeral(value),), value, domain=domain)


def variable(name: str, domain: Domain | None, written: str = "") -> Value:
    """Make a variable. Unless its domain says otherwise, it is a proposition."""
    leaf = Tree(name, written or name, is_boolean=domain is not None, domain=domain)
    if domain is None or domain.is_boolean:
        return leaf
    return Term((leaf.written,), variable=leaf, domain=domain)


def is_word(value: Value) -> bool:
    """Tell whether a value is a NuSMV word, that is, a vector of bits."""
    return isinstance(value, Term) and value.domain is not None and value.domain.is_word


def grouped(value: Value) -> Value:
    """Put parentheses around a term's text, if it has an operator and none yet."""
    if isinstance(value, Tree) or len(value.pieces) == 1 or value.pieces[0] == "(":
        return value
    return replace(value, pieces=("(", *value.pieces, ")"))


def as_formula(value: Value) -> Tree:
    """Read a value as a formula. A number is true unless it is 0."""
    if isinstance(value, Tree):
        return value
    if isinstance(value.truth, InputError):
        raise value.truth
    if value.members:
        raise InputError("a set can stand only after 'in'")
    if value.truth:
        return value.truth
    if value.cases:
        return trees.first_case([(when, as_formula(term)) for when, term in value.cases])
    if value.constant is not None:
        return FALSE if value.constant == 0 else TRUE
    if value.variable and value.offset:
        return compare("!=", value, constant(0))
    if value.variable:
        return trees.later(value.variable, value.steps)
    text = spelled(*(value.pieces[1:-1] if value.pieces[0] == "(" else value.pieces))
    return Tree(text, text, is_expression=True, cut=_formulas_in(value))


def as_term(value: Value, sign: str) -> Term:
    """Read an operand of `sign` as a term. A truth value is 0 or 1."""
    if isinstance(value, Term):
        if value.members:
            raise InputError(f"'{sign}' cannot take a set")
        return value
    if value.node in (Op.TRUE, Op.FALSE):
        return constant(int(value.node is Op.TRUE))
    if value.is_temporal and not (value.node is Op.NEXT and value.is_boolean):
        raise InputError(f"'{sign}' cannot take a temporal formula; add parentheses")
    if value.is_boolean:
        return Term((value,), cases=((value, constant(1)), (TRUE, constant(0))), domain=NUMERIC)
    return Term((value,), variable=None if value.operands or value.is_expression else value)


def next_value(value: Value) -> Value:
    """Return the value at the next step, as `next(x)` or `x'` asks for it."""
    if isinstance(value, Tree) and (value.operands or value.is_boolean or value.is_expression):
        return trees.later(value, 1)
    term = as_term(value, "next")
    if term.constant is not None:
        return term
    cases = tuple(
        (when if when is TRUE else trees.later(when, 1), as_term(next_value(case), "next"))
        for when, case in term.cases
    )
    truth = None if term.variable or cases else trees.later(as_formula(term), 1)
    text = Term(("next(", term, ")"))
    return replace(term, pieces=(text,), steps=term.steps + 1, cases=cases, truth=truth)


def conditional(cases: Sequence[tuple[Value, Value]]) -> Value:
    """Return the value of the first case whose condition holds, or else that of the last."""
    branches = [(as_formula(when), value) for when, value in cases]
    if any(isinstance(value, Tree) and value.is_boolean for _, value in branches) and all(
        isinstance(value, Tree) or value.domain is None for _, value in branches
    ):
        return trees.first_case([(when, as_formula(value)) for when, value in branches])
    flat: list[tuple[Tree, Term]] = []
    for index, (when, value) in enumerate(branches, start=1):
        inner = cases_of(as_term(value, "case"))
        if when.node is Op.TRUE or index == len(branches) or len(flat) > _MOST_BRANCHES:
            flat += inner
            break
        if when.node is not Op.FALSE:
            flat += [(trees.joined(Op.AND, when, then), case) for then, case in inner]
    if len(flat) == 1:
        return grouped(flat[0][1])
    pieces = (piece for when, value in branches for piece in (when, " : ", value, "; "))
    domain = WORD if any(is_word(value) for _, value in branches) else NUMERIC
    kept = tuple(flat) if len(flat) <= _MOST_BRANCHES else ()
    return Term((Term(("case ", *pieces, "esac")),), cases=kept, domain=domain)


def arithmetic(sign: str, left: Value, right: Value, truncates: bool) -> Term:
    """Apply a binary operator. If it `truncates`, `/` of whole numbers rounds towards zero."""
    a, b = as_term(left, sign), as_term(right, sign)
    pieces = (Term((a,)), f" {sign} ", b)
    if is_word(a) or is_word(b):
        return Term(pieces, domain=WORD)
    if any(x.constant is None and not x.variable and not x.cases for x in (a, b)):
        return Term(pieces, domain=NUMERIC)
    compute = partial(_computed, sign, truncates)
    if exact := compute(a, b):
        return exact if exact.variable is None else replace(exact, pieces=pieces)
    for pairs in map(_pairs, *zip(*product((a, split(a)), (b, split(b))), strict=True)):
        cases = [(when, term) for when, x, y in pairs if (term := compute(x, y))]
        if cases and len(cases) == len(pairs):
            return Term(pieces, cases=tuple(cases), domain=NUMERIC)
    return Term(pieces, domain=NUMERIC)


def is_logical(written: str, left: Value, right: Value) -> bool:
    """Tell whether a comparison is one of truth values, which is `<->` or `xor`."""

    def is_formula(value: Value) -> bool:
        return isinstance(value, Tree) and (value.is_boolean or bool(value.operands))

    def may_be_formula(value: Value) -> bool:
        return isinstance(value, Tree) or (value.domain is None and not value.members)

    sides = (left, right)
    is_equality = COMPARISONS[written] in ("=", "!=")
    return is_equality and any(map(is_formula, sides)) and all(map(may_be_formula, sides))


def compare(written: str, left: Value, right: Value, constants: Collection[str] = ()) -> Tree:
    """Build a comparison. Undeclared words among `constants` are known to be no variables."""
    sign = COMPARISONS[written]
    if is_logical(written, left, right):
        op = Op.EQUIV if sign == "=" else Op.XOR
        tree = trees.applied(op, as_formula(left), as_formula(right), written=written)
        return replace(tree, is_boolean=True)
    a, b = as_term(left, written), as_term(right, written)
    pairs: _Pairs = []
    if a.cases or b.cases:
        pairs = _pairs(a, b)
    elif simple := _simple_comparison(written, a, b, constants):
        return simple
    elif a.variable and b.variable and a.domain and b.domain:
        options = (_pairs(split(a), b), _pairs(a, split(b)))
        splits = [pairs for pairs in options if pairs[0][1:] != (a, b)]
        pairs = min(splits, key=len, default=[])
    if pairs:
        mirrored = written if _MIRRORED[sign] == sign else _MIRRORED[sign]
        # Each case is written with its variable first.
        sides = ((written, x, y) if x.constant is None else (mirrored, y, x) for _, x, y in pairs)
        tests = (compare(*side, constants) for side in sides)
        return trees.first_case(list(zip((when for when, _, _ in pairs), tests, strict=True)))
    text = spelled(a, f" {written} ", b)
    return Tree(text, text, is_boolean=True, is_expression=True, cut=_formulas_in(a, b))


def members_of(value: Value) -> tuple[tuple[Value, ...], ...]:
    """List the members of a set. Any other value is a set of one."""
    return value.members if isinstance(value, Term) and value.members else ((value,),)


def membership(element: Value, values: Value, constants: Collection[str]) -> Tree:
    """Expand `x in {a, 1..3}` to `x = a | (x >= 1 & x <= 3)`."""
    tests = [
        compare("=", element, ends[0], constants)
        if len(ends) == 1
        else trees.joined(Op.AND, compare(">=", element, ends[0]), compare("<=", element, ends[1]))
        for ends in members_of(values)
    ]
    return reduce(partial(trees.joined, Op.OR), tests)


def cases_of(term: Term) -> Sequence[tuple[Tree, Term]]:
    """List the cases of a term. One that is no choice has a single case."""
    return term.cases or ((TRUE, term),)


def _formulas_in(*terms: Term) -> tuple[Tree, ...]:
    """List the variables and conditions inside terms, whose declarations a text would lose."""
    found: dict[Tree, None] = {}
    pending: list[str | Value] = list(terms)
    while pending:
        if isinstance(piece := pending.pop(), Tree):
            found[piece] = None
        elif isinstance(piece, Term):
            pending += (*piece.pieces, piece.variable or "")
    return tuple(found)


def _pairs(a: Term, b: Term) -> _Pairs:
    """Combine the cases of two terms in order, or give none if there would be too many."""
    first, second = cases_of(a), cases_of(b)
    if len(first) * len(second) > max(_MOST_CASES, len(first), len(second)):
        return []
    return [(trees.joined(Op.AND, p, q), x, y) for (p, x), (q, y) in product(first, second)]


def split(term: Term) -> Term:
    """Give a variable with few values one case for each. Any other term stays as it is."""
    if not (term.variable and (domain := term.domain)):
        return term
    values: Sequence[int | str] = domain.values
    if domain.bounds and domain.bounds[1] - domain.bounds[0] < _MOST_VALUES:
        values = range(domain.bounds[0], domain.bounds[1] + 1)
    if not 0 < len(values) <= _MOST_VALUES:
        return term
    plain = replace(term, pieces=(term.variable.written,), offset=0)
    conditions = [*(compare("=", plain, constant(value)) for value in values[:-1]), TRUE]
    results = [constant(v if isinstance(v, str) else v + term.offset, domain) for v in values]
    return Term(term.pieces, cases=tuple(zip(conditions, results, strict=True)), domain=domain)


def _computed(sign: str, truncates: bool, a: Term, b: Term) -> Term | None:
    """Compute an operation on constants, or add one to a declared variable. Otherwise give None."""
    x, y = a.constant, b.constant
    if isinstance(x, str) or isinstance(y, str):
        return None
    if x is not None and y is not None:
        result = _calculated(sign, truncates, x, y)
        # Tools differ in what they make of an overflow.
        if result is None or not -(2**31) <= result < 2**31 or 10**30 % result.denominator:
            return None
        return constant(result)
    term, added = (b, x) if sign == "+" and x is not None else (a, y)
    if sign not in ("+", "-") or added is None or not term.variable or not term.domain:
        return None
    if any(isinstance(value, str) for value in term.domain.values):
        return None
    offset = term.offset + added if sign == "+" else term.offset - added
    return replace(term, pieces=(Term((a,)), f" {sign} ", b), offset=offset)


def _calculated(sign: str, truncates: bool, x: Number, y: Number) -> Number | None:
    exact: Callable[[Number, Number], Number] | None = _EXACT.get(sign)
    if exact:
        return exact(x, y)
    if not (isinstance(x, int) and isinstance(y, int)):
        return Fraction(x, y) if sign == "/" and y else None
    if sign in _BITWISE or (sign in _SHIFTS and x >= 0 and 0 <= y < 32):
        return int((_BITWISE | _SHIFTS)[sign](x, y))
    if sign not in ("/", "div", "%", "mod") or not y:
        return None
    quotient = int(Fraction(x, y))
    is_undisputed = x % y == 0 or (sign != "/" and x > 0 and y > 0)
    if not truncates and not is_undisputed:
        return None
    return quotient if sign in ("/", "div") else x - y * quotient


def _simple_comparison(written: str, a: Term, b: Term, constants: Collection[str]) -> Tree | None:
    """Compare two constants, or a variable with a constant. Otherwise give None."""
    sign, x, y = COMPARISONS[written], a.constant, b.constant
    is_equality = sign in ("=", "!=")
    if x is not None and y is not None:
        if not isinstance(x, str) and not isinstance(y, str):
            return TRUE if TESTS[sign](x, y) else FALSE
        is_known = is_equality and not _hides_number(a, y) and not _hides_number(b, x)
        return (TRUE if (x == y) == (sign == "=") else FALSE) if is_known else None
    if is_equality and b.variable and not (a.domain or b.domain or b.steps):
        # An undeclared word may be a constant, which `interpret` decides for the present step.
        word = str(b.variable.node)
        is_quoted = b.variable.written.startswith('"')
        if is_quoted or (word in constants if a.steps else word.isidentifier()):
            y = word
    for term, way, value in ((a, sign, y), (b, _MIRRORED[sign], x)):
        if not term.variable or value is None or _hides_number(term, value):
            continue
        if isinstance(value, str) and (not is_equality or term.offset):
            continue
        name = term.variable.written
        if not isinstance(value, str) and term.offset:
            value -= term.offset
            text = f"{name} {way} {numeral(value)}"
        else:
            text = spelled(*((name, f" {written} ", b) if term is a else (a, f" {written} ", name)))
        if isinstance(value, int) and term.domain and term.domain.is_real:
            value = Fraction(value)
        comparison = Comparison(str(term.variable.node), way, value)
        leaf = Tree(text, text, (), 1, False, True, True, comparison, term.domain)
        return trees.later(leaf, term.steps)
    return None


def _hides_number(term: Term, value: Number | str) -> bool:
    """Tell whether the term's symbolic values stand for numbers, of which `value` may be one."""
    is_symbolic = term.variable is not None or isinstance(term.constant, str)
    is_numbered = is_symbolic and term.domain is not None and term.domain.is_numbered
    return is_numbered and not isinstance(value, str) and value != 0
