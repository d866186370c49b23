"""`inspect`: how data is read."""

from typing import Unpack

from leaderboard.suites.inspection import Inspection, inspection
from leaderboard.suites.loading import Settings, Subject


def inspect(data: Subject, **settings: Unpack[Settings]) -> Inspection:
    """How data is read, what is odd in it, and what `evaluate` would choose for it."""
    return inspection(data, settings)
