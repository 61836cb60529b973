"""The transformer with interchangeable token embeddings (arXiv 2410.17161).

The paper's whole method is in five files of plain torch: `embedding.py`, `layers.py`, `network.py`,
`losses.py` and `beam_search.py`. The others feed it batches, start its weights, and make it fast.
"""
