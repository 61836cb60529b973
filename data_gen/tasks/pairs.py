"""The user's own task, which is a file of problems with their answers, and a pattern for names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice
from typing import Any

from data_gen.settings import DataSettings
from data_gen.symbols import MAX_SYMBOLS
from data_gen.task import MAX_TOKENS, Task
from data_gen.tokenizers import END_OF_PROBLEM, Census
from data_gen.words import Neighbours, Words, line_of, new_name, text_of
from solvers.support.errors import InputError
from solvers.support.options import SettingError

MAX_ORDINARY = 50_000
_SPACING_SAMPLES = 2000


class PairsTask(Task):
    """A dataset's task knows only its pattern. A model's also has the tokens that it learned."""

    name = "pairs"
    tokenizer: Words
    accepted_settings = ("source", "symbols")
    has_checker = False
    model_defaults: Mapping[str, object] = {
        "width": 128,
        "feed_forward": 256,
        "encoder_layers": 3,
        "decoder_layers": 3,
        "random_method": "orthogonal",
        "loss": "cross-entropy",
        "normalize_features": False,
        "symbol_heads": True,
        "neighbour_heads": True,
        "draw_per_sample": True,
    }

    def __init__(
        self,
        pattern: str = "",
        tokens: Sequence[str] = (),
        names: Sequence[str] = (),
        unspaced: Sequence[Neighbours] = (),
    ) -> None:
        self.tokens, self.tokenizer = tuple(tokens), Words(pattern, tuple(names), unspaced)

    def require_supported(self, settings: DataSettings) -> None:
        super().require_supported(settings)
        if settings.source is None:
            raise SettingError("source", "is not set: name a file of pairs, with --from")
        if not settings.symbols:
            raise SettingError(
                "symbols", r"is not set: give the names' pattern, as in --symbols 'v\d+'"
            )

    def configured(self, stored: Mapping[str, Any]) -> "PairsTask":
        if not isinstance(pattern := stored.get("symbols"), str):
            raise InputError("the pattern of names, 'symbols', is missing")
        unspaced = [(left, right) for left, right in stored.get("unspaced", ())]
        return PairsTask(pattern, stored.get("tokens", ()), stored.get("names", ()), unspaced)

    @property
    def vocabulary(self) -> dict[str, Any]:
        words = self.tokenizer
        unspaced = sorted(map(list, words.unspaced))
        return {"symbols": words.pattern, "names": list(words.symbols), "unspaced": unspaced}

    def tested_on(self, other: Task) -> Task:
        assert isinstance(other, PairsTask)
        stored = {**self.vocabulary, "tokens": self.tokens, "symbols": other.tokenizer.pattern}
        return self.configured(stored).judged_by(other.judge)

    def fitted(
        self, census: Census, answers: Sequence[str], symbols: int | None, base: Task | None = None
    ) -> "PairsTask":
        """Learn the ordinary tokens and the spacing, and give the commonest names a row each.

        There are rows for the names of any one problem, and at least `symbols`; or for all names,
        if that is None. A `base` that is fine-tuned keeps its tokens and its rows.
        """
        words, counts = self.tokenizer, census.in_problems
        ordinary = sorted(x for x in {*counts, *census.in_answers} if not words.is_symbol(x))
        tokens = [END_OF_PROBLEM, *ordinary, *map(new_name, range(1, census.most_new_names + 1))]
        kept = base.tokenizer.symbols if base else ()
        if base and (unknown := set(tokens).difference(base.tokens)):
            cause = f"has the ordinary token {min(unknown)!r}, which the model does not know"
            raise InputError(f"{cause}; train a new model on all of the data")
        names = list(dict.fromkeys([*kept, *commonest_names(words, counts)]))
        wanted = len(names[:MAX_SYMBOLS]) if symbols is None else symbols
        rows = max(1, census.most_names, len(kept), wanted)
        names = list(islice(chain(names, words.unused_names(names)), rows))
        unspaced = words.spacing_of(answers[:: len(answers) // _SPACING_SAMPLES + 1])
        return PairsTask(words.pattern, base.tokens if base else tokens, names, unspaced)

    line_of, text_of = staticmethod(line_of), staticmethod(text_of)

    def normalize_problem(self, text: str) -> str:
        if not text_of(line := self.normalize_answer(text)):
            raise InputError("the problem is empty")
        return line

    def normalize_answer(self, text: str) -> str:
        line = line_of(text_of(text.strip()))
        if len(line) > MAX_SYMBOLS:  # A shorter one is within both limits.
            if (size := len(self.tokenizer.tokenize(line))) > MAX_TOKENS:
                cause = f"has {size:,} tokens, which is past the limit of {MAX_TOKENS:,}"
                raise InputError(f"{line[:40]}... {cause}")
            if len(self.tokenizer.names_in(line)) > MAX_SYMBOLS:
                raise InputError(f"{line[:40]}... is past the limit of {MAX_SYMBOLS:,} names")
        return line

    def is_correct(self, problem: str, answer: str) -> bool:
        return False  # Only the label or the user's judge can tell.

    def is_label(self, problem: str, answer: str, label: str) -> bool:
        """Compare the tokens, up to a renaming of the names that are not the problem's."""
        words = self.tokenizer
        own = words.names_in(problem)
        first, second = (words.numbered(words.tokenize(line), own) for line in (answer, label))
        return first == second and bool(answer)  # Even an empty answer has a line.


def commonest_names(words: Words, counts: Counter[str]) -> list[str]:
    return sorted(filter(words.is_symbol, counts), key=lambda name: (-counts[name], name))
