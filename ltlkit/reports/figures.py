"""Drawing the heatmaps and learning curves of a report as PNG images."""

import io
import math
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import EngFormatter, MaxNLocator

from ltlkit.reports.results import ModelScores, Section
from ltlkit.reports.tables import bins

_DPI = 130
_MOST_ROWS, _MOST_COLUMNS = 26, 50
_LEAST_PER_CELL = 5  # samples, on average; with fewer, neighbouring sizes share a column
_LONGEST_NAME = 36
_STYLES = ("-", "--", ":", "-.")


def heatmaps(section: Section) -> bytes:
    """Draw each model's % correct by size and number of propositions. Empty cells stay blank."""
    models, totals = section.models, section.models[0].cells("total")
    rows = bins((propositions for propositions, _ in totals), _MOST_ROWS)
    affordable = totals.total() // (_LEAST_PER_CELL * len(rows))
    columns = bins((size for _, size in totals), min(_MOST_COLUMNS, max(5, affordable)))
    across = min(len(models), 3)
    down = math.ceil(len(models) / across)
    figure = Figure(figsize=(3.7 * across + 0.9, 2.3 * down + 0.3), layout="constrained")
    panels = list(figure.subplots(down, across, squeeze=False).flat)
    for index, (model, axes) in enumerate(zip(models, panels, strict=False)):
        _heatmap(axes, model, rows, columns)
        axes.set_xlabel("size" if index + across >= len(models) else "")
        axes.set_ylabel("" if index % across else section.symbol_noun)
    for spare in panels[len(models) :]:
        spare.set_visible(False)
    figure.colorbar(panels[0].images[0], ax=panels, label="% correct", aspect=15 * down, pad=0.02)
    return _png(figure)


def learning_curves(models: Sequence[ModelScores]) -> bytes:
    """Draw loss and validation accuracy, with a line for each seed and a colour for each model."""
    figure = Figure(figsize=(11.5, max(3.4, 0.22 * len(models))), layout="constrained")
    loss, accuracy = figure.subplots(1, 2)
    lines = {}
    for index, model in enumerate(models):
        style = {"color": f"C{index % 10}", "linestyle": _STYLES[index // 10 % len(_STYLES)]}
        for curve in (score["curve"] for score in model.scores):
            samples = [point["samples"] for point in curve]
            shares = np.array([point["val_correct"] for point in curve], float)
            losses = [point["loss"] for point in curve]
            (lines[model.name],) = loss.plot(samples, losses, marker=".", linewidth=1, **style)
            accuracy.plot(samples, 100 * shares, marker=".", linewidth=1, **style)
    loss.set(title="training loss", yscale="log")
    accuracy.set(title="% correct on each run's own validation data")
    for axes in (loss, accuracy):
        axes.set(xlabel="samples", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    legend = figure.legend(lines.values(), lines.keys(), loc="outside right upper", frameon=False)
    for text, name in zip(legend.get_texts(), lines, strict=False):
        text.set(text=_shortened(name), parse_math=False)
    return _png(figure)


def _heatmap(axes: Axes, model: ModelScores, rows: list[range], columns: list[range]) -> None:
    sums = np.zeros((2, len(rows), len(columns)))
    for layer, counts in zip(sums, (model.cells("correct"), model.cells("total")), strict=True):
        for (propositions, size), value in counts.items():
            row = (propositions - rows[0].start) // len(rows[0])
            layer[row, (size - columns[0].start) // len(columns[0])] += value
    left, right = columns[0].start - 0.5, columns[-1].stop - 0.5
    bottom, top = rows[0].start - 0.5, rows[-1].stop - 0.5
    axes.imshow(
        100 * sums[0] / np.where(sums[1], sums[1], np.nan),
        colormaps["viridis"],
        vmin=0,
        vmax=100,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        extent=(left, right, bottom, top),
    )
    if region := model.training_region:
        width, height = min(region[1] + 0.5, right) - left, min(region[0] + 0.5, top) - bottom
        if min(width, height) > 0:
            outline = Rectangle((left, bottom), width, height, fill=False, color="red", zorder=5)
            outline.set(clip_on=False, path_effects=[withStroke(linewidth=3, foreground="white")])
            axes.add_patch(outline)
    title = f"{_shortened(model.name)}: {100 * sums[0].sum() / sums[1].sum():.2f}%"
    axes.set_title(title, fontsize=10, parse_math=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def _shortened(name: str) -> str:
    """Keep the end of a long name, because the end of a path says the most."""
    return name if len(name) <= _LONGEST_NAME else f"...{name[3 - _LONGEST_NAME :]}"


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the tables have such a name in full
        figure.savefig(image, format="png", dpi=_DPI, metadata={"Software": None})
    return image.getvalue()
