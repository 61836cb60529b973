"""Run folders: a trained model, everything needed to use it, and what resuming needs."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import yaml
from safetensors import SafetensorError, safe_open
from torch import Tensor

from data_gen.tasks import find_task
from ltlkit.config.metadata import TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.config.shipped import NAMES
from ltlkit.models.architectures import Model, new_model
from ltlkit.runs.run_files import CONFIG, WEIGHTS
from solvers.support.errors import InputError
from solvers.support.options import as_plain, build, read_yaml, require_version

FORMAT_VERSION = 1


def set_weights(model: Model, weights: Mapping[str, Tensor], source: Path) -> None:
    try:
        model.network.load_state_dict(weights)
    except RuntimeError as error:
        detail = str(error).splitlines()[-1].strip()
        raise InputError(f"the weights do not fit {CONFIG}: {detail}", source) from None


def config_text(model: Model) -> str:
    config = {
        "format_version": FORMAT_VERSION,
        "task": model.task.name,
        "tokens": list(model.tokens),
        "experience": dataclasses.asdict(model.metadata),
        "settings": as_plain(model.settings),
    }
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=False)


def read_config(run: Path) -> Model:
    """The run's model, with untrained weights."""
    path = run / CONFIG
    if not path.is_file():
        cause = f"it has no {CONFIG}" if run.is_dir() else "there is no such folder"
        hint = f"make one with `ltlkit train`, or name one of {', '.join(NAMES)}"
        raise InputError(f"not a model: {cause}; {hint}", run)
    values, lines = read_yaml(path)
    require_version(values, FORMAT_VERSION, path)
    task = find_task(values.get("task"), path, lines.get("task"))
    try:
        settings = build(TrainSettings, values["settings"], path, {})
        return new_model(task, values["tokens"], settings, TrainingMetadata(**values["experience"]))
    except InputError as error:
        raise error.at(path) from None
    except (KeyError, TypeError) as error:
        raise InputError(f"an entry is missing or damaged: {error}", path) from None


def load_model(run: Path, device: torch.device) -> Model:
    model = read_config(run)
    set_weights(model, read_tensors(run / WEIGHTS)[0], run / WEIGHTS)
    model.network.to(device)
    return model


def tensor_bytes(tensors: Mapping[str, Tensor], **facts: object) -> bytes:
    metadata = {"ltlkit": json.dumps({"format_version": FORMAT_VERSION, **facts})}
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(on_cpu, metadata)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors of a file, and the facts that were stored with them."""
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
