"""Formulas and answers as values, and transformations of them that need no search."""
