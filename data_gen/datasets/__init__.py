"""Datasets on disk: reading them, describing them, and their trivial baselines."""
