"""Faster formulations of torch's layers, for the CPU."""
