"""Drawing a model's drafts side by side in SVG, as one picture or as a page of several."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import accumulate

from ltlkit.models.drafting.sheets import FALSE, OPEN, TRUE
from ltlkit.records.record import answer_text, encode_answer
from ltlkit.reports.html_page import whole_page
from ltlkit.solving.drafts import Review, ReviewedDraft
from solvers.syntax.infix import format_name

MOST_ROWS = 50  # of names, and of subformulas
DRAFTS_ON_PAGE, DRAFTS_IN_PICTURE = 40, 4

_LONGEST_LABEL = 48
_CELL, _LETTER, _GAP, _NARROWEST, _PAGE_WIDTH = 22, 8, 24, 124, 1200  # in pixels
_INK, _GREY, _BLUE, _GREEN, _RED = "#1c2128", "#57606a", "#0b5cad", "#1a7f37", "#cf222e"
_LOOKS = {  # a value's word, sign, background and ink
    TRUE: ("true", "1", _BLUE, "white"),
    FALSE: ("false", "0", "#c9d1d9", _INK),
    OPEN: ("open", "·", "#f0f3f6", _GREY),
}
_VERDICTS = {True: ("correct", _GREEN), False: ("wrong", _RED), None: ("undecided", _GREY)}
_MONOSPACE = 'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace"'
_BOLD, _CENTRED = 'font-weight="bold"', 'text-anchor="middle"'
_ABOUT = (
    "The model writes a draft, says what it believes each subformula's value to be, and writes the "
    "next. Its confidence is the chance that it gives to the draft satisfying the formula. The "
    "checker is only consulted afterwards, and has no part in choosing the answer.",
    "A name is open where the draft leaves it free to be true or false, and a subformula is open "
    "where the values of its operands do not settle it. So the checker may accept a draft under "
    "which the formula is open, as a | !a is if a is open.",
)


def page(review: Review) -> str:
    record = review.record
    answer = answer_text(encode_answer(record.answer))
    outcome = f"Draft {review.answer} of {review.all_drafts:,} became the answer: {answer}"
    body = ["<h1>The model's drafts</h1>", f"<p><code>{_safe(record.formula_text)}</code></p>"]
    body += [f"<p>{_safe(text)}</p>" for text in (outcome, *_ABOUT, _left_out(review)) if text]
    rows: list[list[ReviewedDraft]] = [[]]
    labels = _labels(review)
    for draft in review.drafts:
        if rows[-1] and _edges(labels, [*rows[-1], draft])[-1] > _PAGE_WIDTH:
            rows.append([])
        rows[-1].append(draft)
    body += [f"<figure>{_svg(review, row)}</figure>" for row in rows]
    return whole_page("The model's drafts", body)


def picture(review: Review) -> str:
    return _svg(review, review.drafts, _left_out(review)) + "\n"


def _left_out(review: Review) -> str:
    counts = [
        (len(review.drafts), review.all_drafts, "{} of the {:,} drafts"),
        (len(review.names[:MOST_ROWS]), len(review.names), "the first {} of {:,} names"),
        (len(review.parts), review.all_parts, "the outermost {} of {:,} subformulas"),
    ]
    cuts = [text.format(shown, total) for shown, total, text in counts if shown < total]
    return f"This shows only {' and '.join(cuts)}." if cuts else ""


def _svg(review: Review, drafts: Sequence[ReviewedDraft], note: str = "") -> str:
    """Lay out the labels and the drafts on common lines, each of which is one cell high."""
    labels = _labels(review)
    *lefts, width = _edges(labels, drafts)
    is_temporal, names = review.record.logic.is_temporal, len(review.names[:MOST_ROWS])
    beliefs_line, legend_line = 7 + names, 7.6 + len(labels)
    shapes = [
        _text(_GAP, 2, "The model's confidence", _GREY),
        _text(_GAP, 3, "The checker, afterwards", _GREY),
        _text(_GAP, 4.5, "The draft, step by step" if is_temporal else "The draft", _INK, _BOLD),
        _text(_GAP, beliefs_line - 1, "What the model believes", _INK, _BOLD),
    ]
    lines = [5.5 + row for row in range(names)]
    lines += [beliefs_line + row for row in range(len(review.parts))]
    for line, (indent, label) in zip(lines, labels, strict=True):
        shapes.append(_text(_GAP + indent * _LETTER, line, label, _INK, _MONOSPACE))
    for left, draft in zip(lefts, drafts, strict=True):
        shapes += _heading(left, draft, draft.number == review.answer, legend_line - 0.6)
        shapes += _steps(left, draft) if is_temporal else []
        values = draft.values[:names].tolist()
        rows = values + draft.believed.tolist(), values + draft.actual.tolist()
        for line, *row in zip(lines, *rows, strict=True):
            for step, pair in enumerate(zip(*row, strict=True)):
                shapes.append(_cell(left + step * _CELL, line, *pair))
    shapes += _legend(legend_line, is_temporal)
    shapes += [_text(_GAP, legend_line + 1.1, note, _GREY)] if note else []
    width, height = max(width, 760), round((legend_line + 1.6 + bool(note)) * _CELL)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="13">'
        '\n<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>"
    )


def _labels(review: Review) -> list[tuple[int, str]]:
    """Give each row's indentation and text, which together fit the longest label."""
    rows = [(0, format_name(name)) for name in review.names[:MOST_ROWS]]
    for part in review.parts:
        rows.append((min(2 * part.depth, _LONGEST_LABEL // 2), review.record.text_of(part.formula)))
    room = [_LONGEST_LABEL - indent for indent, _ in rows]
    return [
        (indent, text if len(text) <= most else text[: most - 1] + "…")
        for (indent, text), most in zip(rows, room, strict=True)
    ]


def _edges(labels: Sequence[tuple[int, str]], drafts: Sequence[ReviewedDraft]) -> list[int]:
    """Give the left edge of each draft, and then the width of the whole."""
    letters = max(20, *(indent + len(text) for indent, text in labels))
    widths = (_width(draft) + _GAP for draft in drafts)
    return list(accumulate(widths, initial=2 * _GAP + letters * _LETTER))


def _width(draft: ReviewedDraft) -> int:
    return max(_NARROWEST, draft.lasso.steps * _CELL)


def _heading(left: int, draft: ReviewedDraft, is_answer: bool, last_line: float) -> Iterator[str]:
    if is_answer:
        frame = f'fill="none" stroke="{_BLUE}" stroke-width="1.5"'
        yield _box(left - 10, 0.5 * _CELL, _width(draft) + 18, (last_line - 0.3) * _CELL, frame)
    title = f"Draft {draft.number}{': answer' * is_answer}"
    yield _text(left, 1, title, _BLUE if is_answer else _INK, _BOLD)
    for share, colour in ((1, _LOOKS[FALSE][2]), (draft.confidence, _BLUE)):
        yield _box(left, 2 * _CELL + 6, 64 * share, 8, f'fill="{colour}"')
    yield _text(left + 72, 2, f"{draft.confidence:.1%}")
    yield _text(left, 3, *_VERDICTS[draft.is_correct], _BOLD)


def _steps(left: int, draft: ReviewedDraft) -> Iterator[str]:
    """Number the steps, and draw an arrow from the last back to the start of the loop."""
    steps, loop_start = draft.lasso
    for step in range(steps):
        yield _text(left + step * _CELL + 10, 4.6, str(step), _GREY, _CENTRED)
    start, end = left + loop_start * _CELL + 3, left + steps * _CELL - 5
    yield _loop(start, end, 4.6 * _CELL + 3)


def _loop(start: int, end: int, bottom: float) -> str:
    path = f"M{end} {bottom:g}v-8H{start}v8m-3 -4l3 4l3 -4"
    return f'<path d="{path}" fill="none" stroke="{_GREY}" stroke-width="1.2"/>'


def _legend(line: float, is_temporal: bool) -> Iterator[str]:
    entries = [(0, TRUE, TRUE, "true"), (72, FALSE, FALSE, "false")]
    entries += [(148, OPEN, OPEN, "open (not settled)")]
    for left, believed, actual, text in [*entries, (314, TRUE, FALSE, "believed 1, but really 0")]:
        yield _cell(_GAP + left, line, believed, actual)
        yield _text(_GAP + left + 27, line, text, _GREY)
    if is_temporal:
        yield _loop(_GAP + 512, _GAP + 532, line * _CELL + 15)
        yield _text(_GAP + 540, line, "steps that repeat for ever", _GREY)


def _cell(left: int, line: float, believed: int, actual: int) -> str:
    """Draw a value. A mistaken one has a red frame, with the true value in its corner."""
    word, sign, background, ink = _LOOKS[believed]
    top, side, style = line * _CELL, _CELL - 2, f'fill="{background}"'
    cell = _box(left, top, side, side, style) + _text(left + 10, line, sign, ink, _CENTRED)
    if believed == actual:
        return cell
    true_word, true_sign, *_ = _LOOKS[actual]
    frame = _box(left, top, side, side, f'fill="none" stroke="{_RED}" stroke-width="2"')
    corner = _box(left - 2, top - 2, 9, 11, f'fill="{_RED}"')
    corner += _text(left + 2.5, line - 0.37, true_sign, "white", f'{_CENTRED} font-size="9"')
    return f"<g><title>believed {word}, but {true_word}</title>{cell}{frame}{corner}</g>"


def _box(left: float, top: float, width: float, height: float, style: str) -> str:
    return f'<rect x="{left}" y="{top:g}" width="{width:.1f}" height="{height:g}" rx="3" {style}/>'


def _text(left: float, line: float, text: str, ink: str = _INK, style: str = "") -> str:
    return f'<text x="{left}" y="{line * _CELL + 15:g}" fill="{ink}" {style}>{_safe(text)}</text>'


def _safe(text: str) -> str:
    """Escape markup, and spell out control characters, which XML cannot hold."""
    return escape(text if text.isprintable() else repr(text)[1:-1])
