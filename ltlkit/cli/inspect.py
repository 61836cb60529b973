"""`ltlkit inspect` prints the statistics of a dataset, or of a model's output embeddings."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ltlkit.cli.flags import Clusters, JsonFlag
from ltlkit.cli.studies import print_drift
from ltlkit.cli.terminal import print_table, printable
from ltlkit.config.shipped import PRETRAINED, locate
from ltlkit.runs.run_files import WEIGHTS
from solvers.support.errors import InputError

_MOST_ROWS = 12  # A longer histogram is shown in ranges.
_HISTOGRAMS = {
    "sizes": "size",
    "propositions": "propositions",
    "operators": "token",
    "answer_tokens": "answer tokens",
    "answer_steps": "answer steps",
    "loop_steps": "loop steps",
}


def inspect(
    what: Annotated[str, typer.Argument(metavar="DATA|MODEL", help="A dataset or a model.")],
    other: Annotated[
        str | None, typer.Argument(metavar="[OTHER]", help="A model to compare with.")
    ] = None,
    unseen: Annotated[
        str | None, typer.Option(metavar="REGEX", help="The unseen tokens. Default: detected.")
    ] = None,
    clusters: Clusters = None,
    as_json: JsonFlag = False,
) -> None:
    """Describe a dataset, or a model's output embeddings.

    DATA is a dataset folder or a data file. The report gives its sizes, the overlap between its
    splits, and the scores of trivial baselines. If some formulas are unsatisfiable, it also scores
    trivial classifiers.

    MODEL is the run folder of a transformer, or hf:NAME for a model from Hugging Face. The report
    says how similar the embeddings of unseen tokens are, which are those that training never met,
    and lists the tightest clusters. With OTHER, such as a fine-tuned form of MODEL, it says instead
    how far the output embeddings have moved.
    """
    report: Mapping[str, Any]
    is_run = ((Path(what) if Path(what).exists() else locate(what)) / WEIGHTS).is_file()
    if other is not None:
        if unseen or clusters:
            raise InputError("--unseen and --clusters are for one model, and two were given")
        from ltlkit.studies.navigation.drift import compare_embeddings

        report, show = compare_embeddings(what, other), print_drift
    elif is_run or what.startswith(PRETRAINED):
        from ltlkit.studies.navigation.embeddings import describe_embeddings

        report, show = describe_embeddings(what, unseen, clusters), _print_embeddings
    elif unseen or clusters:
        raise InputError("is not a model, which --unseen and --clusters need", what)
    else:
        from data_gen.datasets import statistics

        report, show = statistics.inspect(Path(what)), _print_dataset
    if as_json:
        print(json.dumps(report))
    else:
        show(report)


def _print_embeddings(report: Mapping[str, Any]) -> None:
    def cells(group: Mapping[str, Any]) -> list[str]:
        cosine = group["mean_cosine"]
        return [f"{group['rows']:,}", "-" if cosine is None else f"{cosine:.2f}"]

    rows = [[name, *cells(report[name])] for name in ("unseen", "others")]
    print_table(["tokens", "rows", "mean cosine"], rows, numeric=True)
    print(f"\nThe tightest of {report['clusters']:,} clusters:")
    rows = [[*cells(x), " ".join(map(repr, x["tokens"]))] for x in report["tightest"]]
    print_table(["rows", "mean cosine", "first tokens"], rows)


def _print_dataset(report: Mapping[str, Any]) -> None:
    splits = report["splits"]
    counts = ("samples", "distinct", "unsatisfiable", "timed_out")
    rows = [[_words(key), *(f"{split[key]:,}" for split in splits.values())] for key in counts]
    print_table([report["task"], *splits], rows, numeric=True)
    for key, title in _HISTOGRAMS.items():
        if rows := _percent_rows([split.get(key, {}) for split in splits.values()]):
            print()
            print_table([f"% by {title}", *splits], rows, numeric=True)
    if report["overlap"]:
        rows = [
            [f"{p['of']} in {p['in']}", f"{p['identical']:,}", f"{p['up_to_renaming']:,}"]
            for p in report["overlap"]
        ]
        print()
        print_table(["overlap", "identical", "up to names and order"], rows, numeric=True)
    if scores := report.get("baselines"):
        _print_scores("% correct", scores)
        fixed = report["fixed_answer"]
        print()
        print(printable(f"The fixed answer, chosen on {fixed['chosen_on']}: {fixed['answer']}"))
    if scores := report.get("classifiers"):
        _print_scores("% of verdicts correct", scores)
        print(f"\nThese classifiers were fitted on {next(iter(scores))}.")


def _print_scores(title: str, scores: Mapping[str, Mapping[str, float]]) -> None:
    rows = [
        [_words(key), *(f"{100 * split[key]:.1f}" for split in scores.values())]
        for key in next(iter(scores.values()))
    ]
    print()
    print_table([title, *scores], rows, numeric=True)


def _words(key: str) -> str:
    return key.replace("_", " ")


def _percent_rows(histograms: list[Mapping[Any, int]]) -> list[list[str]]:
    """Make a table with a row for each key, or range of keys, and a column for each histogram."""
    keys = list(dict.fromkeys(key for histogram in histograms for key in histogram))
    groups = [[key] for key in keys]
    if keys and isinstance(keys[0], int):
        low, high = min(keys), max(keys)
        width = (high - low) // _MOST_ROWS + 1
        ranges = (range(at, min(at + width, high + 1)) for at in range(low, high + 1, width))
        groups = [list(group) for group in ranges if any(key in group for key in keys)]

    def share(histogram: Mapping[Any, int], group: list[Any]) -> str:
        count = sum(histogram.get(key, 0) for key in group)
        return f"{100 * count / sum(histogram.values()):.1f}" if count else "-"

    return [
        [f"{group[0]}..{group[-1]}" if len(group) > 1 else str(group[0])]
        + [share(histogram, group) for histogram in histograms]
        for group in groups
    ]
