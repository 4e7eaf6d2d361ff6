"""From answers to scores, their intervals and their tests."""
