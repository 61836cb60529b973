"""Drafting: an encoder that proposes answers and judges them, before the decoder writes one."""
