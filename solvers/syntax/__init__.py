"""This package reads and writes formulas and answers in the syntax of each supported tool."""
