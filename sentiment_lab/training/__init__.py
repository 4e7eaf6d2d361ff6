"""Learners: settings that turn training data into a fitted classifier."""
