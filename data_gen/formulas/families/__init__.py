"""These modules build structured problems, such as graph colourings and arbiters.

They are too large for a search to label, so each is built around a *planted* answer.
"""
