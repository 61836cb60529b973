"""Loading the model of a run, and reading and writing the tensors of weights and checkpoints."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ltlkit.models.architectures import design_of
from ltlkit.models.base import Model
from ltlkit.runs.run_files import CONFIG, FORMAT_VERSION, WEIGHTS, read_config
from ltlkit.runtime.device import choose_device, private_generators
from ltlkit.runtime.memory import explain_out_of_memory
from solvers.support.errors import InputError
from solvers.support.options import require_version

_ANSWERED_AT_ONCE = 64  # a usual batch, by which `auto` chooses the device for answering


def stored_weights(model: Model) -> dict[str, Tensor]:
    """Give the network's state under the names that files have for it."""
    return _renamed(model.network.state_dict(), model.network.STORED_NAMES)


def set_weights(model: Model, weights: Mapping[str, Tensor], source: Path) -> None:
    """Load what `stored_weights` gave, as it was read from `source`."""
    attributes = {stored: name for name, stored in model.network.STORED_NAMES.items()}
    try:
        model.network.load_state_dict(_renamed(weights, attributes))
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
    if not path.is_file():
        raise InputError("is missing", path)
    try:
        with safe_open(path, framework="pt") as file:
            facts = json.loads((file.metadata() or {}).get("ltlkit", "{}"))
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, ValueError) as error:
        raise InputError(f"is cut off or damaged ({error})", path) from None
    require_version(facts, FORMAT_VERSION, path)
    return tensors, facts


def _renamed(tensors: Mapping[str, Tensor], parts: Mapping[str, str]) -> dict[str, Tensor]:
    return {".".join(parts.get(p, p) for p in name.split(".")): x for name, x in tensors.items()}
