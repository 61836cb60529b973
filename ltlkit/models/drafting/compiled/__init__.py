"""The kernels that give training its targets."""
