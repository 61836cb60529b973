"""Formulas and their answers: reading, writing, checking and classical solving, without torch."""
