"""Loading a run only to answer formulas, which for a looped model takes no torch."""

from pathlib import Path

import numpy as np

from ltlkit.config.settings import Architecture
from ltlkit.models.looped.answering import LoopedProposer
from ltlkit.models.looped.parameters import stored_shapes
from ltlkit.models.proposer import Proposer
from ltlkit.runs.run_files import CONFIG, WEIGHTS, read_config
from ltlkit.runs.tensor_files import read_stored
from solvers.support.errors import InputError


def load_proposer(run: Path, device: str) -> Proposer:
    task, _, settings, metadata = read_config(run)
    is_looped = settings.architecture == Architecture.LOOPED and task.logic is not None
    # Only torch can tell whether a device that the user names exists.
    if not is_looped or device.lower() not in ("auto", "cpu"):
        from ltlkit.runs.model_files import load_model

        return load_model(run, device)
    stored, shapes = read_stored(run / WEIGHTS, "np")[0], stored_shapes(settings)
    for name in sorted({*stored, *shapes}):
        if name not in stored or stored[name].shape != shapes.get(name):
            cause = f"{name} is missing, is not expected, or has another size"
            raise InputError(f"the weights do not fit {CONFIG}: {cause}", run / WEIGHTS)
    arrays = {name: array.astype(np.float32) for name, array in stored.items()}
    return LoopedProposer(task, settings, metadata, arrays)
