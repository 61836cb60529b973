"""The tables of a report, as text that the terminal and the page both show."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from ltlkit.metrics import intervals
from ltlkit.reports.results import Entry, Section, share

_MOST_COLUMNS = 12  # more numbers of propositions are shown in ranges
_TITLES = {"correct": "correct", "exact": "exact", "alpha_covariance": "alpha-covariance"}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def tables(section: Section, details: bool = True) -> list[Table]:
    """The first sums up; the others are left out where they have nothing to add."""
    measures = [_perplexities(section), _deciphered(section), _solutions(section)]
    parts = [
        _by_region(section),
        _by_names(section, "correct", "total"),
        _by_names(section, "alpha_covariance", "renamed"),
        _draws(section),
    ]
    more = [table for table in measures if table.rows]
    return [_summary(section), *more, *(t for t in parts if details and len(t.header) > 2)]


def training_table(entries: Iterable[Entry]) -> Table:
    rows = []
    for entry in entries:
        score = entry.scores[0]
        row = {"model": entry.name, "kind": score["description"]}
        row["parameters"] = f"{score['parameters']:,}"
        if score["curve"]:
            last = score["curve"][-1]
            row |= {"steps": f"{last['step']:,}", "samples": f"{last['samples']:,}"}
        rows.append(row | {"seeds": str(len(entry.scores)), "run": score["run"]})
    return _table("", rows)


def bins(values: Iterable[int], most: int) -> list[range]:
    """At most `most` ranges of one width that cover the values. Wide ones end at its multiples.

    >>> bins([3, 38], 4)
    [range(1, 11), range(11, 21), range(21, 31), range(31, 41)]
    """
    low, high = min(values := list(values)), max(values)
    widths = (unit * 10**power for power in range(9) for unit in (1, 2, 5))
    width = next(w for w in widths if (high - 1) // w - (low - 1) // w < most)
    return [range(s, s + width) for s in range((low - 1) // width * width + 1, high + 1, width)]


def _summary(section: Section) -> Table:
    first, rows = section.entries[0], []
    for entry in section.entries:
        score, is_single = entry.scores[0], len(entry.scores) == 1
        row = {"model": entry.name, "seeds": str(len(entry.scores))}
        for measure, title in _TITLES.items():
            if shares := entry.shares(measure):
                row[title] = _with_spread(shares)
                if is_single and (ends := score["intervals"][measure]):
                    row[title] += f" ({_percent(ends[0])}-{_percent(ends[1])})"
        if score["edit_distance"] is not None:
            row["edit distance"] = f"{fmean(s['edit_distance'] for s in entry.scores):.2f}"
        if score.get("collapse") is not None:
            row["collapse"] = f"{fmean(s['collapse'] for s in entry.scores):.2f}"
        for key in ("malformed", "unknown"):
            if any(score[key] for score in entry.scores):
                row[key] = _percent(fmean(entry.shares(key)))
        ends = intervals.of_difference(entry.shares("correct"), first.shares("correct"))
        if ends and entry is not first:
            row["against the first"] = f"{100 * ends[0]:+.1f} to {100 * ends[1]:+.1f}"
        row["published"] = " / ".join(
            f"{entry.published[key]:g}" for key in _TITLES if key in entry.published
        )
        rows.append(row)
    has_seeds = any(len(entry.scores) > 1 for entry in section.entries)
    for name, value in section.baselines.items():
        rows.append({"model": f"baseline: {name.replace('_', ' ')}", "correct": _percent(value)})
    order = ["model", *["seeds"] * has_seeds, *_TITLES.values(), "edit distance", "collapse"]
    order += ["malformed", "unknown", "against the first", "published"]
    spread = "mean ± standard deviation over seeds, and " * has_seeds
    title = f"% of {first.scores[0]['total']:,} samples, with {spread}95% intervals"
    if section.skipped:
        title += f"; {section.skipped:,} more have no reference answer, and are left out"
    return _table(title, rows, order)


def _by_region(section: Section) -> Table:
    noun, rows = section.names_noun, []
    regions = {
        (False, False): "as in training",
        (False, True): "larger",
        (True, False): f"more {noun}",
        (True, True): "both",
    }
    for entry in section.entries:
        row = {"model": entry.name}
        if limits := entry.training_region:
            totals, hits = entry.cells("total"), entry.cells("correct")
            for beyond, title in regions.items():
                cells = [c for c in totals if (c[0] > limits[0], c[1] > limits[1]) == beyond]
                if cells:
                    row[title] = _percent(
                        sum(hits[c] for c in cells) / sum(totals[c] for c in cells)
                    )
        rows.append(row)
    title = "% correct inside and outside each model's training region"
    return _table(title, rows, ["model", *regions.values()])


def _by_names(section: Section, measure: str, weight: str) -> Table:
    counts = [int(key) for key in section.entries[0].scores[0]["by_propositions"]]
    groups = {_label(group, counts): group for group in bins(counts, _MOST_COLUMNS)}
    rows = []
    for entry in section.entries:
        row = {"model": entry.name}
        for title, group in groups.items():
            pairs = [
                (value, tally[weight])
                for score in entry.scores
                for key, tally in score["by_propositions"].items()
                if int(key) in group and (value := share(tally, measure)) is not None
            ]
            if pairs:
                row[title] = _percent(fmean(*zip(*pairs, strict=True)))
        rows.append(row)
    title = f"% {_TITLES[measure]} by number of {section.names_noun}"
    return _table(title, rows, ["model", *groups])


def _draws(section: Section) -> Table:
    rows, samples = [], 0
    summaries: dict[str, Callable[[list[float]], float]]
    summaries = {"worst": min, "mean": fmean, "best": max, "standard deviation": stdev}
    for entry in section.entries:
        draws = [s["draws"] for s in entry.scores if s["draws"] and s["draws"]["correct"]]
        if draws:
            samples = draws[0]["samples"]
            row = {"model": entry.name, "draws": str(len(draws[0]["correct"]))}
            for title, summary in summaries.items():
                row[title] = _percent(fmean(summary(draw["correct"]) for draw in draws))
            row["scored"] = _percent(fmean(draw["correct"][draw["chosen"]] for draw in draws))
            rows.append(row)
    return _table(f"% correct of {samples:,} samples, over draws of the random embedding", rows)


def _perplexities(section: Section) -> Table:
    rows = [
        {"model": entry.name} | {span: f"{value:.2f}" for span, value in means.items()}
        for entry in section.entries
        if (means := entry.means("perplexity"))
    ]
    return _table("perplexity by characters of context", rows)


def _deciphered(section: Section) -> Table:
    rows = [
        {"model": entry.name} | {way.replace("_", " "): _percent(x) for way, x in means.items()}
        for entry in section.entries
        if (means := entry.means("deciphered"))
    ]
    return _table("% of a substitution cipher's characters recovered", rows)


def _solutions(section: Section) -> Table:
    rows, title = [], ""
    for entry in section.entries:
        if means := entry.means("solutions"):
            title = f"{means['k']:.0f} answers to each of {means['formulas']:,.0f} formulas"
            row = {"model": entry.name}
            for way in ("navigation", "beam"):
                row[f"{way}: MAP@k"] = _percent(means[f"{way}_map"])
                row[f"{way}: distinct"] = f"{means[f'{way}_distinct']:.2f}"
            rows.append(row)
    return _table(title, rows)


def _table(title: str, rows: Sequence[Mapping[str, str]], order: Sequence[str] = ()) -> Table:
    keys = order or dict.fromkeys(key for row in rows for key in row)
    header = [key for key in keys if any(row.get(key) for row in rows)]
    return Table(title, header, [[row.get(key, "") for key in header] for row in rows])


def _label(group: range, present: Sequence[int]) -> str:
    low, high = max(group[0], min(present)), min(group[-1], max(present))
    return str(low) if low == high else f"{low}-{high}"


def _with_spread(shares: Sequence[float]) -> str:
    spread = f" ± {100 * stdev(shares):.1f}" if len(shares) > 1 else ""
    return _percent(fmean(shares)) + spread


def _percent(value: float) -> str:
    """Only a perfect score reads as one.

    >>> _percent(0.9996), _percent(1)
    ('99.96', '100.0')
    """
    if 0.9995 <= value < 1 - 1e-12:
        return f"{min(100 * value, 99.99):.2f}"
    return f"{100 * value:.1f}"
