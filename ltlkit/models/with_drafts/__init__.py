"""The encoder-decoder with drafts, which `ltlkit.models.drafting` supersedes.

Its encoder revises a draft, and its decoder writes the best one down. Stored runs have this design.
"""
