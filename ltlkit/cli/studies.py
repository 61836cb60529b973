"""`ltlkit decipher` and `ltlkit navigate` run studies of other papers."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ltlkit.cli.flags import Clusters, DeviceFlag, JsonFlag, choice_option
from ltlkit.cli.terminal import counted, print_table, printable, progress_bar, say
from ltlkit.config.settings import Precision
from ltlkit.config.shipped import PRETRAINED, locate
from solvers.support.errors import InputError
from solvers.support.files import describe, inner_suffix, read_lines

_PROMPT_SUFFIXES = (".jsonl", ".ndjson")
_ANSWER_TOKENS = 64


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
    from ltlkit.runs.model_files import load_model
    from ltlkit.runtime.device import choose_device
    from ltlkit.studies.decipher import Decipherer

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
    file: Annotated[
        Path,
        typer.Argument(
            metavar="QUESTIONS.yaml|PROMPTS.jsonl", help="Questions, or exported prompts."
        ),
    ],
    model: Annotated[str, typer.Option(metavar="NAME|DIR", help="A Hugging Face language model.")],
    answers: Annotated[int, typer.Option(min=1, max=1000, help="Answers per question (k).")] = 20,
    clusters: Clusters = None,
    answer_tokens: Annotated[
        int | None,
        typer.Option(
            min=1, help=f"The longest answer to a formula, in tokens. Default: {_ANSWER_TOKENS}."
        ),
    ] = None,
    reasoning: Annotated[
        int, typer.Option(min=0, help="Tokens of reasoning before each answer to a formula.")
    ] = 0,
    precision: Annotated[
        Precision, choice_option(help="The model's number type. auto: bf16 where it is native.")
    ] = Precision.AUTO,
    device: DeviceFlag = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Compare ways to get many answers from a language model.

    In-context navigation (arXiv 2410.02284) shows the model its earlier answers and asks for
    another, so the model must follow instructions. It is compared with baselines by MAP@k, the mean
    precision of the first 1 to k answers.

    A YAML file lists questions, each with all its right answers. A .jsonl file from export
    --prompts has formulas, and for those the answers also take a majority vote. The checker only
    scores them.
    """
    from ltlkit.studies.navigation.formula_prompts import read_prompts
    from ltlkit.studies.navigation.questions import read_questions

    has_formulas = inner_suffix(file) in _PROMPT_SUFFIXES
    if has_formulas and clusters:
        raise InputError("has formulas, and --clusters is for questions", describe(file))
    if not has_formulas and (answer_tokens or reasoning):
        cause = "is not a .jsonl file of prompts, which --answer-tokens and --reasoning need"
        raise InputError(cause, describe(file))
    prompts, questions = (read_prompts(file), []) if has_formulas else ([], read_questions(file))
    from ltlkit.runtime.device import choose_device
    from ltlkit.studies.navigation.formula_study import run_formula_study
    from ltlkit.studies.navigation.huggingface import LanguageModel
    from ltlkit.studies.navigation.study import run_study

    loaded = LanguageModel(model.removeprefix(PRETRAINED), choose_device(device), precision)
    with progress_bar("asking") as update:
        if has_formulas:
            longest = answer_tokens or _ANSWER_TOKENS
            report = run_formula_study(loaded, prompts, answers, longest, reasoning, update)
        else:
            report = run_study(loaded, questions, answers, clusters, update)
    if as_json:
        print(json.dumps(report))
    else:
        (_print_formula_study if has_formulas else _print_study)(report)


def print_drift(report: Mapping[str, Any]) -> None:
    """Print the report of `inspect` on two models."""
    near, cosine = report["neighbours"], report["cosine"]
    title = f"% kept of a token's {near['count']} nearest neighbours"
    rows = [[title, _percent(near["kept"]), _percent(near["chance"])]]
    if cosine:
        rows += [
            [
                "mean cosine of a token's two rows",
                *(f"{cosine[x]:z.3f}" for x in ("mean", "chance")),
            ],
            ["lowest cosine", f"{cosine['lowest']:z.3f}", ""],
            ["% change of the output rows", _percent(report["change"]["rows"]), ""],
            ["% change of the other matrices", _percent(report["change"]["layers"]), ""],
        ]
    print_table([f"{report['tokens']:,} shared tokens", "measured", "by chance"], rows, True)
    if cosine:
        print(printable(f"Moved most: {' '.join(map(repr, report['moved_most']))}"))
    else:
        say("note: the rows differ in width, so only their neighbours are compared")


def _print_study(report: Mapping[str, Any]) -> None:
    rows = [
        [name, _percent(way["map"]), f"{way['distinct']:.1f}", _interval(way["gain"])]
        for name, way in report["ways"].items()
    ]
    print_table(["way", f"MAP@{report['k']}", "right and distinct", "against top-k"], rows, True)
    print()
    rows = [
        [place, f"{x['total']:,}", _percent(x["correct"] / x["total"]) if x["total"] else ""]
        for place, x in report["probe"].items()
    ]
    print_table(["ranks 11-100, by the top 10's clusters", "tokens", "% right"], rows, True)
    if report["probe_gain"]:
        print(f"outside minus inside, over the questions: {_interval(report['probe_gain'])}")


def _print_formula_study(report: Mapping[str, Any]) -> None:
    ways, title = report["ways"].items(), counted(len(report["formulas"]), "formula")
    rows = [
        [
            name,
            *(_percent(way[key]) for key in ("map", "any")),
            f"{way['distinct']:.2f}",
            _interval(way["gains"]["distinct"], 1, 2),
        ]
        for name, way in ways
    ]
    header = [f"MAP@{report['k']}", "% any correct", "distinct correct", "against sampling"]
    print_table([title, *header], rows, True)
    print()
    rows = [[name, _percent(way["vote"]), _interval(way["gains"]["vote"])] for name, way in ways]
    print_table(["majority vote", "% correct", "against sampling"], rows, True)
    say("'any correct' needs a checker to pick the answer, and the vote does not")


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def _interval(ends: list[float] | None, scale: int = 100, digits: int = 1) -> str:
    return " to ".join(f"{scale * end:+.{digits}f}" for end in ends or ())
