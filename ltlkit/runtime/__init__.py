"""Devices, threads and distributed training."""
