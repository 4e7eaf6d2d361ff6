"""Experiments of several steps, which end by choosing one run."""
