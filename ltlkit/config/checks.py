"""What each design asks of its settings. Its row in the table of architectures names its check."""

from data_gen.symbols import MAX_SYMBOLS
from ltlkit.config.settings import (
    Embedding,
    EncoderDecoderSettings,
    LoopedSettings,
    Loss,
    TransformerSettings,
)
from solvers.support.options import SettingError

_STRAY_DECAY_NEEDS = "needs drafts, symbol_heads, and a random part no wider than a head"


def looped(settings: LoopedSettings) -> None:
    _require(settings.revision <= 2, "revision", f"must be 1 or 2, not {settings.revision}")
    _require(settings.urgency_decay <= 1, "urgency_decay", "must be at most 1")


def drafting(settings: EncoderDecoderSettings) -> None:
    is_dual_part = settings.embedding == Embedding.DUAL_PART
    _require(is_dual_part, "embedding", "must be dual-part in the drafting transformer")
    _require(settings.drafts >= 1, "drafts", "must be at least 1 in the drafting transformer")


def transformer(settings: TransformerSettings) -> None:
    """Check what the encoder-decoder and the decoder have in common."""
    cause = f"({settings.width}) must be a multiple of twice the number of heads ({settings.heads})"
    _require(settings.width % (2 * settings.heads) == 0, "width", cause)
    _require(settings.dropout < 1, "dropout", "must be less than 1")
    if settings.loss == Loss.ADACOS:
        for key in ("normalize_rows", "normalize_features"):
            cause = "can be off only with the cross-entropy loss: AdaCos needs cosines"
            _require(getattr(settings, key), key, cause)
        _refuse(settings, ["copy_head"], "needs the cross-entropy loss")
    _embedding(settings)


def encoder_decoder(settings: EncoderDecoderSettings) -> None:
    transformer(settings)
    _refuse(settings, ["stray_decay"], _STRAY_DECAY_NEEDS)


def with_drafts(settings: EncoderDecoderSettings) -> None:
    transformer(settings)
    _require(settings.embedding == Embedding.DUAL_PART, "drafts", "needs the dual-part embedding")
    fits = settings.heads % 2 == 0 and settings.tie and not settings.copy_head
    _require(fits, "drafts", "needs an even number of heads, tie, and no copy head")
    are_unset = settings.redraw_every == 1 and settings.tree_context
    _require(are_unset, "drafts", "has its own draws and tree positions; leave those unset")
    others = ["rotary_cross_attention", "mask_special_tokens", "neighbour_heads"]
    _refuse(settings, others, "cannot go with drafts")
    _require(settings.stray_decay < 1, "stray_decay", "must be less than 1")
    if not settings.symbol_heads or settings.random_width > settings.head_width:
        _refuse(settings, ["stray_decay"], _STRAY_DECAY_NEEDS)


def _embedding(settings: TransformerSettings) -> None:
    embedding, redraws = settings.embedding, settings.redraw_every > 0
    has_room = (settings.symbols or 0) <= MAX_SYMBOLS
    _require(has_room, "symbols", f"is past the limit of {MAX_SYMBOLS}")
    if embedding == Embedding.DUAL_PART:
        fits = settings.random_width < settings.width
        _require(fits, "random_width", f"must be less than width ({settings.width})")
        if settings.draw_per_sample:
            _require(redraws, "redraw_every", "cannot be 0 if each sample has a draw")
    else:
        _refuse(settings, ["draw_per_sample", "symbol_heads"], "needs the dual-part embedding")
    is_all_random = settings.random_shares == (1, 1)
    if embedding == Embedding.LEXINVARIANT:
        _require(redraws, "redraw_every", "cannot be 0: each lexinvariant sequence has a draw")
    else:
        _require(is_all_random, "random_share", "needs the lexinvariant embedding")
    if embedding in (Embedding.DUAL_PART, Embedding.LEXINVARIANT):
        cause = "needs a learned row for each symbol: the plain embedding"
        _refuse(settings, ["freeze_symbols", "reset_every"], cause)


def _require(holds: bool, key: str, cause: str) -> None:
    if not holds:
        raise SettingError(key, cause)


def _refuse(settings: TransformerSettings, keys: list[str], cause: str) -> None:
    """Require each of these settings to be off, or 0."""
    for key in keys:
        _require(not getattr(settings, key), key, cause)
