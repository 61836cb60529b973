"""The looped network, which has no notion of a name."""
