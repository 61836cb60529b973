"""`ltlkit train` runs the trainer (`training/trainer.py`), and reports on its progress."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ltlkit.cli.flags import JudgeFlag, Overwrite, flag_groups, settings_flags
from ltlkit.cli.terminal import progress_bar, say
from ltlkit.config.settings import TrainSettings
from ltlkit.runtime.memory import keep_freed_memory
from ltlkit.verification.own_judge import load_judge

if TYPE_CHECKING:
    from ltlkit.training.trainer import Metrics, Trainer

_FLAG_GROUPS = {
    "Common options": "out architecture embedding minutes steps batch_size fresh init resume "
    "overwrite seed device",
    "Data and validation": "data mix hold_out judge validation_samples report_seconds",
    "The optimiser": "optimizer learning_rate weight_decay beta2 warm_up_steps schedule",
    "The model's size": "width feed_forward heads encoder_layers decoder_layers",
    "A transformer's embedding": "symbols random_width random_method redraw_every draw_per_sample "
    "symbol_heads normalize_parts normalize_rows tie",
    "A transformer's layers, loss and search": "tree_context neighbour_heads dropout "
    "rotary_cross_attention normalize_features loss mask_special_tokens length_penalty precision",
    "Drafts": "drafts stray_decay",
    "The looped model": "revision teacher correction_weight urgency_decay stay",
    "Studies of other papers": "random_share freeze_symbols reset_every copy_head head_start probe",
}


@flag_groups(_FLAG_GROUPS)
@settings_flags(TrainSettings)
def train(
    source: Annotated[
        Path, typer.Argument(metavar="DIR|CONFIG.yaml", help="A dataset folder, or a config file.")
    ],
    out: Annotated[Path, typer.Option(help="The run folder to write.")],
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    overwrite: Overwrite = False,
    judge: JudgeFlag = None,
    **flags: Any,
) -> None:
    """Train a model on a dataset.

    A run is a folder with the model's config, weights and checkpoint. Each flag but --out,
    --resume, --overwrite and --judge is also a key of the config file, and a flag wins over the
    file. --resume starts a new run if --out has none.

    \b
    Architectures:
      drafting     a transformer that proposes, judges and revises draft answers
      looped       a recurrent graph neural network over the formula
      transformer  the encoder-decoder of the paper (arXiv 2410.17161)
      decoder      a decoder-only transformer, for the studies of other papers

    \b
    Example:
      ltlkit train data/ltl --out runs/ltl
    """
    from ltlkit.runtime.distributed import process_group
    from ltlkit.training.resolve import resolve_with_reason
    from ltlkit.training.trainer import Trainer

    keep_freed_memory()
    with process_group() as group:
        settings, reason = resolve_with_reason(source, flags, out, resume, overwrite)
        trainer = Trainer(settings, out, resume, load_judge(judge))
        if group.is_writer:
            _train_with_progress(trainer, reason)
        else:
            trainer.train()
        del trainer  # `process_group` can end only when nothing refers to the group.


def _train_with_progress(trainer: "Trainer", reason: str) -> None:
    from ltlkit.models.architectures import alternative

    model, processes = trainer.model, trainer.group.size
    if other := alternative(model.settings, model.task):
        reason += "; --architecture {} trains {}".format(*other)
    parameters = sum(parameter.numel() for parameter in model.network.parameters())
    precision = "bf16" if trainer.objective.bf16 else "fp32"
    say(
        f"{model.description} for {model.task.name}: {parameters:,} parameters, "
        f"{trainer.device}, {precision}, {trainer.path}"
        f"{f', {processes} processes' * (processes > 1)}. "
        f"The architecture is {model.settings.architecture} because {reason}."
    )
    if trainer.progress >= 1:
        say("this run has spent its budget; to go on, give a larger total of --minutes or --steps")
    elif trainer.step:
        say(f"resuming at step {trainer.step:,}")
    with progress_bar("training") as update:
        trainer.train(
            # To show each step's loss would be to wait for the GPU.
            lambda loss: update(trainer.progress, 1, f"step {trainer.step:,}"),
            lambda report: say(_describe(report, trainer)),
        )
    print(f"{trainer.run}: {_describe(trainer.reports[-1], trainer)}")


def _describe(report: "Metrics", trainer: "Trainer") -> str:
    minutes, seconds = divmod(round(report.seconds), 60)
    correct = "not measured" if report.val_correct is None else f"{report.val_correct:.1%}"
    if report.val_samples and report.val_samples < len(trainer.validation):
        correct += f" (of the {report.val_samples:,} samples that there was time for)"
    collapse = "" if report.collapse is None else f", collapse {report.collapse:.2f}"
    return (
        f"step {report.step:,} at {minutes}:{seconds:02}, loss {report.loss:.3f}, "
        f"verified on validation {correct}{collapse}"
    )
