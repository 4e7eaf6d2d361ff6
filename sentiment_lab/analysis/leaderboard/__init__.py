"""Runs ranked on validation, with intervals and tests."""
