"""Training a drafting transformer on its own drafts.

A pool holds a batch of formulas, each with a draft and the encoder's features so far. A step gives
each two more passes. Once a draft has had its passes, the encoder's proposal replaces it. So the
encoder learns long searches and many passes, while gradients flow through only two.
"""

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from ltlkit.config.settings import TrainSettings
from ltlkit.models.base import Objective
from ltlkit.models.transformer.batches import Batches, FreshBatches, pad
from ltlkit.models.transformer.embedding import DualPartEmbedding, Rows, draw_vectors
from ltlkit.models.transformer.network import DecoderState
from ltlkit.models.transformer.vocabulary import PAD
from ltlkit.models.with_drafts import drafts
from ltlkit.models.with_drafts.compiled.targets import (
    PROPOSITION,
    Nodes,
    Targets,
    targets_for,
)
from ltlkit.models.with_drafts.network import (
    DraftingTransformer,
    Opinion,
    encoding_of,
    propose,
)
from ltlkit.models.with_drafts.skeleton import Skeleton
from ltlkit.models.with_drafts.stray_weights import decay_stray_weights
from ltlkit.runtime.distributed import ProcessGroup

_PASSES_PER_STEP = 2
_DECAY_EVERY = 4  # steps, to save time
_INTAKE, _BATCH = 32, 8  # new formulas come in so many small batches, each of one length
_MOVES_ON = 0.8  # the chance of a new draft once the passes are done; the rest get further passes
_LEAVES_IF_RIGHT, _LEAVES_ANYWAY = 0.55, 0.12  # the chances that a formula then leaves instead
_DICTATED, _LONG_DRAFT = 0.25, 5  # the pool's share that the decoder writes; a number of literals
_IS_FIRST_WEIGHT, _DECODER_WEIGHT, _ROOT_WEIGHT, _LATER_WEIGHT = 0.5, 0.7, 0.3, 0.25


class _Entries(NamedTuple):
    """Formulas in training. Every tensor has a row for each, and `Skeleton`'s fields come first."""

    ids: Tensor
    negated: Tensor
    delay: Tensor
    nested: Tensor
    is_right: Tensor
    depth: Tensor
    relations: Tensor
    label: Tensor  # in the form of a draft
    draft: Tensor
    features: Tensor
    random_parts: Tensor  # (formulas, symbols, random width): each formula has its own draw
    passes: Tensor  # that the draft has had

    @property
    def skeleton(self) -> Skeleton:
        return Skeleton(*self[: len(Skeleton._fields)])

    def take(self, rows: Tensor | slice) -> "_Entries":
        return _Entries(*(field[rows] for field in self))

    def resized(self, nodes: int) -> "_Entries":
        """Pad or cut every formula to this many nodes."""
        if not (more := nodes - self.ids.shape[1]):
            return self
        *by_node, random_parts, passes = self
        padded = [functional.pad(x, (0, 0) * (x.dim() - 2) + (0, more)) for x in by_node]
        entries = _Entries(*padded, random_parts, passes)  # type: ignore[call-arg]
        return entries._replace(relations=functional.pad(entries.relations, (0, more)))


class DraftPool(Objective):
    is_packed = True
    bf16 = False  # the targets are computed on the CPU, which a step waits for anyway

    def __init__(
        self,
        network: DraftingTransformer,
        vocabulary: drafts.DraftVocabulary,
        settings: TrainSettings,
        data: Sequence[Sample] | FreshSamples,
        device: torch.device,
    ) -> None:
        self._network, self._vocabulary, self._settings = network, vocabulary, settings
        self._device, self._group = device, ProcessGroup.current()
        embedding = network.embeddings[0]
        assert isinstance(embedding, DualPartEmbedding)
        self._embedding, self._symbols = embedding, embedding.symbols
        self._size = len(range(settings.batch_size)[self._group.share])
        batching = (vocabulary, _BATCH, settings.seed, True)
        self._batches = (
            FreshBatches(data.draw, *batching)
            if isinstance(data, FreshSamples)
            else Batches(data, *batching)
        )
        self._intakes = 0
        self._waiting = self._intake()
        self._pool = self._waiting.take(slice(0))

    def loss(self, step: int) -> tuple[Tensor, int]:
        network, new = self._network, self._refill()
        if (decay := self._settings.stray_decay) and step % _DECAY_EVERY == 0:
            decay_stray_weights(network, network.readout, 1 - (1 - decay) ** _DECAY_EVERY)
        pool = self._pool
        skeleton, rows = pool.skeleton, self._embedding.rows_with(pool.random_parts)
        x = network.embed_formula(skeleton, rows) + network.embed_draft(pool.draft)
        features = network.run_passes(skeleton, x, pool.features, _PASSES_PER_STEP)

        is_node = pool.ids != PAD
        opinion, first = network.opinion(features[is_node]), self._first_occurrences(pool.ids)
        roots = is_node.sum(1).cumsum(0) - is_node.sum(1)
        first_rows = (first + roots[:, None]).where(first >= 0, -1)[is_node]
        targets = self._targets(is_node, first_rows, opinion)
        loss = _opinion_loss(opinion, targets, first_rows, pool.nested[is_node], roots)
        is_right = targets.value[roots, 0] == drafts.TRUE
        loss = loss + _DECODER_WEIGHT * self._decoder_loss(features, rows)

        logits = features.new_zeros(*pool.draft.shape, 3)
        logits[is_node] = opinion.proposal.detach()
        noise = -torch.empty_like(logits).exponential_().log()
        self._advance(features.detach(), propose(logits, _is_first(first), noise), is_right)
        return loss, new

    def state(self) -> dict[str, Tensor]:
        tensors = {"intakes": torch.tensor(self._intakes)}
        for part, entries in (("pool", self._pool), ("waiting", self._waiting)):
            tensors |= {f"{part}.{name}": x.cpu().clone() for name, x in entries._asdict().items()}
        return tensors

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._intakes = int(state["intakes"])
        self._pool, self._waiting = (
            _Entries(*(state[f"{part}.{name}"].to(self._device) for name in _Entries._fields))
            for part in ("pool", "waiting")
        )

    def _targets(self, is_node: Tensor, first_rows: Tensor, opinion: Opinion) -> Targets[Tensor]:
        pool, operators = self._pool, self._network.positions.operators
        own = operators[pool.ids[is_node].clamp(max=len(operators) - 1)]
        fields = (
            functional.pad(is_node.sum(1).cumsum(0), (1, 0)),
            own.where(first_rows < 0, PROPOSITION),
            pool.negated[is_node],
            pool.delay[is_node],
            first_rows,
            pool.draft[is_node],
            pool.label[is_node],
            _log_softmax(opinion.proposal.detach()).exp(),
        )
        nodes = Nodes(*(field.cpu().contiguous().numpy() for field in fields))
        found = targets_for(nodes, seed=int(torch.randint(1 << 62, ())))
        return Targets(*(torch.from_numpy(field).to(self._device) for field in found))

    def _decoder_loss(self, features: Tensor, rows: Rows) -> Tensor:
        """Teach the decoder to write some of the drafts, and the long ones more often."""
        pool = self._pool
        weights = 1.0 + drafts.count_literals(pool.draft).clamp(max=_LONG_DRAFT)
        chosen = weights.multinomial(math.ceil(_DICTATED * len(weights)))
        target, choices = self._vocabulary.dictation(pool.draft[chosen], pool.ids[chosen])
        encoding = encoding_of(features[chosen], pool.ids[chosen])
        assert rows.own is not None
        rows = Rows(rows.shared, rows.own[chosen])
        state = DecoderState(rows, rows, encoding)
        return self._network.dictation_loss(target[:, :-1], choices, state)

    def _advance(self, features: Tensor, proposed: Tensor, is_right: Tensor) -> None:
        """Give new drafts to the formulas that have had their passes, or let them leave."""
        pool, chances = self._pool, torch.rand(3, len(features), device=self._device)
        passes = pool.passes + _PASSES_PER_STEP
        moves_on = (passes >= self._network.passes_needed(pool.skeleton)) & (chances[0] < _MOVES_ON)
        leaves = (is_right & (chances[1] < _LEAVES_IF_RIGHT)) | (chances[2] < _LEAVES_ANYWAY)
        self._pool = pool._replace(
            draft=proposed.where(moves_on[:, None, None], pool.draft),
            features=features * ~moves_on[:, None, None],
            passes=passes * ~moves_on,
        ).take((~(moves_on & leaves)).nonzero()[:, 0])

    def _refill(self) -> int:
        """Fill the pool's free places, and return how many there were."""
        free = max(0, self._size - len(self._pool.ids))
        while len(self._waiting.ids) < free:
            self._waiting = _joined([self._waiting, self._intake()])
        self._pool = _joined([self._pool, self._waiting.take(slice(free))])
        self._waiting = self._waiting.take(slice(free, None))
        return free

    def _intake(self) -> _Entries:
        """Prepare the next few batches of samples, in a random order and with empty drafts."""
        network, settings = self._network, self._settings
        number = self._intakes * self._group.size + self._group.rank
        self._intakes += 1
        batches = [self._batches.get(number * _INTAKE + index) for index in range(_INTAKE)]
        samples = [pair for b in batches for pair in zip(*(x.tolist() for x in b), strict=True)]
        rng = Random(f"{settings.seed}/intake/{number}")
        rng.shuffle(samples)
        source, target = (pad(rows).to(self._device) for rows in zip(*samples, strict=True))
        skeleton = network.positions.skeleton(source)
        label = self._vocabulary.as_draft(target, skeleton.ids, network.steps)
        sizes = (settings.random_method, self._symbols, settings.random_width)
        parts = torch.stack([draw_vectors(*sizes, rng.getrandbits(63)) for _ in samples])
        return _Entries(
            *skeleton,
            label * _is_first(self._first_occurrences(skeleton.ids))[..., None],
            torch.zeros_like(label),
            torch.zeros(*skeleton.ids.shape, settings.width, device=self._device),
            parts.to(self._device),
            source.new_zeros(len(source)),
        )

    def _first_occurrences(self, ids: Tensor) -> Tensor:
        """Give each proposition the place of its first occurrence, and other nodes -1."""
        first = (ids[..., None] == ids[:, None]).byte().argmax(2)
        return first.where(ids >= self._vocabulary.ordinary, -1)


def _is_first(first: Tensor) -> Tensor:
    return first == torch.arange(first.shape[-1], device=first.device)


def _joined(parts: Sequence[_Entries]) -> _Entries:
    nodes = int(torch.cat([(part.ids != PAD).sum(1) for part in parts]).max())
    return _Entries(*map(torch.cat, zip(*(part.resized(nodes) for part in parts), strict=True)))


def _opinion_loss(
    opinion: Opinion, targets: Targets[Tensor], first_rows: Tensor, nested: Tensor, roots: Tensor
) -> Tensor:
    """Sum the cross-entropies of all that the encoder says. Every tensor has a row for a node."""
    steps = targets.value.shape[1]
    value = -_log_softmax(opinion.value).gather(2, targets.value[..., None])[..., 0]
    next_value = -(_log_softmax(opinion.next_value) * targets.next_value).sum(2)
    matters = binary_cross_entropy_with_logits(opinion.matters, targets.matters, reduction="none")
    # A node's later steps are read only by a temporal operator above it.
    later = torch.arange(steps, device=nested.device) > 0
    weights = torch.where(later, _LATER_WEIGHT * nested[:, None], 1.0)
    proposal = -(_log_softmax(opinion.proposal) * targets.proposal[first_rows]).sum((1, 2))
    is_first = binary_cross_entropy_with_logits(opinion.is_first, _is_first(first_rows).float())
    loss: Tensor = (
        ((value + next_value + matters) * weights).sum(1).mean()
        + (proposal * (first_rows >= 0)).sum() / (first_rows >= 0).sum().clamp(min=1) / steps**0.5
        + _IS_FIRST_WEIGHT * is_first
        + _ROOT_WEIGHT * value[roots, 0].mean()
    )
    return loss


def _log_softmax(logits: Tensor) -> Tensor:
    """Normalise over the last axis. On a CPU, torch is far quicker along a first one this short."""
    return logits.movedim(-1, 0).log_softmax(0).movedim(0, -1)
