"""The table of designs, and the choice of one for a new run. No other code asks which one it has.

Each architecture has one design or two. A row names its classes, so the table loads no torch.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from data_gen.task import SequenceTask, Task
from ltlkit.config import checks, settings
from ltlkit.config.settings import Architecture, TrainSettings

if TYPE_CHECKING:
    from ltlkit.models.base import Model


@dataclass(frozen=True)
class Design:
    """How to build and set up the models of one design."""

    architecture: Architecture
    model: str  # the class that implements `Model`, as "module:name"
    keys: frozenset[str]  # the part of the flat settings that its network reads
    check: Callable[[TrainSettings], None]  # refuses settings that it cannot honour
    applies: Callable[[TrainSettings], bool] = lambda _: True  # within its architecture
    defaults: Mapping[str, object] = field(default_factory=dict)
    text_defaults: Mapping[str, object] = field(default_factory=dict)  # for running text
    # Only for a new model of `train`. Neither fine-tuning nor an experiment takes these.
    train_defaults: Mapping[str, object] = field(default_factory=dict)
    least_gpu_work: int = 0  # of batch size * width * feed-forward, for `--device auto`
    proposer: str | None = None  # a class that answers without torch

    @property
    def model_class(self) -> "type[Model]":
        found: type[Model] = resolve_name(self.model)
        return found

    def gains_from_gpu(self, chosen: TrainSettings, batch_size: int) -> bool:
        """Tell whether there is enough arithmetic to outweigh the launching of GPU kernels."""
        return batch_size * chosen.width * chosen.feed_forward >= self.least_gpu_work

    @property
    def foreign_keys(self) -> set[str]:
        """The settings that only other architectures have."""
        return {key for design in ARCHITECTURES.values() for key in design.keys} - self.keys


def _keys(view: type[settings.ModelSettings], *more: str) -> frozenset[str]:
    return frozenset([*(each.name for each in fields(view)), *more])


_LOOPED = Design(
    Architecture.LOOPED,
    "ltlkit.models.looped.adapter:LoopedModel",
    _keys(settings.LoopedSettings),
    checks.looped,
    # A step is thousands of small operations, one level of the circuits after another.
    least_gpu_work=1 << 21,
    proposer="ltlkit.models.looped.answering:LoopedProposer",
)

# Settings have the first design that applies to them.
ARCHITECTURES = {
    "drafting": Design(
        Architecture.DRAFTING,
        "ltlkit.models.drafting.adapter:DraftingModel",
        _keys(settings.ModelSettings, "embedding", "random_width", "encoder_layers", "drafts"),
        checks.drafting,
        defaults={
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
    "looped, revision 2": replace(
        _LOOPED,
        applies=lambda chosen: chosen.revision == 2,
        train_defaults={
            "revision": 2,
            "width": 32,
            "feed_forward": 48,
            "stay": 6,
            "batch_size": 16,
            "learning_rate": 0.007,
            "weight_decay": 0.1,
        },
    ),
    "looped": _LOOPED,
    "transformer with drafts": Design(
        Architecture.TRANSFORMER,
        "ltlkit.models.with_drafts.adapter:ModelWithDrafts",
        _keys(settings.EncoderDecoderSettings),
        checks.with_drafts,
        applies=lambda chosen: chosen.drafts > 0,
    ),
    "transformer": Design(
        Architecture.TRANSFORMER,
        "ltlkit.models.transformer.adapter:EncoderDecoderModel",
        _keys(settings.EncoderDecoderSettings),
        checks.encoder_decoder,
    ),
    "decoder": Design(
        Architecture.DECODER,
        "ltlkit.studies.adapter:DecoderOnlyModel",
        _keys(settings.DecoderOnlySettings),
        checks.transformer,
        defaults={"loss": "cross-entropy", "normalize_features": False, "decoder_layers": 3},
        text_defaults={"embedding": "lexinvariant", "batch_size": 8, "heads": 2},
    ),
}


def design_of(chosen: TrainSettings) -> Design:
    own = (row for row in ARCHITECTURES.values() if row.architecture == chosen.architecture)
    return next(design for design in own if design.applies(chosen))


def choose_design(
    given: Mapping[str, Any], task: Task | None, in_experiment: bool = False
) -> tuple[Design, str]:
    """Give the design of a new run with these settings, and the reason for its architecture.

    For `ltl` and `prop`, `train` prefers the newest designs. An experiment takes one only by name,
    because its stored work is filed under its settings, and so its file must keep its meaning.
    """
    is_ltl_or_prop = task is None or (task.logic is not None and not task.logic.is_finite)
    prefers_newest = is_ltl_or_prop and not in_experiment
    architecture, reason = _choose_architecture(given, task, prefers_newest)
    unsaid = TrainSettings(architecture, revision=2 if prefers_newest else 1)
    return design_of(replace(unsaid, **given)), reason


def alternative(chosen: TrainSettings, task: Task) -> tuple[Architecture, str] | None:
    """Name another architecture that fits the task, if there is one, and say what it gives."""
    if task.continues:
        return None
    if chosen.architecture != Architecture.TRANSFORMER:
        return Architecture.TRANSFORMER, "the paper's model"
    if task.logic:
        return choose_design({}, task)[0].architecture, "the default model"
    return Architecture.DECODER, "one without an encoder"


def _choose_architecture(
    given: Mapping[str, Any], task: Task | None, may_draft: bool
) -> tuple[Architecture, str]:
    if "architecture" in given:
        return given["architecture"], "you asked for it"
    is_default = f"it is the default for {task.name if task else 'formulas'}"
    if isinstance(task, SequenceTask):
        return Architecture.DECODER, is_default
    if task and not task.is_tree:
        return Architecture.TRANSFORMER, is_default
    of_transformers = ARCHITECTURES["looped"].foreign_keys.intersection(given)
    not_of_drafting = ARCHITECTURES["drafting"].foreign_keys.intersection(given)
    if may_draft and given.get("drafts"):
        if not not_of_drafting:
            return Architecture.DRAFTING, "you set 'drafts'"
        if keys := of_transformers & not_of_drafting:
            return Architecture.TRANSFORMER, f"drafting has no setting '{min(keys)}'"
    if of_transformers:
        return Architecture.TRANSFORMER, f"you set '{min(of_transformers)}'"
    if may_draft and not_of_drafting:
        return Architecture.LOOPED, f"you set '{min(not_of_drafting)}'"
    return Architecture.DRAFTING if may_draft else Architecture.LOOPED, is_default
