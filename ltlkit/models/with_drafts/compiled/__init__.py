"""The compiled part of training a drafting transformer."""
