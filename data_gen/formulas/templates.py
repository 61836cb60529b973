"""This module reads the user's own patterns for `--templates`, and draws conjunctions of them.

Every name in a file of templates is a placeholder. But if some are marked, as in `$p`, then only
those are, and each other name stands for one proposition in the whole dataset.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from data_gen.formulas.patterns import NEGATED_SHARE, draw_conjunctions, filled
from data_gen.settings import MAX_DRAWN_SIZE, DataSettings
from data_gen.symbols import SYMBOL_INDEX, place
from data_gen.task import Task
from solvers.compiled.rows import NAME, Array, Rows
from solvers.logic.formula import Formula, Logic
from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import describe, read_lines
from solvers.syntax import infix

_MARKED = re.compile(r"\$?\{(\w+)\}|<(\w+)>|[$?](\w+)")
_PREFIX = "placeholder__"  # the start of a marked name, in a form that every syntax takes


class _Template(NamedTuple):
    tokens: list[int]  # with its names numbered, the fixed ones of the whole file first
    placeholders: int


@dataclass(frozen=True)
class Templates:
    """The templates of a file, ready to be filled in."""

    templates: list[_Template]
    fixed: list[int]  # the symbols of the names that are not placeholders
    text: str  # a file that reads as the same templates
    notes: Sequence[str]

    @classmethod
    def of(cls, task: Task, settings: DataSettings) -> "Templates | None":
        """Read the file that the settings name, if any, and check that every template fits them."""
        if not (settings.templates and task.logic):
            return None
        source, symbols = describe(settings.templates), settings.symbol_counts[-1]
        formulas, notes = _read(settings.templates, task.logic)
        names = dict.fromkeys(name for _, formula in formulas for name in formula.names)
        unmarked = [name for name in names if not name.startswith(_PREFIX)]
        fixed = place(unmarked if len(unmarked) < len(names) else [], symbols)
        templates, lines = [], []
        for line, formula in formulas:
            own = [name for name in formula.names if name not in fixed]
            if (needed := len(fixed) + len(own)) > symbols:
                cause = f"the template needs {needed} propositions; raise --aps from {symbols}"
                raise InputError(cause, source, line)
            if formula.size > settings.sizes[-1]:
                cure = f"raise --size, which may reach {MAX_DRAWN_SIZE}"
                cause = f"the template has {formula.size} tokens, so it is never drawn; {cure}"
                raise InputError(cause, source, line)
            numbers = {name: NAME + index for index, name in enumerate([*fixed, *own])}
            tokens = [numbers[n] if isinstance(n, str) else n.value for n in formula.nodes]
            templates.append(_Template(tokens, len(own)))
            plain = fixed | {name: f"{_PREFIX}{index}" for index, name in enumerate(own, 1)}
            lines.append(infix.format_formula(formula.renamed(plain)).replace(_PREFIX, "$") + "\n")
        if fixed:
            pairs = ", ".join(f"{infix.format_name(name)} is {to}" for name, to in fixed.items())
            notes.append(f"names that are not marked as placeholders stay fixed: {pairs}")
        return cls(
            templates, [NAME + SYMBOL_INDEX[s] for s in fixed.values()], "".join(lines), notes
        )

    def draw(self, counts: range, wanted: Array, rng: Random) -> Rows:
        """Draw `wanted[size]` conjunctions of each size, as `RowTask.draw` describes."""
        free = [symbol for symbol in range(NAME, NAME + counts[-1]) if symbol not in self.fixed]
        return draw_conjunctions(partial(self._instance, free, rng), counts, wanted, rng)

    def _instance(self, free: list[int], rng: Random) -> list[int]:
        tokens, count = rng.choice(self.templates)
        is_negated = [False] * len(self.fixed) + [
            rng.random() < NEGATED_SHARE for _ in range(count)
        ]
        return filled(tokens, self.fixed + rng.sample(free, count), is_negated)


def _read(path: Path, logic: Logic) -> tuple[list[tuple[int, Formula]], list[str]]:
    """Return each template with its line, and the notes on how they were read."""
    lines, source = read_lines(path), describe(path)
    try:
        return _parse(lines, source, logic)
    except InputError:
        # No syntax takes a marked name, but the marks mean other things in LaTeX.
        marked = [_MARKED.sub(lambda m: f" {_PREFIX}{m[m.lastindex or 0]} ", x) for x in lines]
        if marked == lines or any(re.search(r"\\[a-zA-Z]{3}", line) for line in lines):
            raise
    try:
        return _parse(marked, source, logic)
    except InputError as error:  # Its column would be one of the rewritten line.
        raise InputError(error.cause.replace(_PREFIX, "$"), error.source, error.line) from None


def _parse(
    lines: list[str], source: str, logic: Logic
) -> tuple[list[tuple[int, Formula]], list[str]]:
    file, formulas = read_formulas(lines, source, logic=logic), []
    for problem in file.problems:
        try:
            formulas.append((problem.line, problem.with_meaning(logic)))
        except InputError as error:
            raise problem.placed(error, source) from None
    return formulas, [note.replace(_PREFIX, "$") for note in file.notes]
