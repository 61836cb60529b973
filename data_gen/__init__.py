"""What to learn from: drawing problems, labelling them, and dataset files. No torch."""
