"""What comes before training: opening the data, and sizing a model to it."""

import logging
from dataclasses import replace
from pathlib import Path

from data_gen.datasets.folder import (
    TrainingData,
    folder_task,
    open_for_training,
    read_manifest,
    split_file,
)
from data_gen.datasets.leaks import rule_of
from data_gen.pipeline.stream import FreshSamples, HoldOut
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
    stored = read_manifest(folder).get("settings")
    if isinstance(stored, dict) and stored.get("unsat") and settings.mix is None:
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
    task = dataset.task
    if base and base.task.name != task.name:
        cause = f"holds {task.name} data, but the model is for {base.task.name}"
        raise InputError(cause, settings.data)
    # Rows that are drawn at random are all alike, so one problem's names are enough of them.
    is_drawn = settings.embedding in (Embedding.DUAL_PART, Embedding.LEXINVARIANT)
    try:
        wanted = settings.symbols or (0 if is_drawn else None)
        task = task.fitted(dataset.train, wanted, base.task if base else None)
    except InputError as error:
        raise error.at(settings.data) from None
    tokenizer = task.tokenizer
    in_problems: set[str] = set()
    in_answers: set[str] = set()
    most_names = largest_problem = longest_answer = 0
    model_class = design_of(settings).model_class
    limit = model_class.max_tokens
    for sample in dataset.train + dataset.val:
        problem, answer = map(tokenizer.tokenize, sample)
        if max(len(problem), len(answer)) > limit:
            cause = f"has a sample past the limit of {limit} tokens"
            raise InputError(f"{cause}: {sample.problem[:40]}...", settings.data)
        in_problems.update(problem)
        most_names = max(most_names, sum(map(tokenizer.is_symbol, set(problem))))
        largest_problem = max(largest_problem, len(problem))
        in_answers.update(answer)
        longest_answer = max(longest_answer, len(answer))

    seen = {tokenizer.index[t] for t in tokenizer.index.keys() & (in_problems | in_answers)}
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
        max(longest_answer, before.longest_answer),
        max(most_names, before.most_names),
        max(largest_problem, before.largest_problem),
        [] if settings.renames else sorted(set(range(symbols)) - seen),
        sorted({dataset.split_rule, *before.split_rules}),
    )
    return model_class(task, base.tokens if base else task.tokens, settings, metadata)


def inherit_weights(model: Model, base: Model) -> None:
    """Copy `base` into `model`, whose plain embedding may have rows for more symbols."""
    weights = model.network.state_dict()
    for name, tensor in base.network.state_dict().items():
        weights[name][tuple(map(slice, tensor.shape))] = tensor
