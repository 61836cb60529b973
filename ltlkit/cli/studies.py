"""`ltlkit decipher` and `ltlkit navigate` run studies of other papers, which need no formulas."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli.flags import Clusters, DeviceFlag, JsonFlag, choice_option
from ltlkit.cli.terminal import print_table, printable, progress_bar, say
from ltlkit.config.settings import Precision
from ltlkit.config.shipped import PRETRAINED, locate
from solvers.support.errors import InputError
from solvers.support.files import describe, read_lines


def decipher(
    file: Annotated[Path, typer.Argument(metavar="FILE|-", help="The enciphered text.")],
    model: Annotated[str, typer.Option(metavar="RUN|NAME", help="A model of the text task.")],
    device: DeviceFlag = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Guess the plain text of a substitution cipher.

    The model must be lexinvariant (arXiv 2305.16349): it gives each character a random embedding,
    and so knows characters only from their context. Nothing checks its guess.
    """
    if not (cipher := "\n".join(read_lines(file))).strip():
        raise InputError("is empty", describe(file))
    from ltlkit.models.transformer.other_papers.decipher import Decipherer
    from ltlkit.runs.model_files import load_model
    from ltlkit.runtime.device import choose_device

    loaded, source = load_model(locate(model), choose_device(device)), model
    try:
        decipherer, source = Decipherer(loaded), describe(file)
        key = decipherer.key(cipher)
    except InputError as error:
        raise error.at(source) from None
    text = "".join(map(key.__getitem__, cipher))
    say(f"{len(cipher):,} characters, {len(key)} different; nothing has checked this reading")
    lines = map(printable, text.split("\n"))
    print(json.dumps({"text": text, "key": key}) if as_json else "\n".join(lines))


def navigate(
    file: Annotated[Path, typer.Argument(metavar="QUESTIONS.yaml", help="The questions to ask.")],
    model: Annotated[str, typer.Option(metavar="NAME|DIR", help="A Hugging Face language model.")],
    answers: Annotated[int, typer.Option(min=1, max=1000, help="Answers per question (k).")] = 20,
    clusters: Clusters = None,
    precision: Annotated[
        Precision, choice_option(help="The model's number type. auto: bf16 where it is native.")
    ] = Precision.AUTO,
    device: DeviceFlag = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Compare ways to get many answers from a language model.

    The file lists questions, each with all its right answers, and the model must follow
    instructions. In-context navigation (arXiv 2410.02284) shows the model its earlier answers and
    asks for another. It is compared with four baselines by MAP@k, the mean precision of the first 1
    to k answers.
    """
    from ltlkit.navigation.questions import read_questions

    questions = read_questions(file)
    from ltlkit.navigation.huggingface import LanguageModel
    from ltlkit.navigation.study import run_study
    from ltlkit.runtime.device import choose_device

    loaded = LanguageModel(model.removeprefix(PRETRAINED), choose_device(device), precision)
    with progress_bar("asking") as update:
        report = run_study(loaded, questions, answers, clusters, update)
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
