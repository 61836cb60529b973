"""In these tasks, from the study of lexinvariant models, every character is a symbol.

The source is arXiv 2305.16349. An answer is the text that follows its problem, so a model of
running text can be tested on all three.
"""

import re
from collections.abc import Mapping
from random import Random
from string import ascii_uppercase, digits

from data_gen.settings import DataSettings
from data_gen.task import SequenceTask
from data_gen.tokenizers import CHARACTERS
from solvers.logic.operators import Op
from solvers.support.errors import InputError
from solvers.support.options import SettingError

_TRIPLE, _KEPT = 3, 2  # characters on either side of a permutation's arrow


class TextTask(SequenceTask):
    """Predict the next character of a text. Only the label can say whether that is right."""

    name = "text"
    tokenizer = CHARACTERS
    accepted_settings = ("source", "context")
    has_checker = False
    continues = 1

    def require_supported(self, settings: DataSettings) -> None:
        super().require_supported(settings)
        if settings.source is None:
            raise SettingError("source", "is not set: name a text file, with --from")

    def draw_sample(self, settings: DataSettings, rng: Random) -> tuple[str, str]:
        raise InputError("text is cut from a file, and cannot be drawn")

    def accepts(self, problem: list[str], answer: list[str]) -> bool:
        return False


class LookUpTask(SequenceTask):
    """Look a key up in a table: `A->2 C->4 G->5 C->` continues with `4`."""

    name = "lookup"
    tokenizer = CHARACTERS
    accepted_settings = ("size",)
    defaults: Mapping[str, object] = {"size": "4..10"}
    continues = 1

    def require_supported(self, settings: DataSettings) -> None:
        super().require_supported(settings)
        if settings.sizes[-1] > (keys := len(ascii_uppercase)):
            raise SettingError("size", f"counts the keys, of which there are {keys}")

    def draw_sample(self, settings: DataSettings, rng: Random) -> tuple[str, str]:
        keys = rng.sample(ascii_uppercase, rng.choice(settings.sizes))
        table, asked = {key: rng.choice(digits) for key in keys}, rng.choice(keys)
        problem = "".join(f"{key}->{value} " for key, value in table.items()) + f"{asked}->"
        return CHARACTERS.join(problem), CHARACTERS.join(table[asked])

    def accepts(self, problem: list[str], answer: list[str]) -> bool:
        if not re.fullmatch(r"(?:.->..)+.->", text := "".join(problem), re.DOTALL):
            raise InputError('expected pairs and a key, as in "A->2 C->4 A->"')
        table = dict(zip(text[::5], text[3::5], strict=False))
        return answer == [table.get(text[-3])]


class PermutationTask(SequenceTask):
    """Reorder characters as the examples do: `A2C->CA 4BD->D4 E7F->` continues with `FE`."""

    name = "permutation"
    tokenizer = CHARACTERS
    accepted_settings = ("size",)
    defaults: Mapping[str, object] = {"size": "4..10"}
    continues = _KEPT
    has_unordered_parts = True

    def draw_sample(self, settings: DataSettings, rng: Random) -> tuple[str, str]:
        order = rng.sample(range(_TRIPLE), _KEPT)
        count = rng.choice(settings.sizes) + 1
        triples = ("".join(rng.sample(ascii_uppercase + digits, _TRIPLE)) for _ in range(count))
        text = " ".join(f"{triple}->{''.join(triple[p] for p in order)}" for triple in triples)
        return CHARACTERS.join(text[:-_KEPT]), CHARACTERS.join(text[-_KEPT:])

    def accepts(self, problem: list[str], answer: list[str]) -> bool:
        if not re.fullmatch(r"(?:...->...)+...->", text := "".join(problem), re.DOTALL):
            raise InputError('expected examples and a triple, as in "A2C->CA 4BD->"')
        order = [text[:_TRIPLE].find(character) for character in text[5:7]]
        return answer == [text[-5:][index] for index in order]

    def as_tree(self, problem: list[int]) -> list[int]:
        """Conjoin the examples and the question, each with `U` to keep its characters in order."""
        starts = range(0, len(problem), len("A2C->CA "))
        tree = [Op.AND.value] * (len(starts) - 1)
        for start in starts:
            characters = problem[start : start + _TRIPLE] + problem[start + 5 : start + 7]
            tree += [Op.UNTIL.value] * (len(characters) - 1) + characters
        return tree
