"""The two ends that the transformers share: from tokens to vectors, and back to scores."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import Loss, TransformerSettings
from ltlkit.models.base import Network
from ltlkit.models.transformer.copy_head import CopyHead, Pointable
from ltlkit.models.transformer.embeddings import new_table
from ltlkit.models.transformer.layers import KeysValues, Layer
from ltlkit.models.transformer.losses import IGNORE, AdaCos, CrossEntropy
from ltlkit.models.transformer.probe import Probe
from ltlkit.models.transformer.vocabulary import PAD


@dataclass
class DecoderState:
    """What decoding carries from step to step. A problem's beams share all but the `cache`."""

    embedding: Tensor
    output: Tensor
    memory: list[KeysValues] = field(default_factory=list)  # per layer: the encoded problem
    visible: Tensor | None = None  # (problems, 1, 1, source length), false at padding
    pointable: Pointable | None = None
    cache: list[tuple[Tensor, ...]] = field(default_factory=list)  # per layer: the tokens so far

    def keep_beams(self, rows: Tensor) -> None:
        self.cache = [tuple(part[rows] for part in parts) for parts in self.cache]

    def keep_problems(self, rows: Tensor) -> None:
        self.memory = [(keys[rows], values[rows]) for keys, values in self.memory]
        self.visible = None if self.visible is None else self.visible[rows]
        self.pointable = self.pointable and Pointable(*(part[rows] for part in self.pointable))


class TokenNetwork(Network):
    reads_padding = True  # whether `encode` takes problems of several lengths at once

    def __init__(
        self, settings: TransformerSettings, ordinary: int, symbols: int, roles: int
    ) -> None:
        """`roles` counts the tables, the last of which is the output's. Tied, they are one."""
        super().__init__()
        self.settings, self._roles = settings, roles
        count = 1 if settings.tie else roles
        self.tables = [new_table(settings, ordinary, symbols) for _ in range(count)]
        self.embeddings = nn.ModuleList(self.tables)
        self.decoder_norm = nn.LayerNorm(settings.width)
        self.copy_head = CopyHead(settings.width) if settings.copy_head else None
        # Unnormalised rows and features each have a length near sqrt(width).
        self._has_short_rows = self.tables[0].has_short_rows
        unit_factors = self._has_short_rows + settings.normalize_features
        self.loss: AdaCos | CrossEntropy = (
            AdaCos(ordinary + symbols)
            if settings.loss == Loss.ADACOS
            else CrossEntropy(scale=math.sqrt(settings.width) ** (unit_factors - 1))
        )

    @property
    def fuses(self) -> bool:
        """Whether its layers can run as the code in `ltlkit.models.transformer.compiled`."""
        return False

    @abstractmethod
    def forward(self, source: Tensor, target: Tensor, padded: bool = True) -> Tensor:
        """The loss, on `Vocabulary.encode_sample`s. `padded` is whether `source` has any PAD."""

    @abstractmethod
    def encode(self, source: Tensor) -> DecoderState: ...

    @abstractmethod
    def decode(self, tokens: Tensor, state: DecoderState) -> Tensor:
        """Outputs (batch, length, vocabulary) for a whole answer, or for its next single token."""

    def grow(self, symbols: int) -> None:
        for table in self.tables:
            table.grow(symbols)

    def redraw(self, seed: int) -> None:
        """Untied tables still agree on the random parts."""
        for table in self.tables:
            table.redraw(seed)

    def reset_symbols(self) -> None:
        for table in self.tables:
            table.reset()

    def matrices(self) -> list[nn.Parameter]:
        """Those that mix features: not the embeddings, and not the tree positions."""
        parts = (part for part in self.modules() if isinstance(part, Layer | CopyHead | Probe))
        return [weight for part in parts for weight in part.parameters() if weight.dim() == 2]

    def rows(self, sequences: int) -> list[Tensor]:
        """For each role: (vocabulary, width), or one such table for each sequence."""
        return [table.rows(sequences) for table in self.tables] * (self._roles // len(self.tables))

    def embed(self, ids: Tensor, rows: Tensor) -> Tensor:
        scale = math.sqrt(self.settings.width) if self._has_short_rows else 1.0
        if rows.dim() > 2:
            ids = ids + rows.shape[1] * torch.arange(len(rows), device=ids.device)[:, None]
        return functional.embedding(ids, rows.flatten(0, -2) * scale)

    def outputs(self, x: Tensor, state: DecoderState) -> Tensor:
        # Symbols' cosines lie close together and are scaled by up to 100: too fine for bf16.
        with torch.autocast(x.device.type, enabled=False):
            features = normed = self.decoder_norm(x.float())
            if self.settings.normalize_features:
                features = functional.normalize(features, dim=-1)
            outputs: Tensor = features @ state.output.mT
            if self.copy_head and state.pointable:
                scale = self.loss.scale
                outputs = self.copy_head(scale * outputs, normed, state.pointable) / scale
            return outputs


def wanted_tokens(target: Tensor) -> Tensor:
    return target[:, 1:].masked_fill(target[:, 1:] == PAD, IGNORE)
