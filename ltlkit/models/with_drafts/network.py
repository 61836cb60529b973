"""The drafting transformer: the paper's network, with an encoder that revises a draft answer.

The encoder reads the formula together with a draft, running its layers several times with shared
weights (as in Universal Transformers, arXiv 1807.03819). It then judges how likely the draft is to
be right, and proposes the next one. The decoder writes the answer from the encoding of the draft
that the encoder liked best. Judgement and proposal are learned: no formula is evaluated here, and
two leaves are known to be one proposition only by the random part of their embedding.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import EncoderDecoderSettings
from ltlkit.models.transformer.embedding import Draw, Rows
from ltlkit.models.transformer.layers import CrossAttention, Layer, ListOf, SelfAttention
from ltlkit.models.transformer.network import DecoderState, Encoding, Transformer
from ltlkit.models.transformer.packing import Packing
from ltlkit.models.transformer.symbol_heads import start_copying, start_matching, start_symbol_heads
from ltlkit.models.transformer.vocabulary import PAD
from ltlkit.models.with_drafts import drafts
from ltlkit.models.with_drafts.skeleton import Skeleton, SkeletonPositions

_SURE = 0.9  # the confidence from which a draft may be the answer without further search
_PATIENCE = 2  # drafts that bring no gain after a sure one, before drafting stops
_LITERAL_DISCOUNT = 0.96  # a draft's merit is its confidence, times this for each literal
_LEAST_GAIN = 1.01  # so that rounding does not decide between two drafts of equal merit
_FULL_NOISE_AT = 4  # the first proposal is the likeliest, and later ones are sampled more freely
_ORDER_WEIGHT = 0.1  # a wrong order of literals does no harm, and a missing literal does
_SPARE_PASSES = 1  # beyond those of training


class Opinion(NamedTuple):
    """The encoder's logits about each node. Values are `OPEN`, `TRUE` or `FALSE`.

    A node's value is taken through the `!` and `X` above it, so the first node's value at step 0
    is the formula's. Only `proposal` is about the proposition itself.
    """

    value: Tensor  # (..., steps, 3) under the present draft
    proposal: Tensor  # (..., steps, 3) for the next draft
    is_first: Tensor  # (...) whether the node is the first occurrence of a proposition
    # The last two only serve as training signals.
    next_value: Tensor  # (..., steps, 3) under the next draft
    matters: Tensor  # (..., steps) whether the formula's value depends on this one


class DraftingTransformer(Transformer):
    def __init__(
        self, settings: EncoderDecoderSettings, tokens: Sequence[str], symbols: int, steps: int
    ) -> None:
        """Build it for drafts of this many time `steps`."""
        super().__init__(settings, tokens, symbols, is_tree=False)
        self.steps, self.most_drafts, self.ordinary = steps, settings.drafts, len(tokens)
        width = settings.width - settings.random_width  # nothing is added to the random parts
        self.positions = SkeletonPositions(
            tokens, width, settings.encoder_layers, settings.heads, steps
        )
        self.draft_values = nn.Linear(2 * steps, width, bias=False)
        self.draft_loop = nn.Embedding(steps, width)
        nn.init.normal_(self.draft_values.weight, std=steps**-0.35)
        nn.init.normal_(self.draft_loop.weight, std=0.3)
        self.readout = nn.Linear(settings.width, 10 * steps + 1)

        # One head of the decoder must weigh both a symbol and its time step, so heads are wider.
        wide = replace(settings, heads=settings.heads // 2, drafts=0, stray_decay=0)
        self.decoder = ListOf[Layer](
            Layer(wide, SelfAttention(wide), CrossAttention(wide))
            for _ in range(settings.decoder_layers)
        )
        if settings.symbol_heads:
            start_symbol_heads(self)
            # The last layer subtracts the symbols already written, and so looks for another.
            last = self.decoder[-1]
            assert last.cross_attention
            for layer in self.decoder:
                gain = -3.0 if layer is last else 0.0
                start_copying(layer.self_attention, 0, settings.random_width, gain)
            start_matching(last.cross_attention, 0, settings.random_width)

    def encode(
        self, source: Tensor, slots: int | None = None, draw: Draw | None = None
    ) -> DecoderState:
        """Write drafts until one is good enough, and keep the encoding of the best."""
        skeleton, rows = self.positions.skeleton(source), Rows(self.embeddings[0].weight)
        formulas = self.embed_formula(skeleton, rows)
        draft = source.new_full((*skeleton.ids.shape, self.steps), drafts.OPEN)
        best, merits = torch.zeros_like(formulas), formulas.new_full((len(source),), -1.0)
        is_sure, waited = merits > 0, torch.zeros_like(merits)
        active = torch.arange(len(source), device=source.device)
        for number in range(self.most_drafts):
            own = skeleton.take(active)
            features = self._read(own, formulas[active] + self.embed_draft(draft))
            opinion = self.opinion(features)
            confidence = opinion.value[:, 0, 0].softmax(1)[:, drafts.TRUE]
            merit = confidence * _LITERAL_DISCOUNT ** drafts.count_literals(draft)
            gains = merit > _LEAST_GAIN * merits[active]
            best[active[gains]], merits[active[gains]] = features[gains], merit[gains]
            is_sure[active[gains]] = confidence[gains] > _SURE
            waited[active] = (waited[active] + 1) * ~gains

            is_first = (opinion.is_first > 0) & (own.ids >= self.ordinary)
            proposed = propose(opinion.proposal, is_first, _fixed_noise(number, draft))
            is_settled = (proposed == draft).flatten(1).all(1) | (waited[active] >= _PATIENCE)
            goes_on = ~(is_sure[active] & is_settled)
            active, draft = active[goes_on], proposed[goes_on]
            if not len(active):
                break
        return DecoderState(rows, rows, encoding_of(best, skeleton.ids))

    def dictation_loss(self, tokens: Tensor, choices: Tensor, state: DecoderState) -> Tensor:
        """Return the decoder's loss for missing all of `choices`, and a little for their order."""
        answers = Packing.of(needed := choices[..., 0] != PAD)
        outputs = self.outputs(answers.unpack(self.run_decoder(tokens, answers, state)), state)[
            needed
        ]
        in_order: Tensor = self.loss(outputs, choices[needed][:, 0])
        is_choice = torch.zeros_like(outputs, dtype=torch.bool).scatter(1, choices[needed], True)
        log_chances = (self.loss.scale * outputs).log_softmax(1).masked_fill(~is_choice, -torch.inf)
        return in_order.lerp(-log_chances.logsumexp(1).mean(), 1 - _ORDER_WEIGHT)

    def embed_formula(self, skeleton: Skeleton, rows: Rows) -> Tensor:
        return self.embed(skeleton.ids, rows) + self._widened(self.positions(skeleton))

    def embed_draft(self, draft: Tensor) -> Tensor:
        values = torch.cat([draft == drafts.TRUE, draft == drafts.FALSE], dim=2).float()
        loop = self.draft_loop(drafts.loop_start(draft))[:, None]
        return self._widened(self.draft_values(values) + loop)

    def run_passes(self, skeleton: Skeleton, x: Tensor, features: Tensor, passes: int) -> Tensor:
        """Run the encoder several times, each on `x` plus the `features` that it last gave."""
        nodes, bias = Packing.of(skeleton.ids != PAD), self.positions.bias(skeleton)
        x, features = nodes.pack(x), nodes.pack(features)
        for _ in range(passes):
            features = self.run_encoder(x + features, nodes, None, bias)
        return nodes.unpack(features)

    def passes_needed(self, skeleton: Skeleton) -> Tensor:
        """Count the passes in which values can travel from the deepest leaf to the root."""
        return 1 - -skeleton.depth.amax(1) // len(self.encoder)

    def opinion(self, features: Tensor) -> Opinion:
        logits = self.readout(features)
        by_step = logits[..., 1:].unflatten(-1, (self.steps, 10))
        value, proposal, next_value, matters = by_step.split(3, dim=-1)
        return Opinion(value, proposal, logits[..., 0], next_value, matters[..., 0])

    def _read(self, skeleton: Skeleton, x: Tensor) -> Tensor:
        """Give each formula its own number of passes, so that no other in the batch affects it."""
        passes, features = self.passes_needed(skeleton) + _SPARE_PASSES, torch.zeros_like(x)
        for done, needed in pairwise([0, *passes.unique().tolist()]):
            rows = (passes >= needed).nonzero()[:, 0]
            own = (skeleton.take(rows), x[rows], features[rows])
            features[rows] = self.run_passes(*own, passes=needed - done)
        return features

    def _widened(self, vectors: Tensor) -> Tensor:
        return functional.pad(vectors, (0, self.settings.random_width))


def propose(logits: Tensor, is_first: Tensor, noise: Tensor) -> Tensor:
    """Sample the next draft, by adding Gumbel `noise` to the logits of an `Opinion.proposal`."""
    return drafts.rolled_up((logits + noise).argmax(3) * is_first[..., None])


def encoding_of(features: Tensor, ids: Tensor) -> Encoding:
    """Pack the features (batch, nodes, width) of a skeleton's `ids`, for the decoder."""
    nodes = Packing.of(ids != PAD)
    return Encoding(nodes.pack(features), nodes, None)


def _fixed_noise(number: int, draft: Tensor) -> Tensor:
    """Draw noise that depends only on the draft's number and on a node's place in its formula."""
    uniform = torch.rand(*draft.shape[1:], 3, generator=torch.Generator().manual_seed(number))
    return (-min(1, number / _FULL_NOISE_AT) * (-uniform.log()).log()).to(draft.device)
