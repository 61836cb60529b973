"""All that differs between the two revisions of the looped model, besides default settings."""

import math
from dataclasses import dataclass

from ltlkit.config.settings import LoopedSettings


@dataclass(frozen=True)
class Revision:
    # Whether a node can discount its own echo, and variables have layers of their own.
    reflects: bool
    grows_lassos: bool  # whether a search tries ever larger shapes of trace, or a fixed list
    counts_nodes: bool  # whether a place in the pool holds so many nodes, or one formula
    most_staying: float  # formulas from one step to the next, for each place in the pool
    solved_staying: float  # the share that stay though solved, to learn what a right answer is
    stretched_share: float  # of the lassos in training, that are longer than the label's
    spare_steps: int  # by which a stretched prefix may always pass the label's


_REVISIONS = {
    1: Revision(
        reflects=False,
        grows_lassos=False,
        counts_nodes=False,
        most_staying=0.7,
        solved_staying=0.05,
        stretched_share=0.8,
        spare_steps=0,
    ),
    2: Revision(
        reflects=True,
        grows_lassos=True,
        counts_nodes=True,
        most_staying=math.inf,
        solved_staying=0.3,
        stretched_share=0.5,
        spare_steps=3,
    ),
}


def revision_of(settings: LoopedSettings) -> Revision:
    return _REVISIONS[settings.revision]
