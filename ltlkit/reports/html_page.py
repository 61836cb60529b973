"""Rendering a report as one HTML page, which has no script and loads nothing from elsewhere."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

from ltlkit.records.record import answer_text
from ltlkit.reports.results import ModelScores, ReportContent
from ltlkit.reports.tables import TextTable, heatmap_counts, tables, training_table

_FAILURES_SHOWN = 25
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light; }
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; max-width: 76rem;
  margin: 2rem auto; padding: 0 1rem; }
h1, h2 { overflow-wrap: anywhere; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d0d7de; }
p { max-width: 52rem; }
figure { margin: 1.5rem 0; overflow-x: auto; }
figcaption { color: #57606a; margin: .3rem 0; }
img { max-width: 100%; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .7rem; text-align: right; vertical-align: top; white-space: nowrap; }
th:first-child, td:first-child, .text th, .text td { text-align: left; }
th { border-bottom: 1px solid #8c959f; }
tr:nth-child(even) td { background: #f6f8fa; }
details .text { width: 100%; min-width: 50rem; table-layout: fixed; }
details td { font: 13px/1.4 ui-monospace, monospace; }
details .text td { white-space: normal; overflow-wrap: anywhere; }
summary { cursor: pointer; padding: .15rem 0; }
.problem { color: #b42318; }
"""


def render(content: ReportContent, heatmaps: Sequence[bytes], curves: bytes | None) -> str:
    return whole_page(content.title, _body(content, heatmaps, curves))


def whole_page(title: str, elements: Iterable[str]) -> str:
    body = "\n".join(elements)
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n{body}\n</body>\n</html>\n"
    )


def _body(content: ReportContent, heatmaps: Sequence[bytes], curves: bytes | None) -> Iterator[str]:
    yield f"<h1>{escape(content.title)}</h1>"
    yield from (f"<p>{escape(text)}</p>" for text in (content.about, content.method) if text)
    yield from (f'<p class="problem">{escape(text)}</p>' for text in content.missing)
    yield from (f'<p class="problem">{escape(text)}</p>' for text in content.warnings)
    for section, heatmap in zip(content.sections, heatmaps, strict=True):
        summary, *details = tables(section)
        yield f"<h2>Test set: {escape(section.name)}</h2>"
        yield _table(summary)
        caption = f"% correct by size and number of {section.symbol_noun}"
        if any(model.training_region for model in section.models):
            caption += "; the red outline is the training region"
        yield _image(heatmap, caption)
        title = f"<summary>The number of {section.sample_noun} in each cell</summary>"
        yield f"<details>{title}{_table(heatmap_counts(section))}</details>"
        yield from map(_table, details)
        yield "<h3>Failures</h3>"
        yield from map(_failures, section.models)
    yield "<h2>Training</h2>"
    yield _table(training_table(content.models), "text")
    if curves:
        yield _image(curves, "Learning curves. Losses of different kinds cannot be compared")
    yield "<h2>Settings</h2>"
    yield _table(TextTable("", ["setting", "value"], list(_flattened(content.settings))), "text")


def _table(table: TextTable, css_class: str = "numbers") -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows = "\n".join([row("th", table.header), *(row("td", cells) for cells in table.rows)])
    caption = f"<figcaption>{escape(table.title)}</figcaption>" * bool(table.title)
    return f'<figure>{caption}<table class="{css_class}">\n{rows}\n</table></figure>'


def _image(png: bytes, caption: str) -> str:
    source, text = f"data:image/png;base64,{b64encode(png).decode()}", escape(caption)
    return f'<figure><figcaption>{text}</figcaption><img alt="{text}" src="{source}"></figure>'


def _failures(model: ModelScores) -> str:
    failures, name = model.scores[0]["failures"], escape(model.name)
    which = " with the first seed" * (len(model.scores) > 1)
    if not failures:
        return f"<div>{name}: none{which}</div>"
    shown: Sequence[Mapping[str, object]] = failures[:_FAILURES_SHOWN]
    keys = ["formula", "answer", "reason", "counterexample", "reference"]
    keys = [key for key in keys if any(failure[key] is not None for failure in shown)]
    rows = [[answer_text(failure[key]) for key in keys] for failure in shown]
    note = f"The {len(shown)} smallest; failures.csv has them all" * (len(failures) > len(shown))
    table = _table(TextTable(note, keys, rows), "text")
    return f"<details><summary>{name}: {len(failures):,}{which}</summary>{table}</details>"


def _flattened(settings: Mapping[str, object], prefix: str = "") -> Iterator[list[str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}: ")
        elif value is not None:
            yield [f"{prefix}{key}", str(value)]
