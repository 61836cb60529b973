"""A mix describes training data as shares with flags of `generate`, as in `2 --hard --aps 6`."""

import dataclasses
import math
import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from data_gen.settings import DataSettings
from solvers.support.errors import InputError
from solvers.support.options import SettingError, value_type

_NOT_PER_PART = ("count", "seed", "source", "audit", "shard", "all_test")
_FIELDS = {
    f"--{field.name.replace('_', '-')}": field
    for field in dataclasses.fields(DataSettings)
    if field.name not in _NOT_PER_PART
}


class MixPart(NamedTuple):
    share: float
    settings: DataSettings


def parse_mix(text: str, defaults: Mapping[str, object] | None = None) -> list[MixPart]:
    """Read parts that end at a new line or a `;`, and scale their shares to add up to 1.

    >>> [(part.share, part.settings.size) for part in parse_mix("3; 1 --hard")]
    [(0.75, '1..35'), (0.25, '10..35')]
    """
    parts = []
    for line in re.split(r"[;\n]", re.sub(r"#.*", "", text)):
        try:
            if words := shlex.split(line):
                parts.append(MixPart(_share(words[0]), _settings(words[1:], defaults or {})))
        except (InputError, ValueError) as error:
            raise SettingError("mix", f"has a mistake in {line.strip()!r}: {error}") from None
    if not parts:
        raise SettingError("mix", "is empty; give lines such as '2 --hard'")
    total = sum(part.share for part in parts)
    return [MixPart(share / total, settings) for share, settings in parts]


def _share(word: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", word) or not 0 < float(word) < math.inf:
        raise InputError("a part starts with its share, a number above 0")
    return float(word)


def _settings(words: list[str], defaults: Mapping[str, object]) -> DataSettings:
    values = dict(defaults)
    rest = iter(words)
    for word in rest:
        flag, _, value = word.partition("=")
        if (field := _FIELDS.get(flag.lower())) is None:
            raise InputError(f"{flag!r} is not one of {' '.join(_FIELDS)}")
        values[field.name] = value or (True if value_type(field) is bool else next(rest, None))
        if values[field.name] is None:
            raise InputError(f"{flag} needs a value")
    return DataSettings(**values)  # type: ignore[arg-type]
