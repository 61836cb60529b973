"""This module reads questions that have many right answers, each with the list of them all."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from solvers.support.errors import InputError
from solvers.support.options import require_version
from solvers.support.yaml_nodes import Value, read_yaml_tree

FORMAT_VERSION = 1
ANSWER_END = re.compile(r"[\n,;(]|\.\s")


@dataclass(frozen=True)
class OpenQuestion:
    """A question asks for an example of its `subject`, such as "a country in Europe".

    `answers` maps each normalized spelling of a right answer to that answer's first spelling.
    """

    subject: str
    answers: Mapping[str, str]

    def match(self, text: str) -> str | None:
        """Return the right answer that the text gives, if it gives one."""
        return self.answers.get(normalize(text))


def normalize(text: str) -> str:
    """Cut a reply at its first comma, full stop or line end, and drop case, accents and article.

    >>> normalize(' The "Côte d\\'Ivoire", I think.')
    'cote d ivoire'
    """
    first = ANSWER_END.split(text.strip(), maxsplit=1)[0]
    letters = (c for c in unicodedata.normalize("NFKD", first) if not unicodedata.combining(c))
    return re.sub(r"^(?:the|an?) ", "", " ".join(re.findall(r"\w+", "".join(letters).lower())))


def read_questions(path: Path) -> list[OpenQuestion]:
    top = read_yaml_tree(path).keyed("a file of questions", ("format_version", "questions"))
    version = top["format_version"].content if "format_version" in top else FORMAT_VERSION
    require_version({"format_version": version}, FORMAT_VERSION, path)
    if not (named := top["questions"].named("questions") if "questions" in top else {}):
        raise InputError("has no 'questions', such as 'a planet: Mercury, Venus, Earth'", path)
    return [OpenQuestion(subject, _answers(value)) for subject, value in named.items()]


def _answers(value: Value) -> dict[str, str]:
    """Read a list in which commas separate the answers, and a `/` the spellings of one."""
    texts = [item.text("an answer") for item in value.each() if item.content is not None]
    groups = (answer.split("/") for text in texts for answer in text.split(","))
    answers = {normalize(x): group[0].strip() for group in groups for x in group if normalize(x)}
    if not answers:
        raise value.error("a question needs the list of its right answers")
    return answers
