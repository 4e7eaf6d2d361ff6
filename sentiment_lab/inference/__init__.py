"""Saved models and everything that puts one to work."""
