"""The kinds of model. Each holds a network, its task and settings, and can `propose` answers."""

from collections.abc import Sequence

from data_gen.task import Task
from ltlkit.config.metadata import TrainingMetadata
from ltlkit.config.settings import Architecture, TrainSettings
from ltlkit.models.looped.adapter import LoopedModel
from ltlkit.models.transformer.adapter import TransformerModel

Model = LoopedModel | TransformerModel


def model_class(settings: TrainSettings) -> type[Model]:
    """A stored run that names no architecture is a transformer."""
    return LoopedModel if settings.architecture == Architecture.LOOPED else TransformerModel


def new_model(
    task: Task, tokens: Sequence[str], settings: TrainSettings, metadata: TrainingMetadata
) -> Model:
    return model_class(settings)(task, tokens, settings, metadata)
