"""Token embeddings whose vocabulary can grow after training. The paper's is in `dual_part.py`."""
