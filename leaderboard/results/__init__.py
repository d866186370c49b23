"""A stored run, as DataFrames and figures."""

from leaderboard.results.export import spreadsheet_safe
from leaderboard.results.run import Run

__all__ = ["Run", "spreadsheet_safe"]
