"""Forecasts that were made elsewhere: their format, their checks, and their place in a run folder."""

from leaderboard.submissions.document import MAX_BYTES

__all__ = ["MAX_BYTES"]
