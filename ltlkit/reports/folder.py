"""Writing the folder of a report, with its page, JSON, CSV files and images."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ltlkit.reports import csv_files, html_page
from ltlkit.reports.results import ReportContent
from solvers.support.files import require_writable, write_file

PAGE, JSON = "report.html", "report.json"
_CURVES, _HEATMAPS = "curves.png", "heatmaps"


def require_free(folder: Path, overwrite: bool) -> None:
    """Raise an error, before any work is done, if the report could not be written there."""
    for name in (PAGE, JSON, *csv_files.FILES, _CURVES, f"{_HEATMAPS}-1.png"):
        require_writable(folder / name, overwrite)


def write_report(folder: Path, content: ReportContent, as_json: Mapping[str, Any]) -> None:
    write_file(folder / JSON, json.dumps(as_json) + "\n")
    for name in csv_files.FILES:
        write_file(folder / name, csv_files.render(content, name))

    from ltlkit.reports import figures  # matplotlib is slow to load

    heatmaps = list(map(figures.heatmaps, content.sections))
    for old in (*folder.glob(f"{_HEATMAPS}-[0-9]*.png"), folder / _CURVES):
        old.unlink(missing_ok=True)
    for number, image in enumerate(heatmaps, start=1):
        write_file(folder / f"{_HEATMAPS}-{number}.png", image)
    models = [model for model in content.models if model.scores[0]["curve"]]
    if curves := figures.learning_curves(models) if models else None:
        write_file(folder / _CURVES, curves)
    write_file(folder / PAGE, html_page.render(content, heatmaps, curves))
