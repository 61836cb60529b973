"""The public Python functions, with a module for each job.

Bad input raises `LtlkitError`, with the message that the command would print.
"""
