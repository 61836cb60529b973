"""These modules draw special families of formulas, and label formulas of any kind."""
