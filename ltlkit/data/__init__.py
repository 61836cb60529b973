"""This package hands data to other programs: as Python objects, as arrays and as exported files."""
