"""This package holds formulas and answers, and the transformations that need no search."""
