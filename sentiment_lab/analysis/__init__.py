"""The data audit, the leaderboard and the report."""
