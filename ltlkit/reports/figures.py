"""Drawing the heatmaps and learning curves of a report as PNG images."""

import io
import math
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import ArrayLike

from ltlkit.reports.results import ModelScores, Section
from ltlkit.reports.tables import binned, heatmap_bins, percent

_DPI = 130
_LONGEST_NAME = 30
_STYLES = ("-", "--", ":", "-.")


def heatmaps(section: Section) -> bytes:
    """Draw each model's % correct by size and number of propositions. Empty cells stay blank.

    A last panel shows how many samples each cell rests on.
    """
    models, (rows, columns) = section.models, heatmap_bins(section)
    across = min(len(models) + 1, 3)
    down = math.ceil((len(models) + 1) / across)
    figure = Figure(figsize=(3.7 * across + 1.5, 2.3 * down + 0.3), layout="constrained")
    panels = list(figure.subplots(down, across, squeeze=False).flat)
    for model, axes in zip(models, panels, strict=False):
        _heatmap(axes, model, rows, columns)
    _sample_counts(panels[len(models)], section, rows, columns)
    for index, axes in enumerate(panels):
        axes.set_xlabel("size" if index + across > len(models) else "")
        axes.set_ylabel("" if index % across else section.symbol_noun)
        axes.set_visible(index <= len(models))
    scale = panels[0].images[0]
    figure.colorbar(
        scale, ax=panels, label="% correct", aspect=15 * down, location="left", pad=0.02
    )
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


def _draw_cells(
    axes: Axes, values: ArrayLike, rows: list[range], columns: list[range]
) -> AxesImage:
    edges = (columns[0].start, columns[-1].stop, rows[0].start, rows[-1].stop)
    left, right, bottom, top = (edge - 0.5 for edge in edges)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    extent = (left, right, bottom, top)
    return axes.imshow(
        values, origin="lower", aspect="auto", interpolation="nearest", extent=extent
    )


def _sample_counts(axes: Axes, section: Section, rows: list[range], columns: list[range]) -> None:
    counts = np.ma.masked_equal(binned(section.models[0].samples, rows, columns), 0)
    image = _draw_cells(axes, counts, rows, columns)
    fewest, most = counts.min(), counts.max()
    # The scale starts at a light grey, so that a cell with one sample differs from an empty one.
    image.set(cmap=LinearSegmentedColormap.from_list("", ["0.85", "0.1"]), clim=(0, most))
    axes.figure.colorbar(image, ax=axes, ticks=MaxNLocator(4, integer=True))
    span = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    axes.set_title(f"{section.sample_noun} in a cell: {span}", fontsize=10)


def _heatmap(axes: Axes, model: ModelScores, rows: list[range], columns: list[range]) -> None:
    correct = np.array(binned(model.cells("correct"), rows, columns))
    total = np.ma.masked_equal(binned(model.cells("total"), rows, columns), 0)
    image = _draw_cells(axes, 100 * correct / total, rows, columns)
    image.set(cmap="viridis", clim=(0, 100))
    left, right, bottom, top = image.get_extent()
    if region := model.training_region:
        width, height = min(region[1] + 0.5, right) - left, min(region[0] + 0.5, top) - bottom
        if min(width, height) > 0:
            outline = Rectangle((left, bottom), width, height, fill=False, color="red", zorder=5)
            outline.set(clip_on=False, path_effects=[withStroke(linewidth=3, foreground="white")])
            axes.add_patch(outline)
    score = f"{percent(correct.sum() / total.sum())}% of {sum(model.samples.values()):,}"
    axes.set_title(f"{_shortened(model.name)}: {score}", fontsize=10, parse_math=False)


def _shortened(name: str) -> str:
    """Keep the end of a long name, because the end of a path says the most."""
    name = name.encode(errors="backslashreplace").decode()  # A path may have any bytes.
    return name if len(name) <= _LONGEST_NAME else f"...{name[3 - _LONGEST_NAME :]}"


def _png(figure: Figure) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the tables have such a name in full
        figure.savefig(image, format="png", dpi=_DPI, metadata={"Software": None})
    return image.getvalue()
