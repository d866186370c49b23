"""Where a time lies in the day, the week and the year."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, Times
from leaderboard.data.frequency import DAY, step_s
from leaderboard.data.seasons import Season
from leaderboard.data.series import Series
from leaderboard.data.steps import are_steps

_HOURS, _WEEKDAYS, _DAYS = Season("day", 1440), Season("week", 7), Season("year", 365)
_MIN_YEARS = 1.9  # with less, the time of year only names a stretch of the rows
_HARMONICS = 3


@dataclass(frozen=True)
class Calendar:
    """The cycles of the clock that some series pass through."""

    cycles: tuple[Season, ...] = ()

    @classmethod
    def of(cls, pasts: Sequence[Series], with_year: bool = True) -> "Calendar":
        times = max(pasts, key=len).local_times
        if are_steps(times):
            return cls()
        step, years = step_s(times), (times[-1] - times[0]) / np.timedelta64(365, "D")
        years *= with_year
        suited = {_HOURS: step < DAY, _WEEKDAYS: step < 5 * DAY, _DAYS: step < 20 * DAY and years >= _MIN_YEARS}
        return cls(tuple(cycle for cycle, suits in suited.items() if suits))

    def places(self, times: Times) -> Floats:
        """Times × cycles, for trees: the minute of the day, the weekday and the day of the year."""
        return np.column_stack([np.zeros((len(times), 0)), *(cycle.places(times) for cycle in self.cycles)])

    def waves(self, times: Times) -> Floats:
        """Times × columns, for models that need smooth inputs. Three harmonics give a week any pattern."""
        turns = self.places(times) / [cycle.length for cycle in self.cycles]
        angles = (
            2
            * np.pi
            * (turns[..., None] * np.arange(1, _HARMONICS + 1)).reshape(len(times), len(self.cycles) * _HARMONICS)
        )
        return np.hstack([np.sin(angles), np.cos(angles)])
