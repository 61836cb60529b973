"""The table of architectures. It names each model's class, so reading it does not load torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ltlkit.config import settings
from ltlkit.config.settings import Architecture
from solvers.support.options import as_plain

if TYPE_CHECKING:
    from ltlkit.models.base import Model


@dataclass(frozen=True)
class Design:
    """How to build and set up the models of one architecture."""

    model: str  # the class that implements `Model`, as "module:name"
    keys: frozenset[str]  # the part of the flat settings that its network reads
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
        return {key for design in ARCHITECTURES.values() for key in design.keys} - self.keys


def _keys(view: type[settings.ModelSettings], *more: str) -> frozenset[str]:
    return frozenset([*(each.name for each in fields(view)), *more])


ARCHITECTURES = {
    Architecture.DRAFTING: Design(
        "ltlkit.models.drafting.adapter:DraftingModel",
        _keys(settings.ModelSettings, "embedding", "random_width", "encoder_layers", "drafts"),
        {
            "width": 48,
            "feed_forward": 96,
            "random_width": 12,
            "encoder_layers": 2,
            "drafts": 600,
            "batch_size": 56,
        },
        # A step is hundreds of small operations, and waits for targets from the CPU.
        least_gpu_work=1 << 21,
    ),
    Architecture.LOOPED: Design(
        "ltlkit.models.looped.adapter:LoopedModel",
        _keys(settings.LoopedSettings),
        # A step is thousands of small operations, one level of the circuits after another.
        least_gpu_work=1 << 21,
    ),
    Architecture.TRANSFORMER: Design(
        "ltlkit.models.transformer.adapter:EncoderDecoderModel",
        _keys(settings.EncoderDecoderSettings),
    ),
    Architecture.DECODER: Design(
        "ltlkit.studies.adapter:DecoderOnlyModel",
        _keys(settings.DecoderOnlySettings),
        {"loss": settings.Loss.CROSS_ENTROPY, "normalize_features": False, "decoder_layers": 3},
        {"embedding": settings.Embedding.LEXINVARIANT, "batch_size": 8, "heads": 2},
    ),
}

# A new looped run in revision 2 starts from these, as the shipped models' curriculum did.
# `TrainSettings` keeps those of revision 1, which a stored run or an experiment means by default.
REVISION_2_DEFAULTS = {
    "revision": 2,
    "width": 32,
    "feed_forward": 48,
    "stay": 6,
    "batch_size": 16,
    "learning_rate": 0.007,
    "weight_decay": 0.1,
}


def design_of(chosen: settings.TrainSettings) -> Design:
    """Look up the settings' architecture. A stored run that names none is a transformer."""
    architecture = chosen.architecture or Architecture.TRANSFORMER
    design = ARCHITECTURES[architecture]
    if architecture == Architecture.TRANSFORMER and chosen.drafts:
        model = "ltlkit.models.with_drafts.adapter:ModelWithDrafts"
        return replace(design, model=model)
    return design


def own_settings(chosen: settings.TrainSettings) -> dict[str, Any]:
    """Give the settings that apply to their architecture, as values that YAML can hold."""
    foreign = design_of(chosen).foreign_keys
    return {key: value for key, value in as_plain(chosen).items() if key not in foreign}
