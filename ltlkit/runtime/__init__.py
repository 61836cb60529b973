"""Devices, memory, threads and distributed training."""
