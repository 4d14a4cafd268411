"""Model files and prediction."""
