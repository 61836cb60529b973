"""Reading and converting users' specification files: lists of formulas, tables and models."""
