"""`ltlkit navigate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli.flags import Clusters, JsonFlag
from ltlkit.cli.terminal import print_table, progress_bar
from ltlkit.config.shipped import PRETRAINED


def navigate(
    file: Annotated[
        Path, typer.Argument(metavar="QUESTIONS.yaml", help="Questions and their right answers.")
    ],
    model: Annotated[
        str,
        typer.Option(metavar="NAME|DIR", help="A Hugging Face model that follows instructions."),
    ],
    answers: Annotated[int, typer.Option(min=1, max=1000, help="To each question: k.")] = 20,
    clusters: Clusters = None,
    device: Annotated[str, typer.Option(help="Where the model runs.")] = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Compare ways to get many answers from a language model."""
    from ltlkit.navigation.questions import read_quiz

    questions = read_quiz(file)
    from ltlkit.navigation.huggingface import Pretrained
    from ltlkit.navigation.navigate import study
    from ltlkit.runtime.device import choose_device

    loaded = Pretrained(model.removeprefix(PRETRAINED), choose_device(device))
    with progress_bar("asking") as update:
        report = study(loaded, questions, answers, clusters, update)
    if as_json:
        print(json.dumps(report))
        return
    rows = [
        [name, f"{100 * way['map']:.1f}", f"{way['distinct']:.1f}", _interval(way["gain"])]
        for name, way in report["ways"].items()
    ]
    print_table(["way", f"MAP@{answers}", "right and distinct", "against top-k"], rows, True)
    print()
    rows = [
        [place, f"{x['total']:,}", f"{100 * x['correct'] / x['total']:.1f}" if x["total"] else ""]
        for place, x in report["probe"].items()
    ]
    print_table(["ranks 11-100, by the top 10's clusters", "tokens", "% right"], rows, True)


def _interval(ends: list[float] | None) -> str:
    return f"{100 * ends[0]:+.1f} to {100 * ends[1]:+.1f}" if ends else ""
