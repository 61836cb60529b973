"""The looped model: a recurrent graph neural network on a formula's circuit. See `network.py`."""
