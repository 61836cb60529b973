"""The tables of a report, as plain text that the terminal and the HTML page both show."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from statistics import fmean, stdev
from typing import NamedTuple

from ltlkit.metrics import intervals
from ltlkit.reports.results import Measure, ModelScores, ReportContent, Section, share
from ltlkit.verification.judgements import Cell

_MOST_COLUMNS = 12  # more numbers of propositions are shown in ranges
_MOST_HEATMAP_ROWS, _MOST_HEATMAP_COLUMNS = 26, 50
_LEAST_PER_CELL = 5  # samples, on average; with fewer, neighbouring sizes share a column
_MEASURES: tuple[Measure, ...] = ("correct", "exact", "alpha_covariance")
_TITLES = {measure: measure.replace("_", "-") for measure in _MEASURES}


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def tables(section: Section, details: bool = True) -> list[TextTable]:
    """Make a section's summary, followed by those of the other tables that have a content."""
    parts = [
        _by_region(section),
        _by_propositions(section, "correct"),
        _by_propositions(section, "alpha_covariance"),
        _draws(section),
    ]
    measures = (
        _verdicts(section),
        _budgets(section),
        *_text_measures(section),
        _solutions(section),
    )
    more = [table for table in measures if len(table.header) > 1]
    return [_summary(section), *more, *(t for t in parts if details and len(t.header) > 2)]


def as_text(content: ReportContent) -> str:
    """Lay out all the tables of a report in aligned columns."""
    lines = []
    for table in (table for section in content.sections for table in tables(section)):
        cells = [table.header, *table.rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines += [table.title, *("  ".join(map(str.rjust, r, widths)).rstrip() for r in cells), ""]
    return "\n".join([*lines, content.method])


def training_table(models: Iterable[ModelScores]) -> TextTable:
    """Describe how each model was trained."""
    rows = []
    for model in models:
        score = model.scores[0]
        row = {"model": model.name, "kind": score["description"]}
        row["parameters"] = "" if score["parameters"] is None else f"{score['parameters']:,}"
        if score["curve"]:
            last = score["curve"][-1]
            row |= {"steps": f"{last['step']:,}", "samples": f"{last['samples']:,}"}
        rows.append(row | {"seeds": str(len(model.scores)), "run": score["run"]})
    return _table("", rows)


def heatmap_bins(section: Section) -> tuple[list[range], list[range]]:
    """Choose the numbers of propositions in each row of a heatmap, and the sizes in each column."""
    samples = section.models[0].samples
    rows = bins((propositions for propositions, _ in samples), _MOST_HEATMAP_ROWS)
    affordable = sum(samples.values()) // (_LEAST_PER_CELL * len(rows))
    return rows, bins((size for _, size in samples), min(_MOST_HEATMAP_COLUMNS, max(5, affordable)))


def binned(counts: Mapping[Cell, int], rows: list[range], columns: list[range]) -> list[list[int]]:
    """Sum the counts that fall into each cell of a heatmap."""
    sums = [[0] * len(columns) for _ in rows]
    for (propositions, size), count in counts.items():
        row = sums[(propositions - rows[0].start) // len(rows[0])]
        row[(size - columns[0].start) // len(columns[0])] += count
    return sums


def heatmap_counts(section: Section) -> TextTable:
    """Tabulate how many samples each cell of a heatmap rests on."""
    samples, (rows, columns) = section.models[0].samples, heatmap_bins(section)
    propositions, sizes = zip(*samples, strict=True)
    header = [f"{section.symbol_noun} \\ size", *(_label(column, sizes) for column in columns)]
    lines = [
        [_label(row, propositions), *(f"{count:,}" if count else "" for count in counts)]
        for row, counts in zip(rows, binned(samples, rows, columns), strict=True)
    ]
    return TextTable("", header, lines[::-1])


def bins(values: Iterable[int], most: int) -> list[range]:
    """Cover the values with at most `most` ranges of one width, each ending at a multiple of it.

    >>> bins([3, 38], 4)
    [range(1, 11), range(11, 21), range(21, 31), range(31, 41)]
    """
    low, high = min(values := list(values)), max(values)
    widths = (unit * 10**power for power in range(9) for unit in (1, 2, 5))
    width = next(w for w in widths if (high - 1) // w - (low - 1) // w < most)
    return [range(s, s + width) for s in range((low - 1) // width * width + 1, high + 1, width)]


def _summary(section: Section) -> TextTable:
    first, rows = section.models[0], []
    for model in section.models:
        score, is_single = model.scores[0], len(model.scores) == 1
        row = {"model": model.name, "seeds": str(len(model.scores))}
        for measure, title in _TITLES.items():
            if shares := model.shares(measure):
                row[title] = _with_spread(shares)
                if is_single and (ends := score["intervals"][measure]):
                    row[title] += f" ({percent(ends[0])}-{percent(ends[1])})"
        if score["renamed"]:
            row["renamed"] = f"{score['renamed']:,}"
        distances = [seed["edit_distance"] for seed in model.scores]
        collapses = [seed.get("collapse") for seed in model.scores]
        for title, values in (("edit distance", distances), ("collapse", collapses)):
            if known := [value for value in values if value is not None]:
                row[title] = f"{fmean(known):.2f}"
        for key in ("malformed", "unknown"):
            if any(score[key] for score in model.scores):
                row[key] = percent(fmean(model.shares(key)))
        if lenient := sum(seed.get("lenient", 0) for seed in model.scores):
            row["not strict"] = percent(lenient / (score["total"] * len(model.scores)))
        ends = intervals.of_difference(model.shares("correct"), first.shares("correct"))
        if ends and model is not first:
            row["against the first"] = f"{100 * ends[0]:+.1f} to {100 * ends[1]:+.1f}"
        row["published"] = " / ".join(
            f"{model.published[key]:g}" for key in _TITLES if key in model.published
        )
        rows.append(row)
    has_seeds = any(len(model.scores) > 1 for model in section.models)
    for name, value in section.baselines.items():
        rows.append({"model": f"baseline: {name.replace('_', ' ')}", "correct": percent(value)})
    order = ["model", *["seeds"] * has_seeds, *_TITLES.values(), "renamed", "edit distance"]
    order += ["collapse", "malformed", "unknown", "not strict", "against the first", "published"]
    spread = "mean ± standard deviation over seeds, and " * has_seeds
    title = f"% of {first.scores[0]['total']:,} {section.sample_noun}, with {spread}95% intervals"
    if any("renamed" in row for row in rows):
        title += "; alpha-covariance is over the renamed ones"
    if section.skipped:
        title += f"; {section.skipped:,} more have no reference answer, and are left out"
    return _table(title, rows, order)


def _verdicts(section: Section) -> TextTable:
    """Tabulate how often each system told satisfiable formulas from unsatisfiable ones."""
    rows = []
    for model in section.models:
        if counts := model.scores[0].get("verdicts"):
            low, high = map(percent, counts["interval"])
            true = f"{percent(counts['correct'] / counts['total'])} ({low}-{high})"
            rows.append({"model": model.name, "true verdicts": true})
    for name, value in section.classifiers.items():
        title = f"trivial classifier: {name.replace('_', ' ')}"
        rows.append({"model": title, "true verdicts": percent(value)})
    return _table("% true verdicts, where any trace or assignment counts as 'sat'", rows)


def _budgets(section: Section) -> TextTable:
    """Tabulate what each model was allowed to spend, and how much its answers leave open."""
    rows = []
    for model in section.models:
        budget = model.scores[0].get("budget", {})
        row = {"model": model.name} | {name: f"{limit:,}" for name, limit in budget.items()}
        if seeds := [score for score in model.scores if score.get("literals") is not None]:
            own = fmean(score["literals"] or 0 for score in seeds)
            reference = fmean(score["reference_literals"] or 0 for score in seeds)
            row["correct answers"] = f"{fmean(score['correct'] for score in seeds):,.0f}"
            row |= {"literals": f"{own:.2f}", "in the reference": f"{reference:.2f}"}
            row["ratio"] = f"{own / reference:.2f}" if reference else ""
        rows.append(row)
    title = "budget" + ", and literals per correct answer" * any("literals" in x for x in rows)
    literals = ["correct answers", "literals", "in the reference", "ratio"]
    return _table(title, rows, ["model", "beam", "iterations", "drafts", *literals])


def _by_region(section: Section) -> TextTable:
    noun, rows = section.symbol_noun, []
    regions = {
        (False, False): "as in training",
        (False, True): "larger",
        (True, False): f"more {noun}",
        (True, True): "both",
    }
    for model in section.models:
        row, counts = {"model": model.name}, {}
        if limits := model.training_region:
            samples, hits = model.samples, model.cells("correct")
            for beyond, title in regions.items():
                cells = [c for c in samples if (c[0] > limits[0], c[1] > limits[1]) == beyond]
                if total := sum(samples[cell] for cell in cells):
                    row[title] = percent(sum(hits[c] for c in cells) / (total * len(model.scores)))
                    counts[title] = total
        rows.append((row, counts))
    title = "% correct inside and outside each model's training region"
    return _table(title, _with_counts(rows, section), ["model", *regions.values()])


def _by_propositions(section: Section, measure: Measure) -> TextTable:
    present = [int(key) for key in section.models[0].scores[0]["by_propositions"]]
    groups = {_label(group, present): group for group in bins(present, _MOST_COLUMNS)}
    rows = []
    for model in section.models:
        row, counts = {"model": model.name}, {}
        for title, group in groups.items():
            pairs = [
                (value, tally["total"] if measure == "correct" else tally["renamed"])
                for score in model.scores
                for key, tally in score["by_propositions"].items()
                if int(key) in group and (value := share(tally, measure)) is not None
            ]
            if pairs:
                row[title] = percent(fmean(*zip(*pairs, strict=True)))
                counts[title] = sum(count for _, count in pairs) // len(model.scores)
        rows.append((row, counts))
    title = f"% {_TITLES[measure]} by number of {section.symbol_noun}"
    return _table(title, _with_counts(rows, section), ["model", *groups])


def _with_counts(
    rows: Iterable[tuple[dict[str, str], dict[str, int]]], section: Section
) -> list[dict[str, str]]:
    """Follow each run of rows that rest on the same numbers of samples with those numbers."""
    result = []
    for counts, run in groupby(rows, key=itemgetter(1)):
        result += [row for row, _ in run]
        if counts:
            numbers = {title: f"{count:,}" for title, count in counts.items()}
            result.append({"model": f"({section.sample_noun})"} | numbers)
    return result


def _draws(section: Section) -> TextTable:
    rows, samples = [], 0
    summaries: dict[str, Callable[[list[float]], float]]
    summaries = {"worst": min, "mean": fmean, "best": max, "standard deviation": stdev}
    for model in section.models:
        draws = [s["draws"] for s in model.scores if s["draws"] and s["draws"]["correct"]]
        if draws:
            samples = draws[0]["samples"]
            row = {"model": model.name, "draws": str(len(draws[0]["correct"]))}
            for title, summary in summaries.items():
                row[title] = percent(fmean(summary(draw["correct"]) for draw in draws))
            row["scored"] = percent(fmean(draw["correct"][draw["chosen"]] for draw in draws))
            rows.append(row)
    return _table(f"% correct of {samples:,} samples, over draws of the random embedding", rows)


def _text_measures(section: Section) -> list[TextTable]:
    perplexities, deciphered, first = [], [], section.models[0].scores[0]
    total = f"{first['total']:,} samples"
    ciphers = f", in {first['ciphers']:,} samples" if "ciphers" in first else ""
    for model in section.models:
        name = {"model": model.name}
        if means := model.means("perplexity"):
            perplexities.append(name | {span: f"{x:.2f}" for span, x in means.items()})
        if means := model.means("deciphered"):
            deciphered.append(name | {k.replace("_", " "): percent(x) for k, x in means.items()})
    return [
        _table(f"perplexity by characters of context, in {total}", perplexities),
        _table(f"% of a substitution cipher's characters recovered{ciphers}", deciphered),
    ]


def _solutions(section: Section) -> TextTable:
    rows, title = [], ""
    for model in section.models:
        if means := model.means("solutions"):
            title = f"{means['k']:.0f} answers to each of {means['formulas']:,.0f} formulas"
            row = {"model": model.name}
            for way in ("navigation", "beam"):
                row[f"{way}: MAP@k"] = percent(means[f"{way}_map"])
                row[f"{way}: distinct"] = f"{means[f'{way}_distinct']:.2f}"
            rows.append(row)
    return _table(title, rows)


def _table(title: str, rows: Sequence[Mapping[str, str]], order: Sequence[str] = ()) -> TextTable:
    """Lay out rows that map titles to text, leaving out the columns that are empty."""
    keys = order or dict.fromkeys(key for row in rows for key in row)
    header = [key for key in keys if any(row.get(key) for row in rows)]
    return TextTable(title, header, [[row.get(key, "") for key in header] for row in rows])


def _label(group: range, present: Sequence[int]) -> str:
    low, high = max(group[0], min(present)), min(group[-1], max(present))
    return str(low) if low == high else f"{low}-{high}"


def _with_spread(shares: Sequence[float]) -> str:
    spread = f" ± {100 * stdev(shares):.1f}" if len(shares) > 1 else ""
    return percent(fmean(shares)) + spread


def percent(value: float) -> str:
    """Format a share as a percentage, which reads as 100 only if the score is perfect.

    >>> percent(0.9996), percent(1)
    ('99.96', '100.0')
    """
    if 0.9995 <= value < 1 - 1e-12:
        return f"{min(100 * value, 99.99):.2f}"
    return f"{100 * value:.1f}"
