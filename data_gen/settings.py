"""The settings of `ltlkit generate` are declared and validated here."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path

from data_gen.families import CONSTRUCTIONS, Family
from data_gen.symbols import MAX_SYMBOLS
from solvers.logic.operators import ARITY, OPERATORS, Op
from solvers.portfolio import DEFAULT_TIMEOUT
from solvers.support.options import SettingError, coerce_fields, option

MAX_DRAWN_SIZE = 300
MAX_CNF_SIZE = 4000
MAX_DEPTH = 50
MAX_TRACE_LENGTH = 30
MAX_CONTEXT = 1024
MAX_COUNT = 1_000_000_000  # per shard, which keeps 12 bytes in memory for each sample

# The first of these flags that is set decides the defaults of `aps` and `size`.
_PRESETS = {
    "trace_length": ("5", f"1..{MAX_DRAWN_SIZE}"),
    "cnf": ("125", "300..1000"),
    "wide": ("20..26", "90..100"),
    "grid": ("10", "1..50"),
    "templates": ("5", "1..60"),
    "patterns": ("5", "10..60"),
    "hard": ("5", "10..35"),
}
_DEFAULT_RANGES = ("5", "1..35")
_FOR_EVERY_TASK = ("count", "seed", "timeout", "audit", "shard", "all_test")
# Each of these settings cannot go with the ones listed for it.
_CONFLICTS = {
    "trace_length": "source templates unsat hard grid wide patterns cnf operators",
    "family": "source templates unsat hard grid wide patterns cnf operators trace_length effort",
    "templates": "source grid patterns cnf operators",
    "unsat": "source",
}


class Labels(StrEnum):
    SHORTEST = "shortest"
    SPOT = "spot"


@dataclass(frozen=True)
class DataSettings:
    """Each field is a flag of `generate` and a key under `settings` in a dataset's manifest."""

    count: int = option(10_000, "Samples in total, split 80/10/10.", minimum=1)
    aps: str | None = option(
        None,
        "N or M..N: draw from N atomic propositions or other symbols, and use at least M in each "
        "problem. Default: 5; for horn and stories, 20.",
    )
    size: str | None = option(
        None,
        "MIN..MAX: problem sizes, spread evenly. It counts tokens (default 1..35), horn's unused "
        "rules (1..3), a story's people (2..6), or examples for lookup and permutation (4..10).",
    )
    seed: int = option(0, "Seed of the draw.")
    operators: str | None = option(
        None,
        "Operators and their weights, as in '! X U & |:0.5 0 1', or 'all'. Default: DeepLTL's.",
    )
    labels: Labels = option(Labels.SHORTEST, "Label with shortest answers, or Spot's/PySAT's.")
    perturbed: bool = option(
        False, "Rename each training sample in order of first appearance in its answer."
    )
    source: Path | None = option(
        None, "The file of pairs, or of text; or of formulas, to label those.", flag="--from"
    )
    symbols: str | None = option(
        None, "For pairs: a regular expression. Each token that it matches whole is a name."
    )
    timeout: float | None = option(
        None,
        f"Seconds for one call of Spot or PySAT. Default: {DEFAULT_TIMEOUT:g}, and with --labels "
        "spot also a limit on Spot's work, which this flag lifts.",
        minimum=0.001,
    )
    effort: int | None = option(
        None, "Steps of search for one label, after which no slower solver is asked.", minimum=1
    )
    hard: bool = option(
        False,
        "Only formulas that no constant trace satisfies; for prop, those with 4 or more "
        "propositions that at most 1/8 of the assignments satisfy. Sizes 10..35.",
        flag="--hard",
    )
    grid: bool = option(
        False,
        "Draw equally many formulas for each proposition count (1..10) and size (1..50).",
        flag="--grid",
    )
    wide: bool = option(False, "20..26 propositions and sizes 90..100.", flag="--wide")
    patterns: bool = option(
        False, "Conjunctions of specification patterns. Sizes 10..60.", flag="--patterns"
    )
    cnf: bool = option(
        False, "Random 3-SAT, with 4.3 clauses a proposition. Sizes 300..1000.", flag="--cnf"
    )
    templates: Path | None = option(
        None,
        "Conjunctions of this file's patterns, with literals in place of their placeholders. "
        "Sizes 1..60.",
    )
    trace_length: str | None = option(
        None,
        f"N or MIN..MAX, up to {MAX_TRACE_LENGTH}: build formulas whose shortest satisfying trace "
        "has so many steps. --size is then only a limit (default 300).",
    )
    scale: str | None = option(
        None,
        "N or MIN..MAX: a family's size, in vertices, tasks, clients and so on. Each family has "
        "its own default.",
    )
    family: Family | None = option(
        None, "Build structured problems of this family, each around a known answer."
    )
    unsat: float = option(
        0.0, "The share of unsatisfiable formulas, from 0 to 1. It holds at every size.", 0
    )
    all_test: bool = option(False, "Put every sample in the test split.", flag="--all-test")
    depth: str = option("1..3", "For horn: steps in a proof, N or MIN..MAX.")
    skip_symbols: int = option(
        0, "For horn and stories: draw from the symbols after so many, to test unseen ones.", 0
    )
    context: int = option(512, "For text: characters in a sample.", minimum=2)
    audit: str = option("200", "How many labels and rejections Spot or PySAT checks, or 'all'.")
    shard: str | None = option(None, "I/N: make only the I-th of N parts of --count.")

    def __post_init__(self) -> None:
        coerce_fields(self)
        self._refuse_conflicts()
        presets = [flag for flag in _PRESETS if getattr(self, flag)]
        defaults = _PRESETS[presets[0]] if presets else _DEFAULT_RANGES
        for key, default in zip(("aps", "size"), defaults, strict=True):
            if getattr(self, key) is None:
                object.__setattr__(self, key, default)
        if self.family:
            self._settle_family()
        elif self.scale is not None:
            raise SettingError("scale", "is the size of a family's problems, and needs --family")
        if self.source and presets:
            raise SettingError(presets[0], "shapes the draw, and cannot go with --from")
        if self.patterns and (self.grid or self.operators is not None):
            raise SettingError("patterns", "cannot go with --grid or --operators")
        if self.cnf and (len(presets) > 1 or self.operators is not None):
            raise SettingError("cnf", "cannot go with --operators or another kind of draw")
        if self.cnf and self.symbol_counts[-1] < 3:
            raise SettingError("aps", "must reach 3 for clauses of three propositions")
        if self.unsat > 1:
            raise SettingError("unsat", f"must be a share from 0 to 1, not {self.unsat:g}")
        if self.trace_length is not None and self.trace_lengths.start < 1:
            raise SettingError("trace_length", "must start at 1 or more")
        if self.trace_length and self.symbol_counts[-1] < 3:
            raise SettingError("aps", "must reach 3 for --trace-length")
        if self.sizes.start < 1:
            raise SettingError("size", "must start at 1 or more")
        if self.depths.start < 1:
            raise SettingError("depth", "must start at 1 or more")
        if self.context > MAX_CONTEXT:
            raise SettingError("context", f"is past the limit of {MAX_CONTEXT}")
        _ = self.symbol_counts, self.audit_size  # reading them validates them
        if not self.shard_size:
            raise SettingError("count", f"leaves nothing for shard {self.shard}")
        if self.shard_size > MAX_COUNT:
            raise SettingError("count", f"is past the limit of {MAX_COUNT:,} a shard; use --shard")

    def _refuse_conflicts(self) -> None:
        for key, others in _CONFLICTS.items():
            for other in others.split():
                if getattr(self, key) and getattr(self, other):
                    flag = "from" if other == "source" else other
                    raise SettingError(key, f"cannot go with --{flag}")

    def _settle_family(self) -> None:
        construction = CONSTRUCTIONS[Family(str(self.family))]
        for key, default in zip(("aps", "size"), _DEFAULT_RANGES, strict=True):
            if getattr(self, key) != default:
                raise SettingError(key, "cannot go with --family; give the size as --scale")
        if self.scale is None:
            object.__setattr__(self, "scale", construction.default_scale)
        if not construction.least <= self.scales.start <= self.scales[-1] <= construction.most:
            cause = f"counts the {construction.unit} of {self.family}, from {construction.least}"
            raise SettingError("scale", f"{cause} to {construction.most:,}, not {self.scale}")

    def require_only(self, keys: Collection[str], task: str) -> None:
        """Refuse any setting outside `keys` that was changed, since `task` would ignore it."""
        standard = DataSettings()
        # Going backwards blames a flag before the `aps` and `size` that it has set.
        for key in reversed([field.name for field in fields(self)]):
            applies = key in keys or key in _FOR_EVERY_TASK
            if not applies and getattr(self, key) != getattr(standard, key):
                raise SettingError(key, f"does not apply to the {task} task")

    @property
    def time_limit(self) -> float:
        return self.timeout or DEFAULT_TIMEOUT

    @property
    def depths(self) -> range:
        return _parse_range("depth", self.depth, None, MAX_DEPTH)

    @property
    def trace_lengths(self) -> range:
        return _parse_range("trace_length", str(self.trace_length), None, MAX_TRACE_LENGTH)

    @property
    def scales(self) -> range:
        return _parse_range("scale", str(self.scale), None, MAX_COUNT)

    @property
    def sizes(self) -> range:
        return _parse_range("size", str(self.size), 1, MAX_CNF_SIZE if self.cnf else MAX_DRAWN_SIZE)

    @property
    def symbol_counts(self) -> range:
        """Return the numbers of distinct symbols that a problem may have."""
        return _parse_range("aps", str(self.aps), 0, MAX_SYMBOLS)

    @property
    def symbol_count_groups(self) -> list[range]:
        """Return the ranges of symbol counts that are filled separately.

        A grid has one for each count. Otherwise there is only one.
        """
        if not self.grid:
            return [self.symbol_counts]
        return [range(count, count + 1) for count in self.symbol_counts if count]

    @property
    def audit_size(self) -> float:
        """Return the number of labels to audit, which is infinite for `--audit all`."""
        if self.audit.lower() == "all":
            return math.inf
        if not re.fullmatch(r"0*[1-9][0-9]{0,11}", self.audit):
            raise SettingError("audit", f"must be 'all' or a number from 1, not {self.audit!r}")
        return int(self.audit)

    @property
    def shard_position(self) -> tuple[int, int]:
        """Return the shard's index, counted from 0, and the number of shards.

        N/N means 0/N, so users may count from either 0 or 1.
        """
        match = re.fullmatch(r"([0-9]{1,6})\s*/\s*([0-9]{1,6})", self.shard or "0/1")
        if self.shard == "" or not match or not 0 <= int(match[1]) <= int(match[2]) > 0:
            cause = f"must be I/N with I from 0 to N, as in 3/8, not {self.shard!r}"
            raise SettingError("shard", cause)
        return int(match[1]) % int(match[2]), int(match[2])

    @property
    def shard_size(self) -> int:
        """Return this shard's share of `count`."""
        index, parts = self.shard_position
        return (self.count + index) // parts


def parse_weights(text: str, allowed: Sequence[Op]) -> dict[Op, float]:
    """Read a list of weighted operators, such as `! & |:0.5`, or the word `all`."""
    if text.lower() == "all":
        return dict.fromkeys(allowed, 1.0)
    known = {spelling: op for spelling, op in OPERATORS.items() if op in allowed}
    weights: dict[Op, float] = {}
    for item in text.replace(",", " ").split():
        spelling, _, number = item.partition(":")
        if spelling not in known:
            raise SettingError("operators", f"has {spelling!r}; choose from {' '.join(known)}")
        try:
            weight = float(number or 1)
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            raise SettingError("operators", f"needs a weight of 0 or more in {item!r}")
        if weight:
            weights[known[spelling]] = weight
    if not any(ARITY[op] for op in weights):
        raise SettingError("operators", "must have at least one operator")
    return weights


def _parse_range(key: str, text: str, default_low: int | None, limit: int) -> range:
    """Read `M..N` or `N`. A lone N starts at `default_low`, or at N if that is None."""
    match = re.fullmatch(r"(?:([0-9]{1,9})\s*(?:\.\.|-)\s*)?([0-9]{1,9})", text)
    if not match:
        raise SettingError(key, f"must be a number or a range such as 5..10, not {text!r}")
    high = int(match[2])
    low = int(match[1] or (high if default_low is None else default_low))
    if not 1 <= high <= limit:
        raise SettingError(key, f"must end between 1 and the limit of {limit}, not at {high}")
    if low > high:
        raise SettingError(key, f"must run upwards, not from {low} to {high}")
    return range(low, high + 1)
