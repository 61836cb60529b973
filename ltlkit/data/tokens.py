"""The tokenizer of the public API, which turns samples into padded arrays of ids.

Its ids are those of ltlkit's own transformers. Only `collate` imports torch.
"""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np

from data_gen.task import Task
from data_gen.tasks import find_task
from ltlkit.data.formulas import Formula, parse
from ltlkit.data.samples import Sample
from ltlkit.data.structure import tree_positions
from ltlkit.models.transformer.vocabulary import END, PAD, START, Vocabulary, padded
from solvers.compiled.rows import Rows
from solvers.logic.operators import ARITY, OPERATORS
from solvers.specs.deepltl import UNSATISFIABLE, task_of_answer
from solvers.support.errors import InputError, require_type

if TYPE_CHECKING:
    import torch

# Propositional logic has no braces for the mark `{0}`, and no assignment is a lone `0`.
_UNSATISFIABLE_WITHOUT_BRACES = "0"


class Batch(NamedTuple):
    """A batch has a row for each sample, in tensors from `collate` or in arrays from `arrays`."""

    source: Any  # (batch, length) the problem's ids
    padding: Any  # (batch, length) true where `source` is padded
    tree_positions: Any  # (batch, length, 2 * depth) the paths of a formula's nodes
    target: Any  # (batch, steps) `start`, the answer's ids and `end`; only `start` if it has none
    satisfiable: Any  # (batch,) false where the label says that the formula is unsatisfiable

    def to(self, device: "str | torch.device") -> "Batch":
        """Move a batch of tensors to a device."""
        return Batch(*(tensor.to(device) for tensor in self))


class Tokenizer:
    """A tokenizer numbers the tokens of a task: three special ones, the task's own, and symbols.

    The symbols come last, from the id `ordinary` on. So a token has the same id in every tokenizer
    of its task, however many `symbols` each has. `depth` is that of the tree positions.

    >>> tokenizer = Tokenizer("prop", symbols=3)
    >>> tokenizer.encode("a & !c"), len(tokenizer)
    ([6, 11, 5, 13], 14)
    >>> tokenizer.decode([tokenizer.start, 11, 4, tokenizer.end, 12])
    'a1'
    """

    pad, start, end = PAD, START, END

    def __init__(self, task: str | Task, symbols: int = 26, depth: int = 16) -> None:
        require_type(str | Task, "a string", task=task)
        require_type(int, "a whole number", symbols=symbols, depth=depth)
        self._task = find_task(task) if isinstance(task, str) else task
        if self._task.tokenizer.takes_any_name and not self._task.tokens:
            raise InputError("the tokens of pairs come from the data: use load(...).tokenizer")
        if not 0 <= symbols <= (most := len(self._task.tokenizer.symbols)):
            raise InputError(f"symbols must be from 0 to {most:,}, not {symbols}")
        self._vocabulary = Vocabulary(self._task.tokens, self._task.tokenizer, symbols=symbols)
        self.task, self.symbols, self.depth = self._task.name, symbols, depth
        self.ordinary = self._vocabulary.ordinary
        self.tokens = (*self._vocabulary.ordinary_tokens, *self._task.tokenizer.symbols[:symbols])
        self._arities = [ARITY[OPERATORS[t]] if t in OPERATORS else 0 for t in self.tokens]
        self._lacks_braces = self._task.is_tree and "{" not in self.tokens

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"Tokenizer({self.task!r}, symbols={self.symbols}, depth={self.depth})"

    def encode(self, text: str | Formula) -> list[int]:
        """Give the ids of a problem, or of an answer as a data file has it, without special ones.

        A formula may be in any syntax, and its ids are in prefix order.
        """
        if self._task.is_tree and isinstance(text, str) and text != UNSATISFIABLE:
            is_answer = task_of_answer(text) is not None or not text
            text = self._task.normalize_answer(text) if is_answer else self._problem(text)
        return self._ids(
            self._task.line_of(text) if isinstance(text, str) else self._problem(text)
        )[0]

    def decode(self, ids: Iterable[SupportsIndex], problem: str = "") -> str:
        """Write ids as a line of a data file. It stops at `end`, and skips `pad` and `start`.

        An answer of `pairs` needs its `problem`, which decides the id of each name.
        """
        require_type(Iterable, "one row of ids", ids=ids)
        numbers = []
        for each in ids.tolist() if hasattr(ids, "tolist") else ids:
            require_type(SupportsIndex, "a whole number", **{"an id": each})
            if not 0 <= (number := int(each)) < len(self):
                raise InputError(f"{number} is not an id of {self!r}, which has {len(self)}")
            if number == END:
                break
            numbers.append(number)
        task = self._task
        text = task.text_of(self._vocabulary.decode(numbers, problem and task.line_of(problem)))
        is_mark = self._lacks_braces and text == _UNSATISFIABLE_WITHOUT_BRACES
        return UNSATISFIABLE if is_mark else text

    def arrays(self, samples: Iterable[Sample | str | Formula]) -> Batch:
        """Pad samples, or problems that have no label, into one batch of numpy arrays."""
        if isinstance(samples, str | Sample) or not isinstance(samples, Iterable):
            require_type(list, "a list of samples", samples=samples)
        sources, targets, satisfiable = [], [], []
        for item in samples:
            if isinstance(item, Sample):
                problem, answer = self._ids(*map(self._task.line_of, item))
                sources.append(problem)
                targets.append([START, *answer, END])
            else:
                sources.append(self._ids(self._problem(item))[0])
                targets.append([START])
            satisfiable.append(not isinstance(item, Sample) or item.satisfiable)
        if not sources:
            raise InputError("there are no samples in this batch")
        source, target = (padded(Rows.of(ids, np.int64)) for ids in (sources, targets))
        positions = np.zeros((*source.shape, 0), np.float32)
        if self._task.is_tree:
            arities = [[self._arities[number] for number in ids] for ids in sources]
            positions = tree_positions(arities, self.depth)
        return Batch(source, source == PAD, positions, target, np.array(satisfiable))

    def collate(self, samples: Iterable[Sample | str | Formula]) -> Batch:
        """Make one batch of tensors. This is the `collate_fn` for a `DataLoader`."""
        import torch

        return Batch(*map(torch.from_numpy, self.arrays(samples)))

    def _problem(self, problem: str | Formula) -> str:
        """Write a problem as a data file would."""
        if not self._task.is_tree:
            require_type(str, "a Sample or a string", **{"a problem": problem})
            return self._task.normalize_problem(self._task.line_of(str(problem)))
        require_type(str | Formula, "a Sample, a Formula or a string", **{"a problem": problem})
        return self._task.normalize_problem(parse(problem).polish)

    def _ids(self, *lines: str) -> tuple[list[int], ...]:
        """Give the ids of a line, or of a problem and its answer."""
        if self._lacks_braces and lines[-1] == UNSATISFIABLE:
            lines = (*lines[:-1], _UNSATISFIABLE_WITHOUT_BRACES)
        try:
            vocabulary = self._vocabulary
            return vocabulary.encode_pair(*lines) if lines[1:] else (vocabulary.encode(*lines),)
        except InputError:
            if self._task.tokenizer.takes_any_name:
                raise
        tokens = chain(*map(self._task.tokenizer.tokenize, lines))
        token = next(token for token in tokens if token not in self.tokens)
        cause = f"{token!r} is not a token of {self!r}"
        if (index := self._task.tokenizer.index.get(token)) is not None:
            cause += f"; it needs symbols={index + 1}"
        elif self._task.is_tree and token.startswith('"'):
            cause += "; Formula.canonical() renames a formula to the standard symbols"
        raise InputError(cause)
