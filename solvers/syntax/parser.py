"""The operator-precedence parser of every infix dialect.

It follows Dijkstra's shunting-yard algorithm. Its stacks are explicit, so deep nesting cannot
exhaust Python's call stack.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction

from solvers.logic.comparisons import Comparison
from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Node
from solvers.logic.operators import ARITY, OPERATORS, SPELLING, TEMPORAL, Op
from solvers.support.errors import InputError
from solvers.syntax import lexer
from solvers.syntax.dialects import UNARY, Dialect
from solvers.syntax.lexer import COMPARISONS, Kind, Token, quote, unknown_operator, unquote

_TIGHT = {"|": UNARY - 0.3, "^": UNARY - 0.2, "&": UNARY - 0.1}
_COMPARISON, _ARITHMETIC, _MINUS = UNARY + 1, UNARY + 2, UNARY + 3
_LEAVES = frozenset({Kind.NAME, Kind.QUOTED, Kind.NUMBER, Kind.TERM, Kind.CONSTANT})
_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ARROWS = (Op.IMPLIES, Op.EQUIV)
# Names by our rule, which another tool or a hurried reader would take for operators.
_SUSPECT_NAME = re.compile(r"(?:[FGX]*[YZOH]|[AE][FGX])[a-z][0-9]*|[FGX]{2,}[a-z]\w+")


class Declared(Enum):
    """The type that a Promela or SMV model declares for a word, which is then no constant."""

    VARIABLE = auto()
    INTEGER = auto()
    REAL = auto()


Variables = Mapping[str, Declared]


@dataclass(frozen=True)
class ParsedFormula:
    """A formula that has been read, with its expressions and its ambiguous places."""

    formula: Formula
    atoms: dict[str, Comparison | None] = field(default_factory=dict)
    # For each kind of text that tools read differently, the first column and the reading taken.
    ambiguities: dict[str, tuple[int, str]] = field(default_factory=dict)


@dataclass(slots=True)
class _Tree:
    """A node of the parse tree is a subformula or a piece of an expression."""

    token: Token  # its leaf or its operator
    first: int  # its tokens, without any parentheses around them
    last: int
    operands: tuple["_Tree", ...] = ()
    size: int = 1
    is_temporal: bool = False
    parentheses: int = 0
    comparison: Comparison | None = None


class Parser:
    """A parser reads the tokens of one formula."""

    def __init__(self, tokens: list[Token], dialect: Dialect, variables: Variables) -> None:
        self._tokens, self._dialect, self._variables = tokens, dialect, variables
        self._parts: list[_Tree] = []
        self._waiting: list[tuple[float, int, int]] = []  # precedence, token index, arity
        self._ambiguities: dict[str, tuple[int, str]] = {}

    def parse(self, end_column: int) -> ParsedFormula:
        """Parse the tokens. An operand missing at the end is reported at `end_column`."""
        tokens, wants_operand = self._tokens, True
        for index in range(len(tokens)):
            wants_operand = self._operand(index) if wants_operand else self._operator(index)
        if wants_operand:
            after = f" after '{tokens[-1].text}'" if tokens else ""
            raise InputError(f"expected an operand{after}", column=end_column)
        self._reduce_above(0)
        if self._waiting:
            raise InputError("this '(' is never closed", column=tokens[self._waiting[-1][1]].column)
        return self._flattened(self._parts[0])

    def _word_operator(self, token: Token) -> Op | None:
        """Return the operator that a name stands for where only an operator can stand, if any."""
        op = lexer.LETTERS.get(token.text) or self._dialect.words.get(token.text)
        return op or lexer.WORDS.get(token.text.lower()) if token.kind is Kind.NAME else None

    def _operand(self, index: int) -> bool:
        """Take a token where an operand is due, and tell whether one still is."""
        token = self._tokens[index]
        op = self._word_operator(token)
        if op and ARITY[op] == 1 and self._starts_operand(index + 1):
            token = self._tokens[index] = token._replace(kind=Kind.OPERATOR, op=op)
        if token.kind in _LEAVES:
            self._parts.append(_Tree(token, index, index))
            return False
        if token.kind is Kind.OPEN:
            self._waiting.append((0, index, 0))
        elif token.kind is Kind.OPERATOR and ARITY[token.op] == 1:
            self._waiting.append((UNARY, index, 1))
        elif token.text == "-":
            self._waiting.append((_MINUS, index, 1))
        else:
            hint = f"; as a name it needs quotes, {quote(token.text)}" * token.text.isalpha()
            cause = f"expected an operand before '{token.text}'{hint}"
            raise InputError(cause, column=token.column)
        return True

    def _starts_operand(self, index: int) -> bool:
        for token in self._tokens[index : index + 1]:
            op = self._word_operator(token)
            if op and ARITY[op] == 2:  # `next and b`, but `always release`
                return not any(map(_opens_operand, self._tokens[index + 1 : index + 2]))
            return _opens_operand(token)
        return False

    def _operator(self, index: int) -> bool:
        """Take a token that follows an operand, and tell whether another operand is now due."""
        token, dialect = self._tokens[index], self._dialect
        if token.kind is Kind.CLOSE:
            self._reduce_above(0)
            if not self._waiting:
                raise InputError("this ')' closes nothing", column=token.column)
            self._waiting.pop()
            self._parts[-1].parentheses += 1
            return False
        if op := self._word_operator(token):
            token = self._tokens[index] = token._replace(kind=Kind.OPERATOR, op=op)
        elif token.text in ("mod", "div"):
            token = self._tokens[index] = token._replace(kind=Kind.ARITHMETIC)
        groups_right = False
        if token.kind is Kind.OPERATOR and ARITY[token.op] == 2:
            precedence: float = dialect.precedence[Op.XOR if token.text == "xnor" else token.op]
            groups_right = token.op in dialect.groups_right
            if token.text in dialect.tight_signs:
                precedence = _TIGHT[token.text]
        elif token.kind in (Kind.COMPARISON, Kind.ARITHMETIC):
            precedence = _COMPARISON if token.kind is Kind.COMPARISON else _ARITHMETIC
        else:
            raise _missing_operator(self._tokens[index - 1], token)
        self._reduce_above(precedence if groups_right else precedence - 0.01)
        self._waiting.append((precedence, index, 2))
        return True

    def _reduce_above(self, precedence: float) -> None:
        """Apply the waiting operators that bind more tightly than `precedence`."""
        while self._waiting and self._waiting[-1][0] > precedence:
            _, index, arity = self._waiting.pop()
            token, operands = self._tokens[index], tuple(self._parts[-arity:])
            first = index if arity == 1 else operands[0].first - operands[0].parentheses
            last = operands[-1].last + operands[-1].parentheses
            if token.kind is Kind.COMPARISON:
                part = self._compared(token, *operands)
            elif token.kind is Kind.ARITHMETIC or self._is_bitwise(token, operands):
                part = _expression(token._replace(kind=Kind.ARITHMETIC), operands)
            elif token.bounds:
                part = _expanded(token, operands[0], *token.bounds)
            else:
                self._note_ambiguous_grouping(token, operands)
                part = _applied(token, *operands)
            if part is not operands[0]:
                part.first, part.last = first, last
            self._parts[-arity:] = [part]

    def _is_bitwise(self, token: Token, operands: Sequence[_Tree]) -> bool:
        kinds = (Kind.NUMBER, Kind.ARITHMETIC)
        is_tight = token.text in self._dialect.tight_signs
        # Alone, the `|` of two integers is as true as their `||`.
        has_integer = token.text != "|" and Declared.INTEGER in map(self._declared, operands)
        return is_tight and (has_integer or any(part.token.kind in kinds for part in operands))

    def _declared(self, part: _Tree) -> Declared | None:
        """Look up the declared type of a name. In `queue[2].length`, the last word decides."""
        if part.token.kind is not Kind.NAME or not self._variables:
            return None
        return self._variables.get(part.token.text.rpartition(".")[2].partition("[")[0])

    def _compared(self, token: Token, left: _Tree, right: _Tree) -> _Tree:
        """Build a comparison. Between formulas, `=` and `!=` mean `<->` and `xor`."""
        if left.token.kind is Kind.COMPARISON and not left.parentheses:
            raise InputError("write a chain as two comparisons, joined by &", column=token.column)
        sign, sides = COMPARISONS[token.text], (left, right)
        for side, other in (sides, sides[::-1]):
            if side.token.kind is Kind.CONSTANT and self._declared(other) is Declared.INTEGER:
                side.token = side.token._replace(kind=Kind.NUMBER, text=SPELLING[side.token.op])
            could_split = self._dialect.splits_words and lexer.GLUED.fullmatch(side.token.text)
            if could_split and not side.operands:
                self._note_whole_name(side.token)
        kinds = [
            Kind.ARITHMETIC if side.token.text in self._dialect.tight_signs else side.token.kind
            for side in sides
        ]
        is_logic = not {Kind.OPERATOR, Kind.CONSTANT, Kind.COMPARISON}.isdisjoint(kinds)
        if sign in ("=", "!=") and is_logic and {Kind.NUMBER, Kind.ARITHMETIC}.isdisjoint(kinds):
            op = Op.EQUIV if sign == "=" else Op.XOR
            return _applied(Token(Kind.OPERATOR, token.text, token.column, op), left, right)
        part = _expression(token, sides)
        for variable, constant, way in ((left, right, sign), (right, left, _MIRRORED[sign])):
            value = self._constant(constant, may_be_word=constant is right and way in ("=", "!="))
            if variable.token.kind in (Kind.NAME, Kind.QUOTED) and value is not None:
                if isinstance(value, int) and self._declared(variable) is Declared.REAL:
                    value = Fraction(value)
                part.comparison = Comparison(_name(variable.token), way, value)
        return part

    def _constant(self, part: _Tree, may_be_word: bool) -> int | Fraction | str | None:
        token = part.token
        if token.kind is Kind.NUMBER:
            if token.text.isdigit() or token.text[:2].lower() == "0x":
                return int(token.text, 10 if token.text.isdigit() else 16)
            return Fraction(token.text)
        if token.text == "-" and [p.token.kind for p in part.operands] == [Kind.NUMBER]:
            number = self._constant(part.operands[0], False)
            return None if number is None or isinstance(number, str) else -number
        is_word = token.kind is Kind.NAME and token.text.isidentifier()
        if may_be_word and (token.kind is Kind.QUOTED or is_word):
            return None if is_word and token.text in self._variables else _name(token)
        return None

    def _note_ambiguous_grouping(self, token: Token, operands: Sequence[_Tree]) -> None:
        """Note each operand without parentheses that another tool would group differently."""
        for side, part in enumerate(operands):
            inner, outer = part.token.op, token.op
            if part.parentheses or not part.operands:
                continue
            if part.token.kind is Kind.COMPARISON and outer == Op.NOT and self._dialect.tight_signs:
                cause = "Spin negates only the left side of this comparison; add parentheses"
                raise InputError(cause, column=token.column)
            if len(operands) == 2 == len(part.operands) and (
                {inner, outer} <= TEMPORAL
                or (inner in _ARROWS and outer in _ARROWS and Op.IMPLIES in (inner, outer))
                or {inner, outer} == {Op.XOR, Op.OR}
                or (outer in (Op.AND, Op.OR) and inner in _ARROWS)
                or (token.text in ("=>", "<=>") and inner in (Op.AND, Op.OR))
            ):
                mine, other = token.text, part.token.text
                taken = f"a {mine} (b {other} c)" if side else f"(a {other} b) {mine} c"
                plain = taken.replace("(", "").replace(")", "")
                reading = f"'{plain}' is read as '{taken}'"
                self._ambiguities.setdefault(plain, (token.column, reading))

    def _flattened(self, root: _Tree) -> ParsedFormula:
        """Turn the parse tree into a formula, in which each expression is a proposition."""
        nodes: list[Node] = []
        atoms: dict[str, Comparison | None] = {}
        parts = [root]
        while parts:
            part = parts.pop()
            token, kind = part.token, part.token.kind
            if kind is Kind.OPERATOR or kind is Kind.CONSTANT:
                nodes.append(token.op)
                parts += reversed(part.operands)
            elif kind is Kind.NAME or kind is Kind.QUOTED:
                nodes.append(_name(token))
                self._note_ambiguous_name(token)
            elif token.text in ("0", "1"):
                nodes.append(OPERATORS[token.text])
            elif token.text[0].isdigit():
                cause = f"a name cannot start with a digit; write {quote(token.text)}"
                raise InputError(cause, column=token.column)
            elif token.text == "-" and len(part.operands) == 1:
                raise InputError("'-' negates a number; for logic, write !", column=token.column)
            else:
                nodes.append(name := _text(self._tokens[part.first : part.last + 1]))
                atoms[name] = part.comparison
        return ParsedFormula(Formula(tuple(nodes)), atoms, self._ambiguities)

    def _note_ambiguous_name(self, token: Token) -> None:
        if word := token.glued:
            column = token.column - len(word) + len(token.text)
            spaced = " ".join([*word.removesuffix(token.text), token.text])
            self._ambiguities.setdefault("split", (column, f"'{word}' is read as '{spaced}'"))
        elif _SUSPECT_NAME.fullmatch(token.text):
            self._note_whole_name(token)

    def _note_whole_name(self, token: Token) -> None:
        self._ambiguities.setdefault("name", (token.column, f"'{token.text}' is read as one name"))


def _applied(token: Token, *operands: _Tree) -> _Tree:
    size = 1 + operands[0].size + (operands[1].size if len(operands) == 2 else 0)
    if size > MAX_SIZE:
        raise InputError(f"{TOO_LARGE}, once its bounds are expanded")
    is_temporal = token.op in TEMPORAL or operands[0].is_temporal or operands[-1].is_temporal
    return _Tree(token, 0, 0, operands, size, is_temporal)


def _expression(token: Token, operands: tuple[_Tree, ...]) -> _Tree:
    if any(part.is_temporal for part in operands):
        cause = f"'{token.text}' cannot take a temporal formula; add parentheses"
        raise InputError(cause, column=token.column)
    return _Tree(token, 0, 0, operands)


def _expanded(token: Token, operand: _Tree, low: int, high: int | None) -> _Tree:
    """Expand a bounded operator, so that `F[1..3] a` becomes `X(a | X(a | X a))`."""
    if low + ((high or low) - low) * (operand.size + 2) > MAX_SIZE:
        raise InputError(f"{TOO_LARGE}, once its bounds are expanded", column=token.column)
    step = Token(Kind.OPERATOR, "X", token.column, Op.NEXT)
    joint = step._replace(op=Op.AND if token.op == Op.ALWAYS else Op.OR)
    part = _applied(token, operand) if high is None else operand
    for _ in range(low, high or low):
        part = _applied(joint, operand, _applied(step, part))
    for _ in range(low):
        part = _applied(step, part)
    return part


def _opens_operand(token: Token) -> bool:
    is_unary = token.kind is Kind.OPERATOR and ARITY[token.op] == 1
    return is_unary or token.kind is Kind.OPEN or token.kind in _LEAVES


def _name(token: Token) -> str:
    return unquote(token.text) if token.kind is Kind.QUOTED else token.text


def _text(tokens: Sequence[Token]) -> str:
    """Join an expression's tokens with uniform spacing, so that each expression has one name."""
    pieces: list[str] = []
    is_glued, wants_operand = True, True
    for token in tokens:
        pieces += [token.text] if is_glued or token.kind is Kind.CLOSE else [" ", token.text]
        is_glued = wants_operand and token.kind not in _LEAVES
        wants_operand = token.kind not in _LEAVES and token.kind is not Kind.CLOSE
    return "".join(pieces)


def _missing_operator(previous: Token, token: Token) -> InputError:
    if token.text in ("S", "T") or token.text.lower() in ("since", "triggered"):
        return unknown_operator(token.text, token.column)
    word = previous.text.partition("[")[0]
    if token.kind is not Kind.MARK and (lexer.PAST.fullmatch(word) or lexer.CTL.fullmatch(word)):
        return unknown_operator(word, previous.column)
    if (word := token.text.partition("[")[0]) in ("S", "T", "BU", "u"):
        return unknown_operator(word, token.column)
    if previous.text in ("x", "f", "g"):
        return unknown_operator(previous.text, previous.column)
    return InputError(f"expected a binary operator before '{token.text}'", column=token.column)
