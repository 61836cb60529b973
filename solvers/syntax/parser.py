"""The operator-precedence parser of every infix dialect.

It follows Dijkstra's shunting-yard algorithm. Its stacks are explicit, so deep nesting cannot
exhaust Python's call stack.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from solvers.logic.comparisons import Comparison, Domain
from solvers.logic.formula import Formula
from solvers.logic.operators import ARITY, PAST_OPERATORS, Op
from solvers.support.errors import InputError
from solvers.syntax import functions, grouping, lexer, operations, references, terms, trees
from solvers.syntax.dialects import NUSMV, SPIN, UNARY, Dialect
from solvers.syntax.lexer import Ambiguities, Ambiguity, Kind, Lexer, Token, quote, unknown_operator
from solvers.syntax.references import Scope
from solvers.syntax.trees import Term, Tree, Value

_TIGHT = {"|": UNARY - 0.3, "^": UNARY - 0.2, "&": UNARY - 0.1}
_COMPARISON = UNARY + 1
_TERM_LEVELS = ("in ∈", "union", "..", "<< >>", "+ -", "* / % mod div", "::")  # loosest first
_TERM_SIGNS = {s: _COMPARISON + n for n, row in enumerate(_TERM_LEVELS, 1) for s in row.split()}
_TERM_WORDS = frozenset(filter(str.isalpha, _TERM_SIGNS))
_MINUS = _COMPARISON + len(_TERM_LEVELS) + 1
_CONDITIONAL = NUSMV.precedence[Op.EQUIV] + 0.5
_LEAVES = frozenset({Kind.NAME, Kind.QUOTED, Kind.NUMBER, Kind.REFERENCE, Kind.TERM, Kind.CONSTANT})
_CLOSERS = {"{": "}", "case": "esac", "?": ":"}  # Any other opening ends with `)`.


@dataclass(frozen=True)
class ParsedFormula:
    """A formula that has been read, with its expressions and its ambiguous places."""

    formula: Formula
    atoms: dict[str, Comparison | None] = field(default_factory=dict)
    domains: dict[str, Domain] = field(default_factory=dict)
    ambiguities: Ambiguities = field(default_factory=dict)


class Parser:
    """A parser reads one text. Its `scope` says what the names of a model stand for."""

    def __init__(self, text: str, dialect: Dialect, scope: Scope | None = None) -> None:
        lexed = Lexer(text, dialect)
        self._tokens, self._ambiguities = lexed.tokens, lexed.ambiguities
        if self._tokens and self._tokens[-1].text == ";":
            self._tokens.pop()
        self._text, self._dialect, self._scope = text, dialect, scope
        self._has_spin_signs = "[]" in text or "<>" in text
        self._values: list[Value] = []
        self._roots: list[Token | None] = []  # the operator of each value without parentheses
        # An operator waits with its precedence, token and arity. An opening bracket has
        # precedence 0, and in place of an arity the number of values before it.
        self._waiting: list[tuple[float, Token, int]] = []
        self._predicates = grouping.predicates(self._tokens) if dialect.is_spin_f else set()

    def formula(self) -> ParsedFormula:
        """Read the text as a formula, in which each expression is a proposition."""
        formula, atoms, domains = trees.flattened(root := terms.as_formula(self.value()))
        if self._dialect.keeps_bounds:  # A log may break a declaration, and must be held to each.
            domains = trees.declared_in(root)
        return ParsedFormula(formula, atoms, domains, self._ambiguities)

    def value(self) -> Value:
        """Read the text as a formula or a term."""
        tokens, wants_operand = self._tokens, True
        for index in range(len(tokens)):
            wants_operand = self._operand(index) if wants_operand else self._operator(index)
        if wants_operand:
            after = f" after '{tokens[-1].text}'" if tokens else ""
            raise InputError(f"expected an operand{after}", column=len(self._text.rstrip()) + 1)
        self._reduce_above(0)
        if self._waiting:
            opening = self._waiting[-1][1]
            raise InputError(f"this '{opening.text}' is never closed", column=opening.column)
        return self._values[0]

    def _word_operator(self, token: Token) -> Op | None:
        """Return the operator that a name stands for where only an operator can stand, if any."""
        if token.kind is not Kind.NAME and token.kind is not Kind.REFERENCE:
            return None
        word, bracket, rest = token.text.partition("[")
        op = lexer.operator_of(word) or self._dialect.words.get(word)
        if not bracket or op is None:
            return op
        return op if lexer.is_bound(op, bracket + rest) else None

    def _as_operator(self, token: Token, op: Op) -> Token:
        """Make an operator of a name, whose index is then its bound, as in `O[0,5]`."""
        word, bracket, rest = token.text.partition("[")
        bounds = lexer.bounds_of(op, bracket + rest, token.column)
        return Token(Kind.OPERATOR, word, token.column, op, bounds, "!" in rest)

    def _operand(self, index: int) -> bool:
        """Take a token where an operand is due, and tell whether one still is."""
        token = self._tokens[index]
        if token.kind is Kind.NAME or token.kind is Kind.REFERENCE:
            op = self._word_operator(token)
            if op and ARITY[op] == 1 and self._starts_operand(index + 1, op in PAST_OPERATORS):
                token = self._as_operator(token, op)
            elif self._dialect.is_finite and self._is_last_step(index):
                self._values.append(trees.LAST)
                self._roots.append(None)
                return False
            elif token.text == "xor":
                token = token._replace(kind=Kind.OPERATOR, op=Op.XOR)
        elif token.text in ("F", "G", "X") and self._is_name(index):
            token = self._tokens[index] = Token(Kind.NAME, token.text, token.column)
            remedy = "if it is an operator, it lacks its operand"
            self._note(token, f"'{token.text}' is read as a name", remedy, outlasts_naming=True)
        if token.kind in _LEAVES:
            self._values.append(self._leaf(token))
            self._roots.append(None)
            return False
        if token.kind is Kind.OPEN:
            self._waiting.append((0, token, len(self._values)))
        elif token.kind is Kind.OPERATOR and ARITY[token.op] == 1:
            self._waiting.append((UNARY, token, 1))
        elif token.text == "-":
            self._waiting.append((_MINUS, token, 1))
        elif token.text == "esac" and self._tokens[index - 1].text == ";":
            return self._close(token)
        else:
            hint = f"; as a name it needs quotes, {quote(token.text)}" * token.text.isalpha()
            raise InputError(
                f"expected an operand before '{token.text}'{hint}", column=token.column
            )
        return True

    def _is_last_step(self, index: int) -> bool:
        """Tell whether a token is the constant `last`, and not a variable or a value."""
        if self._tokens[index].text.lower() != "last":
            return False
        beside = self._tokens[max(0, index - 1) : index + 2]
        is_in_set = bool(self._waiting) and self._waiting[-1][1].text == "{"
        is_term = any(x.kind is Kind.COMPARISON or x.text in _TERM_SIGNS for x in beside)
        return not (is_in_set or is_term)

    def _starts_operand(self, index: int, may_be_number: bool) -> bool:
        """Tell whether an operand starts here, which makes the word before it an operator."""
        for token in self._tokens[index : index + 1]:
            op = self._word_operator(token)
            if may_be_number and token.text == "<>" and not self._dialect.has_c_terms:
                return False  # `Y <> 3`
            is_binary = ARITY[op] == 2 if op else may_be_number and token.text in _TERM_WORDS
            if is_binary:  # `next and b`, but `always release` and `always R U b`
                after = self._tokens[index + 1 : index + 3]
                if after and (then := self._word_operator(after[0])) and ARITY[then] == 2:
                    return any(map(_opens_operand, after[1:]))
                is_signed = may_be_number and op is not None and after[:1] and after[0].text == "-"
                return not (is_signed or any(map(_opens_operand, after[:1])))
            return _opens_operand(token)
        return False

    def _is_name(self, index: int) -> bool:
        """Tell whether `F`, `G` or `X` is a name. At the end, it more likely lost its operand."""
        token, after = self._tokens[index], self._tokens[index + 1 : index + 2]
        if not after:
            return any(other[:2] == (Kind.NAME, token.text) for other in self._tokens)
        return not token.bounds and not _opens_operand(after[0]) and after[0].text != "-"

    def _leaf(self, token: Token) -> Value:
        text, scope = token.text, self._scope
        if token.kind is Kind.NAME and scope is None:
            return Tree(text, text)
        if token.kind is Kind.CONSTANT:
            return Tree(token.op, text, is_boolean=True)
        if token.kind is Kind.QUOTED:
            return (scope and scope.lookup([text])) or Tree(lexer.unquote(text), text)
        if not text[0].isdigit() and token.kind is Kind.TERM:
            return references.opaque(text, scope)
        if token.kind in (Kind.NAME, Kind.REFERENCE):
            try:
                return references.resolved(text, scope, self._evaluate)
            except InputError as error:
                raise InputError(error.cause, column=token.column) from None
        number = functions.number(text) if token.kind is Kind.NUMBER else Term((text,))
        if text in ("0", "1") or (self._dialect.has_c_terms and number.constant is not None):
            return number
        cause = f"a name cannot start with a digit; write {quote(text)}"
        return replace(number, truth=InputError(cause, column=token.column))

    def _evaluate(self, text: str) -> Value:
        return Parser(text, self._dialect, self._scope).value()

    def _operator(self, index: int) -> bool:
        """Take a token that follows an operand, and tell whether another operand is now due."""
        token, dialect = self._tokens[index], self._dialect
        if token.kind is Kind.CLOSE:
            return self._close(token)
        if token.kind is Kind.MARK:
            return self._mark(token)
        if token.kind is Kind.PRIME:
            remedy = "quotes make it part of a name"
            self._note(token, "a prime is read as the next step", remedy, outlasts_naming=True)
            self._values[-1] = terms.next_value(self._values[-1])
            return False
        token = self._as_binary(token)
        if token.kind is Kind.COMPARISON:
            precedence: float = _COMPARISON
        elif token.kind is Kind.ARITHMETIC:
            precedence = _TERM_SIGNS[token.text]
        elif token.kind is not Kind.OPERATOR or ARITY[token.op] != 2:
            raise _missing_operator(self._tokens[index - 1], token)
        elif token.text in dialect.tight_signs:
            precedence = _TIGHT[token.text]
        else:
            levels = SPIN.precedence if index in self._predicates else dialect.precedence
            precedence = levels[Op.XOR if token.text == "xnor" else token.op]
        if dialect.closes_one_level and precedence < UNARY:
            self._reduce_one_level(token, precedence)
        else:
            groups_right = token.kind is Kind.OPERATOR and token.op in dialect.groups_right
            self._reduce_above(precedence if groups_right else precedence - 0.01)
        self._waiting.append((precedence, token, 2))
        return True

    def _as_binary(self, token: Token) -> Token:
        """Give a token the meaning that it has between two operands."""
        if token.kind is Kind.NAME and token.text in _TERM_SIGNS:
            return token._replace(kind=Kind.ARITHMETIC)
        if token.text == "<>" and not token.bounds and not self._dialect.has_c_terms:
            remedy = "if it means eventually, an operator is missing before it"
            self._note(token, "'x <> y' is read as 'x != y'", remedy, outlasts_naming=True)
            return Token(Kind.COMPARISON, "!=", token.column)
        if op := self._word_operator(token):
            if token.text.lower() in ("equal", "equals"):
                self._note(token, f"'{token.text}' is read as '<->'", "to compare values, write =")
            return self._as_operator(token, op)
        return token

    def _mark(self, token: Token) -> bool:
        """Take a sign that separates the parts of a conditional, a set or a call."""
        if token.text == "?":
            if self._dialect.name != NUSMV.name:
                cause = "conditional expressions (c ? a : b) are supported only in NuSMV's syntax"
                raise InputError(cause, column=token.column)
            self._reduce_above(_CONDITIONAL)
            self._waiting.append((0, token, len(self._values)))
            return True
        if token.text == ":" and self._dialect.has_c_terms:  # Promela's `(c -> a : b)`
            self._reduce_above(SPIN.precedence[Op.IMPLIES])
            if self._waiting and self._waiting[-1][1].text == "->":
                self._waiting[-1] = (0.5, token, 3)
                return True
        self._reduce_above(0)
        _, opening, before = self._waiting[-1] if self._waiting else (0, token, 0)
        if opening.text == "?" and token.text == ":":
            self._waiting[-1] = (_CONDITIONAL, token, 3)
            return True
        if opening.text == "case":
            expected = ":" if (len(self._values) - before) % 2 else ";"
        else:
            expected = "," if opening.kind is Kind.OPEN and opening.text != "(" else ""
        if token.text != expected:
            raise InputError(f"unexpected '{token.text}'", column=token.column)
        return True

    def _close(self, token: Token) -> bool:
        self._reduce_above(0)
        if not self._waiting or _CLOSERS.get(self._waiting[-1][1].text, ")") != token.text:
            raise InputError(f"this '{token.text}' closes nothing", column=token.column)
        _, opening, before = self._waiting.pop()
        inside = self._values[before:]
        if opening.text == "(":
            value = terms.grouped(inside[0])
        else:
            try:
                value = functions.bracketed(opening.text, inside, self._dialect)
            except InputError as error:
                raise _placed(error, opening) from None
        self._values[before:], self._roots[before:] = [value], [None]
        return False

    def _reduce_one_level(self, token: Token, precedence: float) -> None:
        """Follow BLACK's parser, in which an operator ends the operand of at most one other."""
        self._reduce_above(UNARY - 0.01)
        if self._waiting and self._waiting[-1][0] >= precedence:
            inner = self._waiting[-1][1].text
            self._reduce()
            level, outer, _ = self._waiting[-1] if self._waiting else (0, token, 0)
            is_associative = outer.op == token.op and token.op in (Op.AND, Op.OR)
            if level >= precedence and not is_associative:
                plain = f"a {outer.text} b {inner} c {token.text} d"
                taken = f"a {outer.text} ((b {inner} c) {token.text} d)"
                remedy = "BLACK's parser does so, against its manual; add parentheses"
                self._note(token, f"'{plain}' is read as '{taken}'", remedy, outlasts_naming=True)

    def _reduce_above(self, precedence: float) -> None:
        """Apply the waiting operators that bind more tightly than `precedence`."""
        while self._waiting and self._waiting[-1][0] > precedence:
            self._reduce()

    def _reduce(self) -> None:
        _, token, arity = self._waiting.pop()
        operands, roots = self._values[-arity:], self._roots[-arity:]
        root: Token | None = token
        try:
            if token.kind is Kind.OPERATOR:
                value = operations.logical(token, operands, self._dialect)
                if arity == 2 and (roots[0] or roots[1]):
                    self._note_grouping(token, roots)
            elif token.kind is not Kind.COMPARISON:
                value = operations.calculated(token, operands, self._dialect)
            elif roots[0] and roots[0].kind is Kind.COMPARISON:
                raise InputError("write a chain as two comparisons, joined by &")
            else:
                left, right = operands
                root = None if terms.is_logical(token.text, left, right) else token
                before = self._waiting[-1][1] if self._waiting else token
                value = operations.compared(token, left, right, self._dialect, before)
        except InputError as error:
            raise _placed(error, token) from None
        self._values[-arity:], self._roots[-arity:] = [value], [root if arity == 2 else None]

    def _note_grouping(self, token: Token, roots: Sequence[Token | None]) -> None:
        for is_right, root in zip((False, True), roots, strict=True):
            doubt = root and grouping.doubt(
                token, root, is_right, self._dialect, self._has_spin_signs
            )
            if doubt:
                self._ambiguities.setdefault(doubt, token.column)

    def _note(self, token: Token, reading: str, remedy: str, outlasts_naming: bool = False) -> None:
        self._ambiguities.setdefault(Ambiguity(reading, remedy, outlasts_naming), token.column)


def _opens_operand(token: Token) -> bool:
    is_unary = token.kind is Kind.OPERATOR and ARITY[token.op] == 1
    return is_unary or token.kind is Kind.OPEN or token.kind in _LEAVES


def _placed(error: InputError, token: Token) -> InputError:
    """Give an error the token's column, unless it has one or is about a limit."""
    is_placed = error.column is not None or "limit" in error.cause
    return error if is_placed else InputError(error.cause, column=token.column)


def _missing_operator(previous: Token, token: Token) -> InputError:
    word = previous.text.partition("[")[0].rstrip()
    if lexer.CTL.fullmatch(word) or (lexer.PAST.fullmatch(word) and not lexer.operator_of(word)):
        return unknown_operator(word, previous.column)
    if (word := token.text.partition("[")[0].rstrip()) in ("BU", "u", "s"):
        return unknown_operator(word, token.column)
    for each in (previous, token):
        word, bracket, rest = each.text.partition("[")
        if bracket and lexer.operator_of(word):
            cause = f"'{word}' cannot take [{rest}; a bound counts steps, as in F[0..3]"
            return InputError(cause, column=each.column)
    if previous.text in ("x", "f", "g"):
        return unknown_operator(previous.text, previous.column)
    if previous.kind is Kind.NAME and previous.text in (*lexer.LETTERS, "S", "T"):
        return InputError(f"expected an operand before '{previous.text}'", column=previous.column)
    return InputError(f"expected a binary operator before '{token.text}'", column=token.column)
