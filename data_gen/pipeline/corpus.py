"""This module reads a user's text for the `text` task, and reduces it to the models' alphabet."""

import logging
import unicodedata
from collections import Counter
from pathlib import Path

from data_gen.tokenizers import CHARACTERS
from solvers.support.errors import InputError
from solvers.support.files import describe, read_lines

MAX_BYTES = 1 << 30
_MAX_UNKNOWN_SHARE = 0.01  # the share of characters that may be lost
_RARE_SHARE = 1e-5  # one stray letter of another script would cost a model hundreds of embeddings
_LOOK_ALIKES = {"\t": " ", "\u2018": "'", "\u2019": "'", "\u2013": "-", "\u2014": "--"}
_LOOK_ALIKES |= dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')


def read_corpus(path: Path) -> str:
    """Read a text, replacing each character outside the alphabet by its plain form or a space."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(f"is past the limit of {MAX_BYTES:,} bytes", path)
    lines = [unicodedata.normalize("NFC", line) for line in read_lines(path)]
    text = "\n".join(lines)
    counts = Counter(text)
    forms = {
        character: _plain_form(character, is_rare=count < _RARE_SHARE * len(text))
        for character, count in counts.items()
    }
    if unknown := {character for character, form in forms.items() if form is None}:
        count = sum(counts[character] for character in unknown)
        number, line = next(x for x in enumerate(lines, 1) if not unknown.isdisjoint(x[1]))
        cause = (
            f"{min(unknown.intersection(line))!r} is neither ASCII nor a Latin, Greek or "
            f"Cyrillic letter that is common here; the file has {count:,} such characters"
        )
        error = InputError(cause, describe(path), number)
        if count > _MAX_UNKNOWN_SHARE * len(text):
            raise error
        logging.getLogger("ltlkit").warning("%s, which are read as spaces", error)
    return text.translate({ord(character): form or " " for character, form in forms.items()})


def _plain_form(character: str, is_rare: bool) -> str | None:
    def is_kept(part: str) -> bool:
        return part in CHARACTERS.index and (part.isascii() or not is_rare)

    if is_kept(character):
        return character
    parts = unicodedata.normalize("NFKD", _LOOK_ALIKES.get(character, character))
    return "".join(filter(is_kept, parts)) or None
