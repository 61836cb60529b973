"""Packed tokens: the sequences of a batch laid end to end, so that no work goes into padding."""

from typing import NamedTuple

import torch
from torch import Tensor

_FILLERS = 64  # dummy sequences that share the spare slots, so that none of them is long


class Packing(NamedTuple):
    """Where each token of a padded batch lies in one row of slots.

    A CUDA graph needs the same number of slots for every batch. The spare ones come last, and
    belong to filler sequences, which no real token attends to and no loss counts.
    """

    is_token: Tensor  # (sequences, length), false at the padding
    starts: Tensor  # the first slot of each sequence and each filler, and then the number of slots
    places: Tensor  # (slots,) in the flattened padded batch
    positions: Tensor  # (slots,) within the sequence
    is_spare: Tensor  # (slots,)

    @classmethod
    def of(cls, is_token: Tensor, slots: int | None = None) -> "Packing":
        """Pack into so many `slots`. Without that number, it waits for the device to count."""
        ends = is_token.sum(1).cumsum(0)
        slots = int(ends[-1]) if slots is None else slots
        slot, fillers = (torch.arange(count, device=ends.device) for count in (slots, _FILLERS))
        filler_ends = ends[-1] + (slots - ends[-1]) * (fillers + 1) // _FILLERS
        starts = torch.cat([fillers[:1], ends, filler_ends])
        sequence = torch.searchsorted(starts, slot, right=True) - 1
        positions, is_spare = slot - starts[sequence], slot >= ends[-1]
        # A spare slot holds a copy of any token, so that its features stay finite.
        places = torch.where(
            is_spare, slot % is_token.numel(), sequence * is_token.shape[1] + positions
        )
        return cls(is_token, starts.int(), places, positions, is_spare)

    def pack(self, padded: Tensor) -> Tensor:
        """Turn (sequences, length, ...) into (slots, ...)."""
        return padded.flatten(0, 1).index_select(0, self.places)

    def unpack(self, packed: Tensor) -> Tensor:
        """Turn (slots, ...) into (sequences, length, ...). The padding repeats other tokens."""
        sequences, length = self.is_token.shape
        slots = self.starts[:sequences, None] + torch.arange(length, device=packed.device)
        rows = packed.index_select(0, slots.flatten().clamp(max=len(packed) - 1))
        return rows.view(sequences, length, *packed.shape[1:])
