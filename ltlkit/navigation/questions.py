"""Files of questions that have many right answers, each with a list to check against."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from solvers.support.errors import InputError
from solvers.support.options import require_version
from solvers.support.yaml_nodes import Value, read_nodes

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Question:
    subject: str  # as in "a country in Europe"
    answers: Mapping[str, str]  # from each spelling, in plain form, to the answer's first

    def meaning(self, text: str) -> str | None:
        """The right answer that the text gives, if any."""
        return self.answers.get(plain(text))


def plain(text: str) -> str:
    """A reply's first line up to any comma or full stop, without case, accents or an article.

    >>> plain(' The "Côte d\\'Ivoire", I think.')
    'cote d ivoire'
    """
    first = re.split(r"[\n,;(]|\.(?:\s|$)", text.strip(), maxsplit=1)[0]
    letters = (c for c in unicodedata.normalize("NFKD", first) if not unicodedata.combining(c))
    return re.sub(r"^(?:the|an?) ", "", " ".join(re.findall(r"\w+", "".join(letters).lower())))


def read_quiz(path: Path) -> list[Question]:
    top = read_nodes(path).keyed("a file of questions", ("format_version", "questions"))
    version = top["format_version"].content if "format_version" in top else FORMAT_VERSION
    require_version({"format_version": version}, FORMAT_VERSION, path)
    if not (named := top["questions"].named("questions") if "questions" in top else {}):
        raise InputError("has no 'questions', such as 'a planet: Mercury, Venus, Earth'", path)
    return [Question(subject, _answers(value)) for subject, value in named.items()]


def _answers(value: Value) -> dict[str, str]:
    """Commas part the answers, and a `/` the spellings of one."""
    texts = [item.text("an answer") for item in value.each() if item.content is not None]
    groups = (answer.split("/") for text in texts for answer in text.split(","))
    answers = {plain(text): group[0].strip() for group in groups for text in group if plain(text)}
    if not answers:
        raise value.error("a question needs the list of its right answers")
    return answers
