"""Selection turns finished runs into a leaderboard, a verdict and advice from the chosen model."""
