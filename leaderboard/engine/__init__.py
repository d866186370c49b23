"""Tuning, walk-forward jobs, workers and the run store."""
