"""The predictions format, and readers of other tools' answers."""
