"""The neural networks. `base.py` says what a model offers, and `architectures.py` lists them."""
