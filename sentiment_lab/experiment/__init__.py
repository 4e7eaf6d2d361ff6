"""Plans, the run path, search and resume; the only code that knows Hydra."""
