"""Loading the model of a run, and reading and writing the tensors of weights and checkpoints."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from ltlkit.models.architectures import design_of
from ltlkit.models.base import Model, renamed
from ltlkit.runs.run_files import CONFIG, FORMAT_VERSION, WEIGHTS, read_config, read_stored
from ltlkit.runtime.device import choose_device, private_generators
from ltlkit.runtime.memory import explain_out_of_memory
from solvers.support.errors import InputError

_ANSWERED_AT_ONCE = 64  # a usual batch, by which `auto` chooses the device for answering


def stored_weights(model: Model) -> dict[str, Tensor]:
    """Give the network's state under the names that files have for it."""
    return model.network.stored(model.network.state_dict())


def set_weights(model: Model, weights: Mapping[str, Tensor], source: Path) -> None:
    """Load what `stored_weights` gave, as it was read from `source`."""
    attributes = {stored: name for name, stored in model.network.STORED_NAMES.items()}
    try:
        model.network.load_state_dict(renamed(weights, attributes))
    except RuntimeError as error:
        detail = str(error).splitlines()[-1].strip()
        raise InputError(f"the weights do not fit {CONFIG}: {detail}", source) from None


def load_model(run: Path, device: str | torch.device) -> Model:
    """Load a run's model onto a device, which may be `auto`."""
    config = read_config(run)
    design = design_of(config.settings)
    device = choose_device(str(device), design.gains_from_gpu(config.settings, _ANSWERED_AT_ONCE))
    try:
        with private_generators():  # building a network draws its first weights
            model = design.model_class(*config)
    except InputError as error:
        raise error.at(run / CONFIG) from None
    except (KeyError, TypeError) as error:
        raise InputError(f"an entry is missing or damaged: {error}", run / CONFIG) from None
    set_weights(model, read_tensors(run / WEIGHTS)[0], run / WEIGHTS)
    with explain_out_of_memory("try --device cpu"):
        model.network.to(device)
    return model


def tensor_bytes(tensors: Mapping[str, Tensor], **facts: object) -> bytes:
    metadata = {"ltlkit": json.dumps({"format_version": FORMAT_VERSION, **facts})}
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(on_cpu, metadata)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Read the tensors of a file, and the facts that were stored with them."""
    tensors, facts = read_stored(path, "pt")
    return {name: tensor.clone() for name, tensor in tensors.items()}, facts
