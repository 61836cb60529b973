"""The transformer with interchangeable token embeddings (arXiv 2410.17161).

Read `encoder_decoder.py`, then `layers.py` and `embeddings/dual_part.py`. They are plain torch.
`kernels.py` swaps in faster attention and beam search, and `other_papers/` holds what other
studies add.
"""
