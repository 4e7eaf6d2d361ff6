"""A network that learns from another run's answers."""
