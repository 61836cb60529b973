"""This module tells which rule split some data, and when a test set may have been trained on."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from data_gen.compiled.fingerprints import Fingerprints, fingerprints
from data_gen.compiled.text import encode_lines
from data_gen.datasets.folder import Sample, read_manifest
from data_gen.splits import NO_RULE, ORDERED_RULE, SPLIT_RULE, SPLIT_RULES, SPLITS
from data_gen.task import Task
from data_gen.tasks.pairs import PairsTask
from data_gen.words import digest
from solvers.support.files import unpacked_name

_MOST_CHECKED = 5000


def hash_problems(task: Task, problems: Sequence[str], rule: int = SPLIT_RULE) -> Fingerprints:
    """Hash the lines of any task, as they stand and by their shapes."""
    if not isinstance(task, PairsTask):
        return fingerprints(encode_lines(task, problems), rule, task)
    words = task.tokenizer
    hashes = (
        (digest("\0".join(tokens)), words.shape(tokens), len(words.rows(tokens)))
        for tokens in map(words.tokenize, problems)
    )
    keys, shapes, name_counts = np.fromiter(hashes, np.dtype((np.uint64, 3))).T
    return Fingerprints(keys, shapes, name_counts.astype(np.int64))


def rule_of(file: Path, task: Task, samples: Sequence[Sample], split: str) -> int:
    """Tell by which rule the samples of a data file are of this split.

    A manifest says so. Shards that were joined and files that were copied have none, so there it is
    the latest rule that the samples agree with.
    """
    if not task.has_unordered_parts:
        return SPLIT_RULE  # All rules split such a task alike.
    manifest = read_manifest(file.parent) if unpacked_name(file).stem == split else {}
    if manifest.get("split_rule") in SPLIT_RULES:
        is_whole_file = manifest["settings"].get("source") and manifest["settings"]["all_test"]
        return NO_RULE if is_whole_file and split == "test" else int(manifest["split_rule"])
    chosen = samples[:: len(samples) // _MOST_CHECKED + 1]
    problems = [sample.problem for sample in chosen]
    for rule in SPLIT_RULES:
        if (hash_problems(task, problems, rule).splits == SPLITS.index(split)).all():
            return rule
    return NO_RULE


def warn_of_leaks(
    test: str, task: Task, rule: int, trained: Mapping[str, Collection[int]]
) -> list[str]:
    """Log and return what training may have seen of the test set `test`, which `rule` has split.

    `trained` has the rules of each model's training data. Those of an outside system are not known.
    """
    if rule == NO_RULE or not task.has_unordered_parts:
        return []
    warnings, problems = [], "formulas" if task.logic else "problems"
    if others := [name for name, rules in trained.items() if set(rules) - {rule}]:
        warnings.append(
            f"The training of {' and of '.join(others)} may have seen the very {problems} of "
            f"{test}, since it had data that was not split by the same rule."
        )
    if rule == ORDERED_RULE and len(others) < max(1, len(trained)):
        warnings.append(
            f"Training may have seen the {problems} of {test} with their parts in another order "
            "or grouping, which the old split rule of this test set does not prevent."
        )
    for warning in warnings:
        logging.getLogger("ltlkit").warning("%s", warning)
    return warnings
