"""A series as a likelihood wants it: starting at 0, and with changes of unit size."""

from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.task import Task

_ROUNDING = 1e-6  # of the mean change: what taking a season out of a straight line leaves


@dataclass(frozen=True)
class Adjustment:
    """Rescales a series to start at 0 and have changes of unit size, and takes forecasts back again.

    Make one with `fitted`. It scales the rows of a fit, and all later rows alike.

    Attributes
    ----------
    task : Task
        Gives the transform and the horizons.
    first_time : numpy.datetime64
        The time of the fit's first row, which becomes row 0.
    slope : float
        The change a row, if the fit's rows are an exact line. Otherwise 0: any drift is the model's to estimate.
    scale : float
        The standard deviation of the fit's one-row changes, on the transformed scale. 0 for an exact line.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard import Series, Task
    >>> from leaderboard.features.adjustment import Adjustment
    >>> past = Series.checked("sales", ["2024-01-01", "2024-01-02", "2024-01-03"], [100, 120, 100])
    >>> adjustment = Adjustment.fitted(past, Task(horizons=(1,), transform="identity"))
    >>> adjustment.start(past), adjustment.levels(past).tolist()
    (0, [0.0, 1.0, 0.0])
    >>> adjustment.restored(np.array([[0.5]]), np.array([2])).tolist()
    [[10.0]]
    """

    task: Task
    first_time: np.datetime64
    slope: float
    scale: float

    @classmethod
    def fitted(cls, past: Series, task: Task) -> "Adjustment":
        """Learn the scale of a fit's rows.

        Parameters
        ----------
        past : Series
            The rows of the fit.
        task : Task
            Gives the transform and the horizons.

        Returns
        -------
        Adjustment
            For `past` and any series that continues it.
        """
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
        """Find where the fit began.

        Parameters
        ----------
        series : Series
            One that holds the fit's rows, and perhaps earlier and later ones.

        Returns
        -------
        int
            The row of `series` that is the fit's first.
        """
        return series.rows_before(self.first_time)

    def levels(self, series: Series) -> Floats:
        """Rescale a series.

        Parameters
        ----------
        series : Series
            One that holds the fit's rows, and perhaps earlier and later ones.

        Returns
        -------
        ndarray
            The adjusted level of each row from `start` on, in units of `scale`.
        """
        levels = self.task.levels(series)[self.start(series) :]
        return np.asarray((levels - levels[0] - self.slope * np.arange(len(levels))) / (self.scale or 1))

    def restored(self, changes: Floats, rows: Rows) -> Floats:
        """Turn forecasts of the adjusted levels into forecasts for the task.

        Parameters
        ----------
        changes : ndarray
            Origins × horizons: the forecast changes of `levels`.
        rows : ndarray of int
            The origins.

        Returns
        -------
        ndarray
            Origins × horizons: changes on the transformed scale, as `predict` must give them.
        """
        return np.asarray(changes * self.scale + np.outer(np.full(len(rows), self.slope), self.task.horizons))
