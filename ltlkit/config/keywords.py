"""These types describe the keyword arguments of `ltlkit.generate` and `ltlkit.train`.

They exist for editors and type checkers. The settings, with their defaults and help, are declared
in `DataSettings` and `TrainSettings`, to which a test holds these types.
"""

from pathlib import Path
from typing import TypedDict


class GenerateKeywords(TypedDict, total=False):
    """A range is text such as `"5..12"`, or a number. A count may be written as `1e6`."""

    count: float
    aps: str | int | None
    size: str | int | None
    seed: int
    operators: str | None
    labels: str
    perturbed: bool
    source: str | Path | None
    symbols: str | None
    timeout: float | None
    effort: float | None
    hard: bool
    grid: bool
    wide: bool
    patterns: bool
    cnf: bool
    templates: str | Path | None
    trace_length: str | int | None
    family: str | None
    scale: str | int | None
    unsat: float
    all_test: bool
    depth: str | int
    skip_symbols: int
    context: int
    audit: str | int
    shard: str | None


class TrainKeywords(TypedDict, total=False):
    """A choice is text as on the command line, such as `embedding="dual-part"`."""

    architecture: str
    embedding: str
    symbols: int | None
    random_width: int
    random_method: str
    redraw_every: int
    draw_per_sample: bool
    random_share: str | float
    freeze_symbols: bool
    reset_every: int
    copy_head: bool
    normalize_parts: bool
    normalize_rows: bool
    normalize_features: bool
    tie: bool
    tree_context: bool
    neighbour_heads: bool
    rotary_cross_attention: bool
    mask_special_tokens: bool
    length_penalty: float
    symbol_heads: bool
    drafts: int
    stray_decay: float
    head_start: bool
    probe: bool
    loss: str
    width: int
    heads: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    dropout: float
    data: str | Path | None
    fresh: bool
    mix: str | int | None
    hold_out: str | Path | None
    revision: int
    teacher: str
    correction_weight: float
    urgency_decay: float
    stay: int
    minutes: float | None
    steps: float | None
    init: str | Path | None
    seed: int
    device: str
    precision: str
    batch_size: int
    optimizer: str
    learning_rate: float
    weight_decay: float
    beta2: float
    warm_up_steps: int | None
    schedule: str
    validation_samples: int
    report_seconds: float
