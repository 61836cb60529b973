"""The models that come with the package. Each is a run folder without a checkpoint.

Experiments file their work under a hash of a model's weights and config, so neither is edited.
"""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "weights"
# A logic's name is that of its default model.
LOOPED = ("ltl", "prop", "ltl-looped-small", "prop-looped-small")
TRANSFORMERS = ("ltl-transformer", "prop-transformer")
PAPER = ("paper-ltl", "paper-prop")  # the model of arXiv 2410.17161, trained at its full scale
NAMES = (*LOOPED, *TRANSFORMERS, *PAPER)
_ALIASES = {"ltl-paper": "ltl-looped-small", "prop-paper": "prop-looped-small"}  # released names
PRETRAINED = "hf:"  # marks a Hugging Face model where a name could be one of ours


def locate(model: str) -> Path:
    """Find the run folder that `RUN|NAME` means. A user's own run wins over a shipped one."""
    name = _ALIASES.get(model.lower(), model.lower())
    if name in NAMES and not Path(model, "config.yaml").is_file():
        return FOLDER / name
    return Path(model)
