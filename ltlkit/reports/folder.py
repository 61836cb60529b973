"""Writing the folder of a report, with its page, JSON, CSV files and images."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ltlkit.reports import csv_files, html_page
from ltlkit.reports.results import ReportContent
from solvers.support.files import require_writable, write_files
from solvers.support.reservation import reserved

PAGE, JSON = "report.html", "report.json"
_CURVES = "curves.png"
_HEATMAP = re.compile(r"heatmaps-[1-9][0-9]*\.png")


def require_free(folder: Path, overwrite: bool) -> None:
    """Raise an error, before any work is done, if the report could not be written there."""
    for path in _report_files(folder):
        require_writable(path, overwrite)


def write_report(
    folder: Path, content: ReportContent, as_json: Mapping[str, Any], overwrite: bool = True
) -> None:
    """Replace the folder's report whole or not at all, and leave its other files alone.

    Without `overwrite`, a report that another run has written since `require_free` is kept.
    """
    from ltlkit.reports import figures  # matplotlib is slow to load

    files: dict[str, str | bytes] = {JSON: json.dumps(as_json) + "\n"}
    files |= {name: csv_files.render(content, name) for name in csv_files.FILES}
    heatmaps = list(map(figures.heatmaps, content.sections))
    files |= {f"heatmaps-{number}.png": image for number, image in enumerate(heatmaps, start=1)}
    models = [model for model in content.models if model.scores[0]["curve"]]
    if curves := figures.learning_curves(models) if models else None:
        files[_CURVES] = curves
    files[PAGE] = html_page.render(content, heatmaps, curves)
    with reserved(folder / PAGE, overwrite):
        write_files({folder / name: data for name, data in files.items()}, _report_files(folder))


def _report_files(folder: Path) -> list[Path]:
    """List the files that an earlier report in the folder may have."""
    found = (path.name for path in folder.glob("*.png") if _HEATMAP.fullmatch(path.name))
    names = dict.fromkeys([PAGE, JSON, *csv_files.FILES, _CURVES, "heatmaps-1.png", *found])
    return [folder / name for name in names]
