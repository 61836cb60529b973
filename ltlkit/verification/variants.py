"""Matching the renamed variants in a predictions file with the formulas that they rename."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from ltlkit.records.parse import Entry, Pair, pair_of, parse_fields, record_of
from ltlkit.records.record import Record
from ltlkit.records.spellings import Rules
from solvers.logic.formula import Formula
from solvers.support.errors import InputError

Original = tuple[str, Formula]  # an id as JSON, and its formula, since joined files repeat ids


class Originals:
    """Finds the original of each variant, wherever it stands among the lines of the file."""

    def __init__(self, lines: Sequence[Entry], rules: Rules) -> None:
        self._lines, self._rules = lines, rules
        self._formulas: dict[str, set[Formula | str]] = {}
        # For an id that has only variants: the lines that lead back to each formula.
        self._implied: dict[str, dict[Formula, list[int]]] = defaultdict(lambda: defaultdict(list))

    def of(self, line: int, variant: Record) -> Original:
        """Undo a variant's renaming, and raise `InputError` unless that gives its id's formula."""
        assert isinstance(variant.formula, Formula) and variant.renaming is not None
        key = json.dumps(variant.id)
        formula = variant.formula.renamed({new: old for old, new in variant.renaming.items()})
        stated = self._formulas_of(key)
        is_undone = formula.renamed(variant.renaming) == variant.formula
        if not is_undone or (stated and formula not in stated):
            raise InputError(f'"renaming" does not turn the formula with id {key} into this one')
        if not stated:
            self._implied[key][formula].append(line)
        return key, formula

    def strays(self) -> Iterator[tuple[int, InputError]]:
        """Yield each variant that has no original and matches no other variant with its id."""
        for key, groups in self._implied.items():
            cause = f'undoing "renaming" gives another formula than for other variants of id {key}'
            for lines in groups.values():
                if len(groups) > 1 and len(lines) == 1:
                    yield lines[0], InputError(cause)

    def _formulas_of(self, key: str) -> set[Formula | str]:
        if key not in self._formulas:
            self._formulas[key] = set()
            for pair in self._by_id.get(key, []):
                with suppress(InputError):
                    self._formulas[key].add(record_of(pair, self._rules).formula)
        return self._formulas[key]

    @cached_property
    def _by_id(self) -> dict[str, list[Pair]]:
        """Index the records that are not variants. A file without variants never pays for this."""
        pairs = defaultdict(list)
        for _, line in self._lines:
            with suppress(InputError):  # which is reported when its own line is scored
                pair = pair_of(parse_fields(line), self._rules) if isinstance(line, str) else line
                if (written := pair.written or {}).get("renaming") in (None, ""):
                    pairs[json.dumps(written.get("id"))].append(pair)
        return pairs
