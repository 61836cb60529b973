"""Drawing, hashing and writing many problems at once, in loops that numba compiles."""
