"""Training a model: `ltlkit train`. Start at `trainer.py`."""
