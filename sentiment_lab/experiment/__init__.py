"""Plans, the run path, search and resume."""
