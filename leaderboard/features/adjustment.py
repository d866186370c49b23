"""A series as a likelihood wants it: starting at 0, and with changes of unit size."""

from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.task import Task

_ROUNDING = 1e-6  # of the mean change: what taking a season out of a straight line leaves


@dataclass(frozen=True)
class Adjustment:
    """Scales the rows of a fit, and all later rows alike. Row 0 is the fit's first."""

    task: Task
    first_time: np.datetime64
    slope: float  # of an exact line; any other drift is the model's to estimate
    scale: float  # 0 if the fit's rows are an exact line

    @classmethod
    def fitted(cls, past: Series, task: Task) -> "Adjustment":
        changes = task.changes(past)[1:]
        slope = float(changes.mean())
        rounding = max(100 * np.spacing(np.abs(task.levels(past)).max()), _ROUNDING * abs(slope))
        if np.abs(changes - slope).max() <= rounding:
            return cls(task, past.times[0], slope, 0.0)
        return cls(task, past.times[0], 0.0, float(changes.std()))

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
        return np.asarray((levels - levels[0] - self.slope * np.arange(len(levels))) / (self.scale or 1))

    def restored(self, changes: Floats, rows: Rows) -> Floats:
        """The target's changes, from those of `levels` after `rows`: rows × horizons."""
        return np.asarray(changes * self.scale + np.outer(np.full(len(rows), self.slope), self.task.horizons))
