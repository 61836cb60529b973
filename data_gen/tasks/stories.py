"""This task asks about short stories, in which people's names are the interchangeable tokens.

`Alla takes the key. Bela meets Alla. the latter hands over everything. who held the key?` has the
answer `Alla Bela`. For that, a reader must match names and resolve "the former" and "the latter".
"""

import re
from collections.abc import Mapping
from itertools import pairwise, product
from random import Random

from data_gen.settings import DataSettings
from data_gen.task import SequenceTask
from data_gen.words import SENTENCES, Words
from solvers.support.errors import InputError
from solvers.support.options import SettingError

_THINGS = ("key", "book", "coin")
_WORDS = "takes the meets former latter hands over everything to who held . ?"
_SYLLABLES = (
    ["", "n", "s", "l", "r", "th", "na", "ra", "d", "k"],
    ["la", "ri", "no", "mi", "ve", "da", "so", "ti", "ru", "ne"],
    ["Al", "Be", "Ca", "Do", "El", "Fa", "Gi", "Ha", "Jo", "Ki"],
)
NAMES = tuple("".join(reversed(parts)) for parts in product(*_SYLLABLES))

_NAME, _THING = r"([A-Z]\w+)", f"({'|'.join(_THINGS)})"
_EVENT = re.compile(
    rf"{_NAME} (?:takes the {_THING}|hands everything to {_NAME}"
    rf"|meets {_NAME}\. the (former|latter) hands over everything)\. "
)
_QUESTION = re.compile(rf"who held the {_THING}\?")


class StoriesTask(SequenceTask):
    name = "stories"
    tokens = (*_WORDS.split(), *_THINGS)
    tokenizer = Words("[A-Z][a-z]+", NAMES, SENTENCES, takes_any_name=False)
    accepted_settings = ("aps", "size", "skip_symbols")
    defaults: Mapping[str, object] = {"aps": 20, "size": "2..6"}

    def require_supported(self, settings: DataSettings) -> None:
        super().require_supported(settings)
        if settings.sizes.start < 2:
            raise SettingError("size", "counts a story's people, and must start at 2 or more")
        self._require_pool(settings, settings.sizes[-1])

    def draw_sample(self, settings: DataSettings, rng: Random) -> tuple[str, str]:
        """Pass each thing along its own chain of people, and interleave the events at random."""
        people = rng.sample(self._pool(settings), rng.choice(settings.sizes))
        things = rng.sample(_THINGS, rng.randint(2, min(len(people), len(_THINGS))))
        turns = things + rng.choices(things, k=len(people) - len(things))
        holders = {t: [p for p, x in zip(people, turns, strict=True) if x == t] for t in things}

        def handover(giver: str, receiver: str) -> str:
            ways = [
                f"{giver} hands everything to {receiver}.",
                f"{giver} meets {receiver}. the former hands over everything.",
                f"{receiver} meets {giver}. the latter hands over everything.",
            ]
            return rng.choice(ways)

        events = {
            thing: iter([f"{line[0]} takes the {thing}.", *(handover(*p) for p in pairwise(line))])
            for thing, line in holders.items()
        }
        story = [next(events[thing]) for thing in rng.sample(turns, len(turns))]
        asked = rng.choice(things)
        return " ".join([*story, f"who held the {asked}?"]), " ".join(holders[asked])

    def accepts(self, problem: list[str], answer: list[str]) -> bool:
        story, position = self.tokenizer.join(problem), 0
        holders: dict[str, list[str]] = {thing: [] for thing in _THINGS}
        while event := _EVENT.match(story, position):
            (first, thing, receiver, met, which), position = event.groups(), event.end()
            giver, receiver = (met, first) if which == "latter" else (first, receiver or met)
            if thing:
                holders[thing].append(first)
            for line in () if thing else holders.values():
                if line[-1:] == [giver]:
                    line.append(receiver)
        if not (question := _QUESTION.fullmatch(story, position)):
            raise InputError(f"expected an event or the question at {story[position:][:40]!r}")
        return answer == holders[question[1]]
