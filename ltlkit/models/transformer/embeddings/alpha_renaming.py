"""A plain embedding whose rows all get their turn: the trainer renames each sample at random."""

from ltlkit.models.transformer.embeddings.plain import build

__all__ = ["build"]
