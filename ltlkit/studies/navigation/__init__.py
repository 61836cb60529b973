"""This package studies key-space correlation and in-context navigation (arXiv 2410.02284).

Tokens whose output embeddings lie close together get similar probabilities in any context, so a
language model's likeliest answers are much alike. `study.py` compares ways to get varied ones to
open questions, and `formula_study.py` to formulas. `drift.py` compares two models' embeddings.
"""
