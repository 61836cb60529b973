"""Drafts, and how the decoder spells one as an answer. Nothing here evaluates a formula.

A draft (batch, nodes, steps) gives each proposition the value `OPEN`, `TRUE` or `FALSE` at each
time step, and its last step repeats for ever. Only a proposition's first occurrence holds values.
"""

import re
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ltlkit.models.transformer.vocabulary import END, START, Vocabulary
from ltlkit.models.with_drafts.skeleton import compact

OPEN, TRUE, FALSE = range(3)
TRACE_STEPS = 8  # of a draft for LTL; that of a propositional formula has one

_REPEATS = 6
_LITERAL = re.compile(r'("\w+" |[a-z] )([01]) ')


def loop_start(draft: Tensor) -> Tensor:
    """Find each draft's first step from which no proposition is both true and false."""
    later = [(draft == value).flip(2).cumsum(2) > 0 for value in (TRUE, FALSE)]
    return (later[0] & later[1]).any(1).sum(1)


def rolled_up(draft: Tensor) -> Tensor:
    """Merge the steps from `loop_start` on. The result allows no sequence that `draft` does not."""
    in_loop = _steps(draft) >= loop_start(draft)[:, None, None]
    return (draft * in_loop).amax(2, keepdim=True).where(in_loop, draft)


def count_literals(draft: Tensor) -> Tensor:
    """Count the literals that it takes to write each rolled-up draft."""
    return ((draft != OPEN) & (_steps(draft) <= loop_start(draft)[:, None, None])).sum((1, 2))


def _steps(draft: Tensor) -> Tensor:
    return torch.arange(draft.shape[2], device=draft.device)


class DraftVocabulary(Vocabulary):
    """A vocabulary in which each step of a trace is spelled like an assignment.

    The decoder writes `a1b0;c1` for `&a!b;{c}`, so it names a proposition before it gives its
    value, and need not know how many will follow.
    """

    def dictation(self, draft: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Return the decoder's input for rolled-up drafts of the nodes `ids`, and its choices.

        The input has each step's literals shuffled, and some of them repeated. So the decoder has
        to track what it has written, and cannot learn that an answer ends after five literals. The
        choices (batch, length, options) are the tokens that may come next: any proposition that
        the step still lacks, and by preference the first, which is in front.
        """
        nodes = torch.arange(ids.shape[1], device=ids.device).expand_as(ids)
        (nodes,) = compact((draft != OPEN).any(2) | (nodes == 0), nodes + 1)
        rows = torch.arange(len(ids), device=ids.device)[:, None]
        names = ids[rows, nodes - 1][:, None].expand(-1, draft.shape[2], -1)
        values = (draft[rows, nodes - 1] * (nodes > 0)[..., None]).mT  # (batch, steps, names)

        last = loop_start(draft)[:, None, None]
        order, is_written = _shuffled_with_repeats(values != OPEN, last + 1)
        marks = functional.one_hot(order, names.shape[2]) * is_written[..., None]
        is_lacking = (values != OPEN)[:, :, None] & (marks.cumsum(2) == marks)
        step_end = self.encode(";")[0] if self.has_traces else END
        ends = torch.where(_steps(draft)[:, None] == last, END, step_end)  # (batch, steps, 1)
        wanted = names.gather(2, is_lacking.byte().argmax(3)).where(is_lacking.any(3), ends)
        false, true = self.encode("01")
        truths = torch.where(values.gather(2, order) == TRUE, true, false)

        def in_line(firsts: Tensor, seconds: Tensor, ends: Tensor) -> Tensor:
            return torch.cat([torch.stack([firsts, seconds], 3).flatten(2), ends], 2).flatten(1)

        in_answer = _steps(draft)[:, None] <= last
        others = names[:, :, None].where(is_lacking, wanted[..., None]).unbind(3)
        target, *choices = compact(
            in_line(is_written & in_answer, is_written & in_answer, in_answer),
            in_line(names.gather(2, order), truths, ends),
            *(in_line(choice, truths, ends) for choice in (wanted, *others)),
        )
        return functional.pad(target, (1, 0), value=START), torch.stack(choices, dim=2)

    def as_draft(self, target: Tensor, ids: Tensor, steps: int) -> Tensor:
        """Unroll labels in Polish notation, and give their literals to every leaf among `ids`."""
        false, negation = self.encode("0!")
        step, loop = torch.zeros_like(target), torch.zeros_like(target[:, :1])
        is_false = target.roll(-1, 1) == false
        if self.has_traces:
            step_end, loop_open = self.encode(";{")
            step, is_false = (target == step_end).cumsum(1), target.roll(1, 1) == negation
            loop = (step * (target == loop_open)).amax(1, keepdim=True)
        times = torch.arange(steps, device=ids.device)
        times = times.where(times < loop, loop + (times - loop) % (step[:, -1:] + 1 - loop))
        values = (step[..., None] == times[:, None]) * (TRUE + is_false[..., None])
        is_leaf_of = (ids[..., None] == target[:, None]) & (ids[..., None] >= self.ordinary)
        return (is_leaf_of.float() @ values.float()).long().clamp(max=FALSE)

    def decode(self, ids: Iterable[int], problem: str = "") -> str:
        """Give the answer in ordinary Polish notation, or as it came if it is malformed."""
        tokens = [self._tokens[i] for i in ids if i > END]
        steps = "".join(f"{token} " for token in tokens).split("; ")
        if not self.has_traces or any(_LITERAL.sub("", step) for step in steps):
            return self._tokenizer.join(tokens)
        *prefix, loop = (_conjunction(_LITERAL.findall(step)) for step in steps)
        written = " ".join([*(f"{step} ;" for step in prefix), "{", loop, "}"])
        return self._tokenizer.join(written.split())

    @property
    def has_traces(self) -> bool:
        return ";" in self.ordinary_tokens


def _shuffled_with_repeats(is_set: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """For each row (batch, steps, names), list the names at random, and tell which to write."""
    batch, steps, count = is_set.shape
    chances = torch.rand(batch, steps, count + _REPEATS, count, device=is_set.device)
    order = (chances + is_set[:, :, None]).argmax(3)  # names that are set, if there are any
    order[..., :count] = torch.arange(count, device=is_set.device)
    # Half of the answers have no repeats, and the others up to `_REPEATS`, shared by their steps.
    repeats = torch.randint(-_REPEATS, _REPEATS + 1, (batch, 1, 1), device=is_set.device) // lengths
    is_used = torch.arange(count + _REPEATS, device=is_set.device) < count + repeats.clamp(min=0)
    shuffle = torch.rand_like(chances[..., 0]).argsort(2)
    return order.gather(2, shuffle), (is_set.gather(2, order) & is_used).gather(2, shuffle)


def _conjunction(literals: Sequence[tuple[str, str]]) -> str:
    signed = "".join(name if value == "1" else f"! {name}" for name, value in literals)
    return "& " * (len(literals) - 1) + (signed or "1")
