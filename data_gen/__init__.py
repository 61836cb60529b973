"""This package draws problems, labels them, and reads and writes datasets, all without torch."""
