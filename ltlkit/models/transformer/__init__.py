"""The transformer of arXiv 2410.17161. Start at `encoder_decoder.py`."""
