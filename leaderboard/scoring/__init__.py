"""Metrics, intervals and verdicts: pure functions of the forecast table."""
