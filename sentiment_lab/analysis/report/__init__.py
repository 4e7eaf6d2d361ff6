"""The leaderboard as one page, with plots and examples."""
