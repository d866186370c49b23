"""A series as a likelihood wants it: of unit size, and without its season."""

from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.frequency import season_rows
from leaderboard.data.series import Series
from leaderboard.protocol.task import Task

_FEWEST_SEASONS = 3
_SIGNIFICANCE = 1e-3


@dataclass(frozen=True)
class Adjustment:
    """Takes out what the rows of a fit show, from those and all later rows. Row 0 is the fit's first."""

    task: Task
    first_time: np.datetime64
    pattern: Floats  # the change to take out, at each place in the season
    scale: float  # 0 if the pattern is all there is to the fit's rows

    @classmethod
    def fitted(cls, past: Series, task: Task) -> "Adjustment":
        changes = task.changes(past)[1:]
        pattern = _usual_changes(changes, season_rows(past.times))
        left = changes - np.resize(pattern, len(changes))
        if np.abs(left).max() <= 100 * np.spacing(np.abs(task.levels(past)).max()):
            return cls(task, past.times[0], pattern, 0.0)
        # The drift stays in: it is the model's to estimate.
        return cls(task, past.times[0], pattern - pattern.mean(), float(left.std()))

    @property
    def is_exact(self) -> bool:
        """Whether only rounding is left, as of a constant or a straight line. No likelihood can be fitted to that."""
        return self.scale == 0

    def start(self, series: Series) -> int:
        """The row of `series` at which the fit began."""
        return series.rows_before(self.first_time)

    def levels(self, series: Series) -> Floats:
        """The adjusted level of each row from `start` on."""
        levels = self.task.levels(series)[self.start(series) :]
        return np.asarray((levels - levels[0] - self._taken(np.arange(len(levels)))) / (self.scale or 1))

    def restored(self, changes: Floats, rows: Rows) -> Floats:
        """The target's changes, from those of `levels` after `rows`: rows × horizons."""
        taken = self._taken(rows[:, None] + np.array(self.task.horizons)) - self._taken(rows[:, None])
        return np.asarray(changes * self.scale + taken)

    def _taken(self, rows: Rows) -> Floats:
        seasons, place = np.divmod(rows, len(self.pattern))
        totals = np.append(0, self.pattern.cumsum())
        return np.asarray(seasons * totals[-1] + totals[place])


def _usual_changes(changes: Floats, season: int) -> Floats:
    """The mean change at each place in the season, if an F test tells them apart; else the one mean."""
    from scipy.special import fdtri

    if season > 1 and len(changes) >= _FEWEST_SEASONS * season:
        places, freedom = np.arange(len(changes)) % season, (season - 1, len(changes) - season)
        means = np.bincount(places, changes) / np.bincount(places)
        between, within = means[places].var() / freedom[0], (changes - means[places]).var() / freedom[1]
        if between > fdtri(*freedom, 1 - _SIGNIFICANCE) * within:
            return np.asarray(means, np.float64)
    return np.array([changes.mean()])
