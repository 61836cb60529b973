"""The tasks. Each says how to draw a problem, label it, and check an answer.

Problems and answers are lines of Polish text, just as a dataset file holds them, so the generator,
the trainer and the decoder need to know no task by name.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Protocol

from data_gen.options import SettingError
from data_gen.random_formulas import FormulaDrawer, parse_weights
from data_gen.settings import DataSettings, Labels
from data_gen.symbols import SYMBOLS
from solvers import builtin, polish
from solvers.answers import Answer
from solvers.budget import Budget, Undecided
from solvers.errors import InputError
from solvers.formula import SPELLING, TEMPORAL, Formula, Logic, Op
from solvers.reasoner import QUICK_STEPS, Checker, Reasoner, require_tool
from solvers.shortest import shortest_answer

# DeepLTL's marks for a problem without an answer.
UNSATISFIABLE = "{0}"
TIMED_OUT = "-"

LABEL_STEPS = 1_000_000
_DEEPLTL_MAX_SIZE = 35

Draw = Callable[[Random, int], list[str]]


class Task(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def tokens(self) -> tuple[str, ...]:
        """Every token of problems and answers that is not a name."""

    @property
    def is_tree(self) -> bool:
        """Whether a problem is a tree in prefix order, as opposed to a plain sequence."""

    @property
    def beam(self) -> int:
        """The beam width that the paper decodes with."""

    def drawer(self, settings: DataSettings) -> Draw:
        """A function that gives a problem's tokens, from a generator and the least size wanted."""

    def label(self, problem: str, settings: DataSettings, ground_truth: Reasoner) -> str:
        """The answer, `UNSATISFIABLE` or `TIMED_OUT`."""

    def normalize_problem(self, text: str) -> str:
        """The line as we would write it. Raises `InputError` if it is malformed."""

    def normalize_answer(self, text: str) -> str:
        """As `normalize_problem`."""

    def is_correct(self, problem: str, answer: str) -> bool:
        """Whether `answer`, which may be any text, is shown to be correct."""


@dataclass(frozen=True)
class LogicTask:
    """Given a satisfiable formula, give a trace or a partial assignment that satisfies it."""

    logic: Logic
    default_operators: str
    headroom: float  # how far a drawn tree may exceed the largest size wanted, as a share of it
    is_tree = True
    beam = 3

    @property
    def name(self) -> str:
        return self.logic.value

    @property
    def operators(self) -> list[Op]:
        return [op for op in Op if self.logic == Logic.LTL or op not in TEMPORAL]

    @property
    def tokens(self) -> tuple[str, ...]:
        punctuation = (";", "{", "}") if self.logic == Logic.LTL else ()
        return (*(SPELLING[op] for op in self.operators), *punctuation)

    def drawer(self, settings: DataSettings) -> Draw:
        if settings.labels == Labels.SPOT:
            require_tool(self.logic)
        weights = parse_weights(settings.operators or self.default_operators, self.operators)
        draw = FormulaDrawer(SYMBOLS[: settings.name_counts[-1]], weights)
        # Hardly any propositional tree, or LTL tree past DeepLTL's sizes, escapes the identities
        # unshrunk. So those start out larger than the largest size wanted.
        wanted = settings.sizes[-1]
        largest = wanted + max(round(self.headroom * wanted), wanted - _DEEPLTL_MAX_SIZE)
        return lambda rng, least: polish.formula_tokens(draw(rng, rng.randint(least, largest)))

    def label(self, problem: str, settings: DataSettings, ground_truth: Reasoner) -> str:
        try:
            answer = self._solve(polish.parse_formula(problem), settings, ground_truth)
        except Undecided:
            return TIMED_OUT
        return UNSATISFIABLE if answer is None else polish.format_answer(answer)

    def normalize_problem(self, text: str) -> str:
        formula = polish.parse_formula(text)
        require_logic(formula, self.logic)
        return polish.format_formula(formula)

    def normalize_answer(self, text: str) -> str:
        return polish.format_answer(polish.parse_answer(text, self.logic))

    def is_correct(self, problem: str, answer: str) -> bool:
        with suppress(InputError, Undecided):
            formula, parsed = polish.parse_formula(problem), polish.parse_answer(answer, self.logic)
            return builtin.check(formula, parsed, Budget(QUICK_STEPS)).correct
        return False

    def _solve(
        self, formula: Formula, settings: DataSettings, ground_truth: Reasoner
    ) -> Answer | None:
        if settings.labels == Labels.SPOT:
            return ground_truth.solve(formula, self.logic).answer
        with suppress(Undecided):
            return shortest_answer(formula, self.logic, Budget(LABEL_STEPS))
        # A process of its own, because Spot's witness depends on what it has solved before.
        with Reasoner(Checker.AUTO, settings.timeout) as fresh:
            return fresh.solve(formula, self.logic).answer


class CopyTask:
    """Repeat a string of symbols."""

    name = "copy"
    tokens = ()
    is_tree = False
    beam = 1

    def drawer(self, settings: DataSettings) -> Draw:
        if settings.operators is not None:
            raise SettingError("operators", "does not apply to the copy task")
        symbols = [polish.token_of(name) for name in SYMBOLS[: settings.name_counts[-1]]]
        return lambda rng, least: rng.choices(symbols, k=rng.randint(least, settings.sizes[-1]))

    def label(self, problem: str, settings: DataSettings, ground_truth: Reasoner) -> str:
        return problem

    def normalize_problem(self, text: str) -> str:
        tokens = polish.spell_out_xor(polish.tokenize(text))
        if not tokens or not all(map(polish.is_name, tokens)):
            raise InputError("expected a string of symbols, as in 'abca'")
        return polish.join(tokens)

    normalize_answer = normalize_problem

    def is_correct(self, problem: str, answer: str) -> bool:
        return answer == problem


TASKS: dict[str, Task] = {
    "ltl": LogicTask(Logic.LTL, "! X U & 0 1", headroom=0),
    "prop": LogicTask(Logic.PROP, "! & | <->:0.5 xor:0.5 0 1", headroom=0.6),
    "copy": CopyTask(),
}


def find_task(name: object, source: object = None, line: int | None = None) -> Task:
    task = TASKS.get(str(name).lower())
    if task is None:
        raise InputError(f"unknown task {name!r}; choose from {', '.join(TASKS)}", source, line)
    return task


def require_logic(formula: Formula, logic: Logic) -> None:
    if logic == Logic.PROP and formula.is_temporal:
        raise InputError("a propositional formula cannot hold a temporal operator")
