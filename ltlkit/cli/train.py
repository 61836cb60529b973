"""`ltlkit train` runs the trainer (`training/trainer.py`), and reports on its progress."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ltlkit.cli.flags import Overwrite, settings_flags
from ltlkit.cli.terminal import progress_bar, say
from ltlkit.config.settings import TrainSettings

if TYPE_CHECKING:
    from ltlkit.training.trainer import Metrics, Trainer


@settings_flags(TrainSettings)
def train(
    source: Annotated[
        Path, typer.Argument(metavar="DIR|CONFIG.yaml", help="A dataset folder, or a config file.")
    ],
    out: Annotated[Path, typer.Option(help="The run folder to write.")],
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    overwrite: Overwrite = False,
    **flags: Any,
) -> None:
    """Train a model on a dataset.

    A run is a folder with the model's config, weights and checkpoint. Each flag from --architecture
    on is also a key of the config file, and a flag wins over the file. --resume starts a new run if
    --out has none.

    \b
    Architectures:
      looped       a recurrent graph neural network over the formula
      transformer  the encoder-decoder of the paper (arXiv 2410.17161)
      decoder      a decoder-only transformer, for the studies of other papers

    \b
    Example:
      ltlkit train data/ltl --architecture transformer --out runs/ltl
    """
    from ltlkit.runtime.distributed import process_group
    from ltlkit.training.resolve import resolve_settings
    from ltlkit.training.trainer import Trainer

    with process_group() as group:
        trainer = Trainer(resolve_settings(source, flags, out, resume, overwrite), out, resume)
        if group.is_writer:
            _train_with_progress(trainer)
        else:
            trainer.train()
        del trainer  # `process_group` can end only when nothing refers to the group.


def _train_with_progress(trainer: "Trainer") -> None:
    model, processes = trainer.model, trainer.group.size
    parameters = sum(parameter.numel() for parameter in model.network.parameters())
    precision = "bf16" if trainer.objective.bf16 else "fp32"
    say(
        f"{model.description} for {model.task.name}: {parameters:,} parameters, "
        f"{trainer.device}, {precision}{f', {processes} processes' * (processes > 1)}"
    )
    if trainer.progress >= 1:
        say("this run has spent its budget; to go on, give a larger total of --minutes or --steps")
    elif trainer.step:
        say(f"resuming at step {trainer.step:,}")
    with progress_bar("training") as update:
        trainer.train(
            # To show each step's loss would be to wait for the GPU.
            lambda loss: update(trainer.progress, 1, f"step {trainer.step:,}"),
            lambda report: say(_describe(report)),
        )
    print(f"{trainer.run}: {_describe(trainer.reports[-1])}")


def _describe(report: "Metrics") -> str:
    minutes, seconds = divmod(round(report.seconds), 60)
    correct = "not measured" if report.val_correct is None else f"{report.val_correct:.1%}"
    collapse = "" if report.collapse is None else f", collapse {report.collapse:.2f}"
    return (
        f"step {report.step:,} at {minutes}:{seconds:02}, loss {report.loss:.3f}, "
        f"verified on validation {correct}{collapse}"
    )
