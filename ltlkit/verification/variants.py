"""Matching the renamed variants in a predictions file with the formulas that they rename."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from ltlkit.records.parse import Entry, Pair, pair_in, parse_record, record_of
from ltlkit.records.spellings import Rules
from ltlkit.verification.scoreboard import Scoreboard
from solvers.logic.formula import Formula
from solvers.support.errors import InputError


def add_variants(
    board: Scoreboard, variants: Iterable[Entry], originals: Iterable[Entry], rules: Rules
) -> Iterator[tuple[int, InputError]]:
    """Add each variant to the board, and yield the line and error of each that does not fit.

    Undoing a variant's renaming must give a formula that has its id, of which joined files have
    several. If no original has that id, the variants must agree among themselves.
    """
    by_id: dict[str, list[Pair]] = defaultdict(list)
    for _, entry in originals:
        pair = pair_in(entry, rules)
        by_id[json.dumps(pair.written.get("id"))].append(pair)

    @cache
    def stated(key: str) -> set[Formula | str]:
        return {record_of(pair, rules).formula for pair in by_id[key]}

    implied: dict[str, dict[Formula, list[int]]] = defaultdict(lambda: defaultdict(list))
    for line, entry in variants:
        try:
            variant = parse_record(entry, rules)
        except InputError as error:
            yield line, error
            continue
        if not isinstance(variant.formula, Formula):  # `solve` could not read it either.
            continue
        key, given = json.dumps(variant.id), variant.renaming or {}
        formula = variant.formula.renamed({new: old for old, new in given.items()})
        if formula.renamed(given) != variant.formula or (by_id[key] and formula not in stated(key)):
            yield (
                line,
                InputError(f'"renaming" does not turn the formula with id {key} into this one'),
            )
            continue
        if not by_id[key]:
            implied[key][formula].append(line)
        renaming = {name: given.get(name, name) for name in formula.names}
        board.add_variant((len(renaming), formula.size), (key, formula), renaming, variant.reply)
    for key, groups in implied.items():
        cause = f'undoing "renaming" gives another formula than for other variants of id {key}'
        lone = [lines[0] for lines in groups.values() if len(groups) > 1 and len(lines) == 1]
        yield from ((line, InputError(cause)) for line in lone)
