"""Config-driven experiments in sentiment classification."""
