"""The models that come with the package. Each is a run folder without a checkpoint.

Experiments file their work under a hash of a model's weights and config, so neither is edited.
"""

from pathlib import Path

from solvers.support.errors import InputError

FOLDER = Path(__file__).parents[1] / "weights"
# A logic's name is that of its default model.
LOOPED = ("ltl", "prop", "ltl-looped-small", "prop-looped-small")
TRANSFORMERS = ("ltl-transformer", "prop-transformer")
PAPER = ("paper-ltl", "paper-prop")  # the model of arXiv 2410.17161, trained at its full scale
NAMES = (*LOOPED, *TRANSFORMERS, *PAPER)
PRETRAINED = "hf:"  # marks a Hugging Face model where a name could be one of ours
FORMER_NAMES = {"ltl-paper": "ltl-looped-small", "prop-paper": "prop-looped-small"}


def locate(model: str) -> Path:
    """Find the run folder that `RUN|NAME` means. A user's own run wins over a shipped one."""
    if name := new_name(model):
        others = " and ".join(PAPER)
        raise InputError(f"this model is now called {name}; the paper's are {others}", model)
    return FOLDER / model.lower() if model.lower() in NAMES and not _is_run(model) else Path(model)


def new_name(model: str) -> str | None:
    """Give today's name of a shipped model, if `model` is a former one."""
    return None if _is_run(model) else FORMER_NAMES.get(model.lower())


def _is_run(model: str) -> bool:
    return Path(model, "config.yaml").is_file()
