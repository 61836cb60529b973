"""The writer of formulas for other tools, which keeps to the operators and names they accept."""

import re
from collections.abc import Collection, Iterable

from solvers.logic.comparisons import Atoms, numeral
from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula
from solvers.logic.operators import Op
from solvers.support.errors import InputError
from solvers.syntax import infix
from solvers.syntax.dialects import AALTA, BLACK, NUSMV, SPIN, Dialect
from solvers.syntax.lexer import CONSTANTS, LETTERS, WORDS
from solvers.syntax.rewriting import with_operators

_WORD = "[A-Za-z_][A-Za-z0-9_]*"
_PATH = rf"{_WORD}(?:\.{_WORD}|\[[0-9]+\])*"
_SHAPES = {SPIN.name: _PATH, NUSMV.name: _PATH, BLACK.name: _WORD, AALTA.name: _WORD}
_KEYWORDS = {
    SPIN.name: "active assert atomic bit bool break byte chan do else empty enabled eval fi full "
    "goto hidden if in init inline int len local ltl mtype nempty never nfull od of printf "
    "priority proctype provided run select short show skip trace typedef unless unsigned "
    "c_code c_decl c_expr c_state c_track D_proctype d_step for get_priority notrace np_ pc_value "
    "pid printm return set_priority timeout xr xs _ _last _nr_pr _pid _priority STDIN",
    NUSMV.name: "A E H O S T Y Z AF AG AX EF EG EX BU ABF ABG EBF EBG MIN MAX IN NAME VAR IVAR "
    "INIT TRANS INVAR ASSIGN DEFINE MODULE SPEC abs array bool boolean case count esac in init "
    "integer max min mod of process real self signed union unsigned word LTLSPEC CTLSPEC PSLSPEC "
    "INVARSPEC FAIRNESS JUSTICE COMPASSION COMPUTE CONSTANTS FROZENVAR MDEFINE ISA PRED MIRROR "
    "FUN URGENT CONSTRAINT PARSYNTH COMPWFF CTLWFF LTLWFF PSLWFF SIMPWFF PREDICATES clock extend "
    "floor resize sizeof swconst toint uwconst word1 running",
    BLACK.name: "H O S T Y Z wX THEN Int Real div distinct equal exists forall prev wprev wnext "
    "to_int to_real",
    AALTA.name: "N",
}


class DialectWriter:
    """A writer prints formulas in one dialect.

    A name that the tool cannot read is replaced by the same substitute in every formula, and
    `stand_ins` lists these replacements.
    """

    def __init__(
        self, dialect: Dialect, names: Iterable[str], atoms: Atoms, verbatim: Collection[str] = ()
    ) -> None:
        """The comparisons in `atoms` are written as such, and so are the names in `verbatim`."""
        self._dialect, self._atoms, self._verbatim = dialect, atoms, verbatim
        self._taken = {*names, *(c.variable for c in atoms.values() if c)}
        self._taken |= {str(c.value) for c in atoms.values() if c}
        self.stand_ins: dict[str, str] = {}

    def text(self, formula: Formula) -> str:
        """Print the formula, after rewriting the operators that the tool lacks."""
        operators = self._dialect.spelling.keys()
        if formula.has_past and Op.SINCE not in operators:
            raise InputError(f"{self._dialect.name} has no past operators")
        if any(isinstance(node, Op) and node not in operators for node in formula.nodes):
            if (rewritten := with_operators(formula, operators, MAX_SIZE)) is None:
                raise InputError(f"{TOO_LARGE} with the operators of {self._dialect.name}")
            formula = rewritten
        text = infix.format_formula(formula, self._dialect, self._atom)
        # `!!` is an operator of Promela.
        return re.sub("!(?=!)", "! ", text) if self._dialect is SPIN else text

    def _atom(self, name: str) -> str:
        if comparison := self._atoms.get(name):
            sign = "==" if comparison.sign == "=" and self._dialect is SPIN else comparison.sign
            value = comparison.value
            constant = self._name(value) if isinstance(value, str) else numeral(value)
            return f"({self._name(comparison.variable)} {sign} {constant})"
        if name in self._verbatim:
            return f"({name})" if name in self._atoms else name
        # In parentheses, a name such as `Xu` is not taken for an operator and its operand.
        return f"({self._name(name)})" if self._dialect in (BLACK, AALTA) else self._name(name)

    def _name(self, name: str) -> str:
        dialect = self._dialect
        if dialect.name not in _SHAPES:
            return infix.format_name(name)
        if re.fullmatch(_SHAPES[dialect.name], name) and not is_keyword(name, dialect):
            return name
        if dialect is BLACK:
            return "{" + re.sub(r"[\\}]", r"\\\g<0>", name) + "}"
        if name not in self.stand_ins:
            stand_in = re.sub("[^A-Za-z0-9_]+", "_", name).strip("_")
            stand_in = stand_in if stand_in[:1].isalpha() else f"p{stand_in}"
            while stand_in in self._taken or is_keyword(stand_in, dialect):
                stand_in += "_"
            self._taken.add(self.stand_ins.setdefault(name, stand_in))
        return self.stand_ins[name]


def is_keyword(name: str, dialect: Dialect) -> bool:
    """Tell whether the name begins with a word that is reserved in the dialect."""
    word = re.split(r"[.\[]", name)[0]
    is_shared = word in LETTERS or word.lower() in WORDS or word.lower() in CONSTANTS
    return is_shared or word in _KEYWORDS[dialect.name].split()
