"""The kinds of model. Each holds a network, its task and settings, and can `propose` answers."""

from collections.abc import Sequence

from data_gen.tasks import Task
from ltlkit.experience import Experience
from ltlkit.looped.model import LoopedModel
from ltlkit.settings import Architecture, TrainSettings
from ltlkit.transformer_model import TransformerModel

TrainedModel = LoopedModel | TransformerModel


def model_class(settings: TrainSettings) -> type[TrainedModel]:
    """A stored run that names no architecture is a transformer."""
    return LoopedModel if settings.architecture == Architecture.LOOPED else TransformerModel


def new_model(
    task: Task, tokens: Sequence[str], settings: TrainSettings, experience: Experience
) -> TrainedModel:
    return model_class(settings)(task, tokens, settings, experience)
