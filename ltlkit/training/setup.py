"""What comes before training: opening the data, and sizing a model to it."""

import logging
from dataclasses import replace
from pathlib import Path

from data_gen.datasets.folder import (
    Samples,
    TrainingData,
    folder_task,
    open_for_training,
    read_manifest,
    split_file,
)
from data_gen.datasets.leaks import rule_of
from data_gen.pipeline.stream import FreshSamples, HoldOut
from data_gen.tokenizers import Census
from ltlkit.config.metadata import TrainingMetadata
from ltlkit.config.settings import Embedding, TrainSettings
from ltlkit.models.architectures import design_of
from ltlkit.models.base import Model
from ltlkit.runs.run_files import RunConfig
from solvers.support.errors import InputError
from solvers.support.options import SettingError


def open_data(folder: Path, settings: TrainSettings) -> tuple[TrainingData, FreshSamples | None]:
    """Open the dataset, and the stream of fresh samples if the settings ask for one."""
    hold_out = HoldOut(settings.hold_out, folder_task(folder)) if settings.hold_out else None
    if read_manifest(folder)["settings"].get("unsat") and settings.mix is None:
        message = "training skips the unsatisfiable formulas of %s, since a model learns answers"
        logging.getLogger("ltlkit").warning(message, folder)
    if settings.fresh or settings.mix is not None:
        fresh = FreshSamples(folder, settings.mix, hold_out)
        return fresh.preview(), fresh
    dataset = open_for_training(folder)
    if hold_out and not (dataset := replace(dataset, train=hold_out.others(dataset.train))).train:
        raise InputError("holds out every training sample", settings.hold_out)
    rule = rule_of(split_file(folder, "train"), dataset.task, dataset.train, "train")
    return replace(dataset, split_rule=rule), None


def model_for(dataset: TrainingData, settings: TrainSettings, base: RunConfig | None) -> Model:
    """Build an untrained model for this data, and for all that `base` has been trained on."""
    task, train = dataset.task, dataset.train
    if base and base.task.name != task.name:
        cause = f"holds {task.name} data, but the model is for {base.task.name}"
        raise InputError(cause, settings.data)
    # Rows that are drawn at random are all alike, so one problem's names are enough of them.
    is_drawn = settings.embedding in (Embedding.DUAL_PART, Embedding.LEXINVARIANT)
    try:
        wanted = settings.symbols or (0 if is_drawn else None)
        task = task.fitted(
            train.tokenized.census, train.answers, wanted, base.task if base else None
        )
    except InputError as error:
        raise error.at(settings.data) from None
    model_class = design_of(settings).model_class
    found = [_census(x, model_class.max_tokens, settings) for x in (train, dataset.val)]
    in_problems = {token for census in found for token in census.in_problems}
    in_samples = in_problems.union(*(census.in_answers for census in found))
    seen = {index for name, index in task.tokenizer.index.items() if name in in_samples}
    symbols = max(1 + max(seen, default=0), dataset.symbols)
    if settings.symbols and settings.symbols < symbols and not base:
        raise SettingError("symbols", f"is {settings.symbols}, but the data uses {symbols}")
    before = base.metadata if base else TrainingMetadata(0, [], 0, split_rules=[])
    symbols = max(symbols, settings.symbols or 0, before.symbols)
    seen |= set(range(before.symbols)).difference(before.unseen)
    in_problems.update(before.operators)
    metadata = TrainingMetadata(
        symbols,
        [token for token in task.tokens if token in in_problems and task.is_tree],
        max(before.longest_answer, *(census.longest_answer for census in found)),
        max(before.most_names, *(census.most_names for census in found)),
        max(before.largest_problem, *(census.largest_problem for census in found)),
        [] if settings.renames else sorted(set(range(symbols)) - seen),
        sorted({dataset.split_rule, *before.split_rules}),
    )
    return model_class(task, base.tokens if base else task.tokens, settings, metadata)


def _census(samples: Samples, limit: int, settings: TrainSettings) -> Census:
    """Give the samples' census, provided that no line has more than `limit` tokens."""
    tokenized = samples.tokenized
    is_too_long = (tokenized.problems.lengths > limit) | (tokenized.answers.lengths > limit)
    if is_too_long.any():
        cause = f"has a sample past the limit of {limit} tokens"
        raise InputError(
            f"{cause}: {samples.problems[is_too_long.argmax()][:40]}...", settings.data
        )
    return tokenized.census


def inherit_weights(model: Model, base: Model) -> None:
    """Copy `base` into `model`, whose plain embedding may have rows for more symbols."""
    weights = model.network.state_dict()
    for name, tensor in base.network.state_dict().items():
        weights[name][tuple(map(slice, tensor.shape))] = tensor
