"""The data audit, the leaderboard, its statistics and the report."""
