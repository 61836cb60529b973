"""The steps of `ltlkit generate`, and the stream of fresh samples. Start at `generation.py`."""
