"""These are the steps of `ltlkit generate` and of `train --fresh`. Start at `generation.py`."""
