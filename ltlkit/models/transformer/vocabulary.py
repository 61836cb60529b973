"""The mapping between a task's text and token ids. Symbols come last, so more can be added."""

from collections.abc import Iterable, Sequence

from data_gen.datasets.folder import Sample
from data_gen.tokenizers import END_OF_PROBLEM, POLISH, Tokenizer

PAD, START, END = range(3)
_SPECIAL = ("<pad>", "<start>", "<end>")


class Vocabulary:
    def __init__(
        self, task_tokens: Sequence[str], tokenizer: Tokenizer = POLISH, continues: int = 0
    ) -> None:
        self.ordinary_tokens = (*_SPECIAL, *task_tokens)
        self.ordinary = len(self.ordinary_tokens)
        self.continues = continues  # as `Task.continues`
        self._tokenizer = tokenizer
        self._tokens = [*self.ordinary_tokens, *tokenizer.symbols]
        self._ids = {token: index for index, token in enumerate(self._tokens)}
        self._ending = [self._ids[END_OF_PROBLEM]] if END_OF_PROBLEM in task_tokens else []

    def encode(self, text: str) -> list[int]:
        return [self._ids[token] for token in self._tokenizer.tokenize(text)]

    def encode_prompt(self, problem: str) -> list[int]:
        """Return the ids of all that comes before the answer."""
        ids = self.encode(problem)
        return [START, *ids] if self.continues else [*ids, *self._ending, START]

    def encode_sample(self, sample: Sample) -> tuple[list[int], list[int]]:
        """Return the source, which is only read, and the target, which the model learns to write.

        The target's first token is given. For running text, the source is empty.
        """
        prompt, answer = self.encode_prompt(sample.problem), self.encode(sample.answer)
        return ([], prompt + answer) if self.continues else (prompt[:-1], [START, *answer, END])

    def decode(self, ids: Iterable[int]) -> str:
        return self._tokenizer.join(self._tokens[i] for i in ids if i >= len(_SPECIAL))
