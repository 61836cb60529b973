"""The drafting transformer, which answers a formula by proposing drafts and judging them.

`skeleton` and `sheets` turn a formula into tokens, `network` reads them, and `search` answers.
Only training evaluates a formula, in `objective` and `compiled`.
"""
