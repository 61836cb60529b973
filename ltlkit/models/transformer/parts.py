"""The parts that a transformer's settings can choose. Each is imported only when it is chosen."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Protocol

from torch import Tensor

from ltlkit.config.settings import Embedding, TransformerSettings
from ltlkit.models.transformer.embedding import TokenEmbedding

# Each takes the settings, the number of ordinary tokens and the number of symbols.
EMBEDDINGS = {
    Embedding.DUAL_PART: "ltlkit.models.transformer.embedding:dual_part",
    Embedding.PLAIN: "ltlkit.models.transformer.embedding:PlainEmbedding",
    # The trainer renames each sample at random.
    Embedding.ALPHA_RENAMING: "ltlkit.models.transformer.embedding:PlainEmbedding",
    Embedding.LEXINVARIANT: "ltlkit.studies.lexinvariant:from_settings",
}
_COPY_HEAD = "ltlkit.studies.copy_head:CopyHead"

CopySource = tuple[Tensor, ...]  # what a copy head keeps of the problems, with a row for each


class Copying(Protocol):
    """A module that adds to the logits of the tokens that stand in the problem."""

    def prepare(self, ids: Tensor, features: Tensor) -> CopySource: ...
    def __call__(self, logits: Tensor, features: Tensor, problem: CopySource) -> Tensor: ...


def new_embedding(settings: TransformerSettings, ordinary: int, symbols: int) -> TokenEmbedding:
    build: Callable[..., TokenEmbedding] = resolve_name(EMBEDDINGS[settings.embedding])
    return build(settings, ordinary, symbols)


def new_copy_head(settings: TransformerSettings) -> Copying | None:
    return resolve_name(_COPY_HEAD)(settings.width) if settings.copy_head else None
