"""The studies of other papers. Only their commands import them, and the tables of models name them.

Here are the decoder-only transformer, the lexinvariant embedding with its probe (arXiv 2305.16349),
and the copy head (arXiv 2604.21632). `navigation/` is the study of arXiv 2410.02284.
"""
