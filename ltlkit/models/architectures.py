"""The table of architectures. It names each model's class, so reading it does not load torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ltlkit.config import settings
from ltlkit.config.settings import Architecture

if TYPE_CHECKING:
    from ltlkit.models.base import Model


@dataclass(frozen=True)
class Design:
    """How to build and set up the models of one architecture."""

    model: str  # the class that implements `Model`, as "module:name"
    view: type[settings.ModelSettings]  # the part of the flat settings that its network reads
    defaults: Mapping[str, object] = field(default_factory=dict)
    text_defaults: Mapping[str, object] = field(default_factory=dict)  # for running text
    least_gpu_work: int = 0  # of batch size * width * feed-forward, for `--device auto`

    @property
    def model_class(self) -> "type[Model]":
        found: type[Model] = resolve_name(self.model)
        return found

    def gains_from_gpu(self, chosen: settings.ModelSettings, batch_size: int) -> bool:
        """Tell whether there is enough arithmetic to outweigh the launching of GPU kernels."""
        return batch_size * chosen.width * chosen.feed_forward >= self.least_gpu_work

    @property
    def foreign_keys(self) -> set[str]:
        """The settings that only other architectures have."""
        every = {each.name for design in ARCHITECTURES.values() for each in fields(design.view)}
        return every - {each.name for each in fields(self.view)}


ARCHITECTURES = {
    Architecture.LOOPED: Design(
        "ltlkit.models.looped.adapter:LoopedModel",
        settings.LoopedSettings,
        # A step is thousands of small operations, one level of the circuits after another.
        least_gpu_work=1 << 21,
    ),
    Architecture.TRANSFORMER: Design(
        "ltlkit.models.transformer.adapter:EncoderDecoderModel", settings.EncoderDecoderSettings
    ),
    Architecture.DECODER: Design(
        "ltlkit.models.transformer.adapter:DecoderOnlyModel",
        settings.DecoderOnlySettings,
        {"loss": settings.Loss.CROSS_ENTROPY, "normalize_features": False, "decoder_layers": 3},
        {"embedding": settings.Embedding.LEXINVARIANT, "batch_size": 8, "heads": 2},
    ),
}


def design_of(chosen: settings.TrainSettings) -> Design:
    """Look up the settings' architecture. A stored run that names none is a transformer."""
    architecture = chosen.architecture or Architecture.TRANSFORMER
    design = ARCHITECTURES[architecture]
    if architecture == Architecture.TRANSFORMER and chosen.drafts:
        return replace(design, model="ltlkit.models.transformer.drafting.adapter:DraftingModel")
    return design
