"""The settings of models and of training, and the names of the shipped models."""
