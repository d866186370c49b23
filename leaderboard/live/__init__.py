"""Forecasts of the real future: newer rows, the refit, the log, and the record that is scored from it."""
