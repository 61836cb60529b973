"""Loading a run only to answer formulas, which some designs can do without torch."""

from pathlib import Path
from pkgutil import resolve_name

from ltlkit.models.architectures import design_of
from ltlkit.models.proposer import Proposer
from ltlkit.runs.run_files import CONFIG, WEIGHTS, read_config, read_stored
from solvers.support.errors import InputError
from solvers.support.options import SettingError


def load_proposer(run: Path, device: str) -> Proposer:
    task, _, settings, metadata = read_config(run)
    # Only torch can tell whether a device that the user names exists.
    if not (kind := design_of(settings).proposer) or device.lower() not in ("auto", "cpu"):
        from ltlkit.runs.model_files import load_model

        return load_model(run, device)
    stored, _ = read_stored(run / WEIGHTS, "np")
    try:
        proposer: Proposer = resolve_name(kind)(task, settings, metadata, stored)
    except SettingError as error:
        raise error.at(run / CONFIG) from None
    except ValueError as error:
        raise InputError(f"the weights do not fit {CONFIG}: {error}", run / WEIGHTS) from None
    return proposer
