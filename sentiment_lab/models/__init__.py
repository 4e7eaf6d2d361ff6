"""Architectures and fitted classifiers."""
