"""Key-space correlation and in-context navigation (arXiv 2410.02284), on pretrained models."""
