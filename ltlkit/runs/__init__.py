"""Run folders: a trained model's config, weights, checkpoint and logs."""
