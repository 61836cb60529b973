"""These modules read datasets from disk, describe them, and score their trivial baselines."""
