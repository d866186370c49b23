"""The Dash leaderboard, and the offline report made of the same pages. Nothing here computes a statistic."""
