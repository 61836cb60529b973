"""Where the formulas are in a file: on its lines, in a column, or among a model's text."""
