"""The settings of a model and of its training. Flags, YAML keys and help all follow from these.

`TrainSettings` is the flat whole. It inherits from a typed view for each architecture, and a
network is handed it as that view. `checks.py` says which values each design accepts.
"""

import math
import re
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path

from solvers.support.options import SettingError, coerce_fields, option

DEFAULT_MINUTES = 10.0


class Architecture(StrEnum):
    DRAFTING = "drafting"
    LOOPED = "looped"
    TRANSFORMER = "transformer"
    DECODER = "decoder"  # a transformer without an encoder


class Supervision(StrEnum):
    OWN_ANSWERS = "own-answers"
    LABELS = "labels"
    SOLVER = "solver"
    OWN_ANSWERS_OR_SOLVER = "own-answers-or-solver"


class Embedding(StrEnum):
    DUAL_PART = "dual-part"
    PLAIN = "plain"
    ALPHA_RENAMING = "alpha-renaming"
    LEXINVARIANT = "lexinvariant"


class RandomMethod(StrEnum):
    HYPERCUBE = "hypercube"
    NEIGHBOURS = "neighbours"
    NORMAL = "normal"
    ORTHOGONAL = "orthogonal"


class Loss(StrEnum):
    ADACOS = "adacos"
    CROSS_ENTROPY = "cross-entropy"


class Optimizer(StrEnum):
    MUON = "muon"
    ADAMW = "adamw"


class Schedule(StrEnum):
    LINEAR = "linear"
    COSINE = "cosine"


class Precision(StrEnum):
    AUTO = "auto"
    BF16 = "bf16"
    FP32 = "fp32"


@dataclass(frozen=True)
class ModelSettings:
    """The settings that every architecture has."""

    architecture: Architecture = option(
        Architecture.TRANSFORMER,
        "One of the architectures above. Default: drafting for ltl and prop, unless a setting "
        "selects another; looped for ltlf; transformer for copy and pairs; otherwise decoder.",
    )
    width: int = option(
        64,
        "Width of the model. Default: 64; drafting: 48; looped revision 2: 32; pairs: 128.",
        minimum=2,
    )
    feed_forward: int = option(
        128,
        "Width of the feed-forward layers. Default: 128; drafting: 96; looped revision 2: 48; "
        "pairs: 256.",
        minimum=1,
    )

    def __post_init__(self) -> None:
        coerce_fields(self)


@dataclass(frozen=True)
class LoopedSettings(ModelSettings):
    """The looped network's view of the settings."""

    revision: int = option(
        1,
        "The looped network's design: 1 suits only small formulas, 2 large and structured ones "
        "too. Default: 2; ltlf: 1.",
        minimum=1,
    )
    teacher: Supervision = option(
        Supervision.OWN_ANSWERS,
        "Whether a looped network learns from its own answers, from the labels, from a solver's "
        "corrections of its answers, or from those only where no answer of its own is right.",
    )
    correction_weight: float = option(
        2.0, "The weight of the solver's corrections, against that of false conjuncts.", minimum=0
    )
    urgency_decay: float = option(
        0.97,
        "The factor by which a false conjunct's extra weight fades in an iteration.",
        minimum=0,
    )
    stay: int = option(
        32,
        "Steps for which an unsolved formula stays in a looped network's pool. Default: 32; "
        "revision 2: 6.",
        minimum=1,
    )


@dataclass(frozen=True)
class TransformerSettings(ModelSettings):
    """The settings that both transformers have."""

    embedding: Embedding = option(
        Embedding.DUAL_PART, "How a transformer embeds symbols (lexinvariant for text)."
    )
    symbols: int | None = option(
        None, "How many symbols to train with. Default: the data's.", minimum=1
    )
    random_width: int = option(
        16, "Width of a dual-part embedding's random part. Default: 16; drafting: 12.", minimum=1
    )
    random_method: RandomMethod = option(
        RandomMethod.HYPERCUBE, "How random parts are drawn. Default: hypercube; pairs: orthogonal."
    )
    redraw_every: int = option(1, "Steps between draws of the random parts; 0: never.", minimum=0)
    draw_per_sample: bool = option(
        False, "Give each training sample its own random parts. On for pairs."
    )
    symbol_heads: bool = option(
        False, "Heads start out matching and copying symbols. On for pairs."
    )
    random_share: str = option(
        "1", "Lexinvariant: the share of symbols with a random vector, or a range such as 0..1."
    )
    freeze_symbols: bool = option(False, "Never train the symbols' plain embeddings.")
    reset_every: int = option(
        0, "Steps between resets of the symbols' plain embeddings.", minimum=0
    )
    copy_head: bool = option(False, "Let the output point at tokens of the problem.")
    normalize_parts: bool = option(True, "L2-normalise the learned and the random part.")
    normalize_rows: bool = option(True, "L2-normalise each token's whole embedding.")
    normalize_features: bool = option(
        True, "L2-normalise the last features. Off for pairs, and in a decoder."
    )
    tie: bool = option(True, "Share one embedding among encoder, decoder and output.")
    loss: Loss = option(
        Loss.ADACOS, "The loss. For pairs, a decoder or a copy head: cross-entropy."
    )
    heads: int = option(4, "Attention heads (2 for text).", minimum=1)
    decoder_layers: int = option(
        2, "Decoder layers (3 for pairs, or without an encoder).", minimum=1
    )
    dropout: float = option(0.0, "Dropout after attention and feed-forward.", minimum=0)
    mask_special_tokens: bool = option(False, "Leave the start and padding tokens out of the loss.")
    length_penalty: float = option(
        0.0, "Rank beams by log-probability over length to this power.", minimum=0
    )
    precision: Precision = option(Precision.AUTO, "auto takes bf16 where it should be quicker.")

    @property
    def renames(self) -> bool:
        """Whether each training sample is renamed at random."""
        return self.embedding == Embedding.ALPHA_RENAMING

    @property
    def head_width(self) -> int:
        return self.width // self.heads

    @property
    def random_shares(self) -> tuple[float, float]:
        """The lower and the upper end of `random_share`."""
        ends = re.split(r"\s*\.\.\s*", self.random_share, maxsplit=1)
        shares = [float(end) if re.fullmatch(r"[0-9]*\.?[0-9]+", end) else -1 for end in ends]
        if not 0 <= shares[0] <= shares[-1] <= 1:
            cause = (
                f"must be a share such as 0.2 or a range such as 0..1, not {self.random_share!r}"
            )
            raise SettingError("random_share", cause)
        return shares[0], shares[-1]


@dataclass(frozen=True)
class EncoderDecoderSettings(TransformerSettings):
    """The encoder-decoder transformer's view of the settings."""

    encoder_layers: int = option(4, "Encoder layers. Default: 4; drafting: 2; pairs: 3.", minimum=1)
    tree_context: bool = option(
        True, "Add polarity and tree relations to the paper's tree positions."
    )
    neighbour_heads: bool = option(
        False, "Encoder heads start out reading a token's neighbours. On for pairs."
    )
    rotary_cross_attention: bool = option(
        False, "Use rotary positions in the decoder's attention to a formula too."
    )
    drafts: int = option(
        0,
        "The most draft answers for a formula. Default: 600 in drafting; 0 in transformer, "
        "whose encoder otherwise drafts before its decoder writes.",
        minimum=0,
    )
    stray_decay: float = option(
        0.0, "With drafts: decay, per step, of the weights that depend on the draw.", minimum=0
    )


@dataclass(frozen=True)
class DecoderOnlySettings(TransformerSettings):
    """The decoder-only transformer's view of the settings."""

    head_start: bool = option(True, "Initialise a decoder's heads to match and copy tokens.")
    probe: bool = option(True, "Beside a lexinvariant model of text, train the probe of decipher.")


@dataclass(frozen=True)
class TrainSettings(LoopedSettings, DecoderOnlySettings, EncoderDecoderSettings):
    """Every setting of `ltlkit train`, in one flat list, as flags and YAML files have them."""

    data: Path | None = option(None, "The dataset folder, in place of a config's.")
    fresh: bool = option(
        False,
        "Draw new samples for every step, with the dataset's settings, in place of train.txt.",
    )
    mix: str | None = option(
        None, "Draw new samples of several kinds: '3; 1 --hard' is 3 standard ones to 1 hard."
    )
    hold_out: Path | None = option(None, "Never train on this test set's problems, even renamed.")
    minutes: float | None = option(
        None, f"Time budget. Default: {DEFAULT_MINUTES:g}, unless steps are given.", minimum=0.001
    )
    steps: int | None = option(None, "Step budget.", minimum=1)
    init: str | None = option(None, "Fine-tune: start from this run or shipped model.")
    seed: int = option(0, "Seed of the weights, the batches and the random parts.")
    device: str = option("auto", "cpu, cuda, cuda:1, ...; auto takes CUDA where it can gain.")
    batch_size: int = option(
        64,
        "Samples per step. drafting counts places of 32 tokens, and looped revision 2 places of "
        "128 nodes. Default: 64; drafting: 56; looped revision 2: 16; text: 8.",
        minimum=1,
    )
    optimizer: Optimizer = option(
        Optimizer.MUON, "Muon for matrices and AdamW elsewhere, or AdamW."
    )
    learning_rate: float = option(
        0.005, "Peak learning rate. Default: 0.005; looped revision 2: 0.007.", minimum=0
    )
    weight_decay: float = option(
        0.05, "Weight decay of the matrices. Default: 0.05; looped revision 2: 0.1.", minimum=0
    )
    beta2: float = option(0.98, "AdamW's decay rate for the squared gradients.", minimum=0)
    warm_up_steps: int | None = option(
        None, "Steps until the peak learning rate. Default: 2% of the budget.", minimum=0
    )
    schedule: Schedule = option(
        Schedule.LINEAR,
        "How the learning rate falls: linearly over the last 70% of the budget, or along a cosine "
        "from the end of the warm-up.",
    )
    validation_samples: int = option(500, "Samples to solve and check at each report.", minimum=0)
    report_seconds: float = option(30.0, "Seconds between reports and checkpoints.", minimum=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.beta2 >= 1:
            raise SettingError("beta2", "must be less than 1")

    def progress(self, step: int, seconds: float) -> float:
        """Give the share that is spent of whichever budget ends first."""
        minutes = self.minutes or (math.inf if self.steps else DEFAULT_MINUTES)
        return max(step / (self.steps or math.inf), seconds / (60 * minutes))


_KEYS = [field.name for field in fields(TrainSettings)]
_TEACHING_KEYS = ("teacher", "correction_weight", "urgency_decay", "stay")
_RUN_KEYS = (*TrainSettings.__annotations__, *_TEACHING_KEYS, "precision")
# A fine-tuned run inherits these from its model.
MODEL_KEYS = tuple(key for key in _KEYS if key not in _RUN_KEYS)
_FREE_KEYS = ("draw_per_sample", "dropout", "length_penalty", "stray_decay")
_SCHEDULE_KEYS = ("symbols", "redraw_every", "reset_every", "freeze_symbols")
# Stored weights depend on these, so fine-tuning cannot change them.
FIXED_KEYS = tuple(key for key in MODEL_KEYS if key not in (*_FREE_KEYS, *_SCHEDULE_KEYS))
# A checkpoint depends on these, so a resumed run cannot change them.
RESUMED_KEYS = (*FIXED_KEYS, *_SCHEDULE_KEYS, "optimizer", "teacher")
