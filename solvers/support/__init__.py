"""Plumbing that every package shares: errors, files, settings, processes and compilation."""
