"""This module draws behaviours of the wanted lengths, adds patterns to them, and labels them."""

from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import NamedTuple

import numpy as np

from data_gen.compiled.text import decode
from data_gen.formulas.long_traces import behaviours
from data_gen.formulas.long_traces.behaviours import Behaviour
from data_gen.formulas.patterns import draw_pattern
from data_gen.formulas.planted import Planted, Tokens, build_each
from data_gen.formulas.terms import DoesNotFit, Term, conjunction
from data_gen.settings import MAX_TRACE_LENGTH, DataSettings
from solvers.compiled.results import REFUTED, Labelled
from solvers.compiled.rows import NAME, Array, Rows
from solvers.compiled.shortest import STEPS
from solvers.compiled.thinning import thinned_traces
from solvers.support.errors import LtlkitError

_MOST_BITS = 10  # the propositions of a behaviour; any others come from patterns
_UNDELAYED_SHARE = 0.6
_PATTERN_COUNTS = (0, 1, 1, 2, 2)
_PATTERN_ATTEMPTS = 8
_ATTEMPTS_PER_KIND = 6


class Kind(NamedTuple):
    """A kind of behaviour has a construction, and the shapes of trace that suit it."""

    build: Callable[[int, int, int, Random], Behaviour]
    loops: range
    lengths: range | None = None  # None if its trace is all loop


def _span(low: int, high: int = MAX_TRACE_LENGTH) -> range:
    return range(low, high + 1)


KINDS = (
    Kind(behaviours.counter, _span(1), _span(3)),
    Kind(behaviours.machine, _span(1, 12), _span(3, 12)),
    # With more conditions, checking the length by a SAT solver is a pigeonhole problem.
    Kind(behaviours.fairness, _span(1, 6)),
    Kind(behaviours.ordered_rounds, _span(2, 18)),
    Kind(behaviours.protocol, _span(2)),
    Kind(behaviours.ordering, _span(1, 1), _span(1)),
)


def build_formulas(
    settings: DataSettings, wanted: Array, rng: Random
) -> tuple[Rows, Array, Labelled]:
    """Build `wanted[length]` formulas for each length, and give them with lengths and labels."""
    counts, sizes = settings.symbol_counts, settings.sizes
    rows, models, lengths = build_each(wanted, lambda length: _formula(length, counts, sizes, rng))
    formulas = Rows.of(rows)
    labelled = thinned_traces(formulas, Rows.of(models, np.int64), settings.effort or STEPS)
    for row in np.flatnonzero(labelled.statuses == REFUTED):
        cause = f"the trace that was built for {decode(formulas[row])} does not satisfy it"
        raise LtlkitError(f"{cause}. This is a bug in ltlkit; please report the formula")
    return formulas, lengths, labelled


def draw_behaviour(kind: Kind, length: int, loop: int, bits: int, rng: Random) -> Behaviour:
    """Build a behaviour of this kind, after a delay if it does not take all the steps itself."""
    own = loop
    if kind.lengths:
        lengths = range(max(loop, kind.lengths.start), min(length + 1, kind.lengths.stop))
        if not lengths:
            raise DoesNotFit
        own = lengths[-1] if rng.random() < _UNDELAYED_SHARE else rng.choice(lengths)
    behaviour = kind.build(own, loop, bits, rng)
    return behaviours.delayed(behaviour, length - own, bits, rng) if own < length else behaviour


def _formula(length: int, counts: range, sizes: range, rng: Random) -> tuple[Tokens, Tokens]:
    """Return the tokens of one formula, and its model as `thinned_traces` takes it."""
    loop = rng.randint(1, length)
    kind = rng.choice([kind for kind in KINDS if loop in kind.loops])
    least = rng.choice(counts) if counts.start else 0
    names = max(3, least or min(counts[-1], _MOST_BITS))
    bits = min(names, _MOST_BITS)
    # Trying again with the same kind keeps the large kinds from becoming rare.
    for _ in range(_ATTEMPTS_PER_KIND if 2 * least <= sizes[-1] else 0):
        with suppress(DoesNotFit):
            conjuncts, states, _ = draw_behaviour(kind, length, loop, bits, rng)
            if sum(map(len, conjuncts)) > sizes[-1]:
                continue
            planted = Planted(length, length - loop)
            # For each proposition: the steps at which it is true.
            planted.values = [
                sum((x >> bit & 1) << at for at, x in enumerate(states)) for bit in range(bits)
            ]
            planted.values += [rng.getrandbits(length) for _ in range(names - bits)]
            planted.require(conjuncts)
            _add_patterns(planted, least, rng)
            rng.shuffle(planted.conjuncts)
            if len(tokens := conjunction(planted.conjuncts)) in sizes:
                symbols = rng.sample(range(NAME, NAME + counts[-1]), names)
                model = [x for pair in zip(symbols, planted.values, strict=True) for x in pair]
                renaming = [*range(NAME), *symbols]
                return [renaming[token] for token in tokens], [length, length - loop, *model]
    raise DoesNotFit


def _add_patterns(planted: Planted, least: int, rng: Random) -> None:
    """Add a few patterns that the planted trace satisfies, and more to reach `least` names.

    A further conjunct only removes models, so the planted trace stays a shortest one.
    """
    symbols, wanted = range(NAME, NAME + len(planted.values)), rng.choice(_PATTERN_COUNTS)
    unused = set(symbols[:least]).difference(*planted.conjuncts)
    for _ in range(_PATTERN_ATTEMPTS * (wanted + len(unused))):
        if wanted <= 0 and not unused:
            break
        chosen = [*sorted(unused), *(s for s in rng.sample(symbols, 3) if s not in unused)][:3]
        pattern = Term(draw_pattern(chosen, rng))
        is_useful = not (unused and unused.isdisjoint(pattern)) and pattern not in planted.conjuncts
        if is_useful and planted.offer([pattern]):
            unused.difference_update(pattern)
            wanted -= 1
    if unused:
        raise DoesNotFit
