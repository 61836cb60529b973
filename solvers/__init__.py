"""What is true: formulas, answers, their syntaxes, checking and classical solving. No torch."""
