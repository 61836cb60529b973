"""`ltlkit decipher`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli.flags import JsonFlag
from ltlkit.cli.terminal import printable, say
from ltlkit.config.shipped import locate
from solvers.support.errors import InputError
from solvers.support.files import describe, read_lines


def decipher(
    file: Annotated[
        Path, typer.Argument(metavar="FILE|-", help="Text in which characters stand for others.")
    ],
    model: Annotated[str, typer.Option(metavar="RUN|NAME", help="A lexinvariant model of text.")],
    device: Annotated[str, typer.Option(help="Where the model runs.")] = "auto",
    as_json: JsonFlag = False,
) -> None:
    """Undo a substitution cipher, with a model's guess."""
    if not (cipher := "\n".join(read_lines(file))).strip():
        raise InputError("is empty", describe(file))
    from ltlkit.models.transformer.decipher import Decipherer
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
