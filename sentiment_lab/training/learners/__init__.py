"""One learner for each family of models."""
