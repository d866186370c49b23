"""One observed series."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaderboard.arrays import Floats, Rows, Times, digest, format_time
from leaderboard.data.seasons import Season
from leaderboard.data.steps import are_steps, as_times, step_numbers
from leaderboard.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

BAR_CHANNELS = ("open", "high", "low", "volume")
_NO_TIMES = np.zeros(0, "datetime64[ns]")


@dataclass(frozen=True, eq=False)
class Series:
    """One observed series, with its rows in time order. An adapter is given its data as these.

    Build your own with `checked`, which makes the arrays read-only. `len(series)` is the number of rows.

    Attributes
    ----------
    name : str
        Its name in every table.
    times : ndarray of datetime64[ns]
        The time of each row, increasing. Numbered steps have stand-in times; `to_frame` gives their numbers.
    values : ndarray of float
        What is forecast, such as the close, in the data's own units.
    channels : mapping of str to ndarray
        Other columns by name. `open`, `high`, `low` and `volume` are part of the bar. Any other is a covariate, and is
        NaN where it is not known.
    unit : float, default 1
        What the values are divided by before a transform that would depend on their scale. It is chosen from the rows
        before the test.
    season : str, optional
        The cycle of the clock that the values follow, such as `day/24`, `week/7` or `year/12`. It is chosen from
        the rows before the test.
    next_times : ndarray of datetime64[ns]
        The local time of each row to come, as far as the longest horizon; empty without a season. Horizons count
        rows, so after a gap only the target's own time tells its place in the season, or its weekday. This is all
        that a series knows of those rows.
    utc_offsets : ndarray of timedelta64, optional
        How far each row's local clock is ahead of UTC, where `times` are in UTC.
    column : str
        The label of the values in the table that they were read from.

    Examples
    --------
    >>> import numpy as np
    >>> import leaderboard
    >>> series = leaderboard.Series.checked("sales", ["2024-01-01", "2024-01-02", "2024-01-03"], [10, 12, 11])
    >>> series.to_frame()
                close
    time
    2024-01-01   10.0
    2024-01-02   12.0
    2024-01-03   11.0
    >>> day = np.datetime64("2024-01-02")
    >>> series.rows_before(day), series.rows_until(day), series.when(1)
    (1, 2, '2024-01-02')
    >>> series.view(1, 3).values.tolist(), series.cut(0, 2).values.tolist()
    ([12.0, 11.0], [10.0, 12.0])

    With a season, the targets of the last row have places too:

    >>> weekly = series.with_season("week/7", np.array(["2024-01-04", "2024-01-05"], "datetime64[ns]"))
    >>> weekly.target_places(np.array([2]), horizons=(1, 2)).tolist()
    [[3, 4]]
    >>> weekly.target_times(np.array([2]), horizons=(2,)).astype("datetime64[D]").tolist()
    [[datetime.date(2024, 1, 5)]]
    """

    name: str
    times: Times
    values: Floats
    channels: Mapping[str, Floats] = field(default_factory=dict)
    unit: float = 1.0
    season: str | None = None
    next_times: Times = field(default_factory=lambda: _NO_TIMES)
    utc_offsets: NDArray[np.timedelta64] | None = None
    column: str = ""

    @classmethod
    def checked(
        cls, name: str, times: ArrayLike, values: ArrayLike, channels: Mapping[str, ArrayLike] | None = None
    ) -> "Series":
        """Build a series from copies of its columns.

        Parameters
        ----------
        name : str
            Its name in every table.
        times : array-like
            Dates, times or their ISO text, or the numbers of steps, increasing.
        values : array-like
            One finite number for each time.
        channels : mapping of str to array-like, optional
            Other columns of the same length. Only a covariate may hold NaN.

        Returns
        -------
        Series
            With read-only arrays.

        Raises
        ------
        InputError
            If there is no row, a number or a time is missing, or the times do not increase.
        """
        series = cls(
            name,
            _frozen(as_times(times)),
            _frozen(values, np.float64),
            {label: _frozen(column, np.float64) for label, column in (channels or {}).items()},
        )
        if len(series) == 0:
            raise InputError(f"{name} has no rows.")
        if np.isnat(series.times).any():
            raise InputError(f"{name} has a row without a time.")
        if (stuck := np.flatnonzero(series.times[1:] <= series.times[:-1])).size:
            raise InputError(f"{name}: times must increase, but {series.when(stuck[0] + 1)} does not.")
        for label, column in series.columns.items():
            if column.shape != series.times.shape:
                raise InputError(f"{name}: {label} has {len(column)} rows for {len(series)} times.")
            if (bad := np.flatnonzero(np.isinf(column) if label in series.covariates else ~np.isfinite(column))).size:
                raise InputError(f"{name}: {label} is {column[bad[0]]} at {series.when(bad[0])}.")
        return series

    def __len__(self) -> int:
        return len(self.times)

    @property
    def columns(self) -> dict[str, Floats]:
        """The values, as `close`, and every channel."""
        return {"close": self.values, **self.channels}

    @property
    def covariates(self) -> dict[str, Floats]:
        """The channels that are not part of the bar."""
        return {label: column for label, column in self.channels.items() if label not in BAR_CHANNELS}

    @property
    def local_times(self) -> Times:
        """What the local clock showed at each row. An hour repeats when it is set back."""
        return self.times if self.utc_offsets is None else self.times + self.utc_offsets

    @cached_property
    def fingerprint(self) -> str:
        """A hash of every time and number. The name is not part of it."""
        labels = sorted(self.channels)
        chosen: list[Any] = [self.unit, self.season] if self.unit != 1 or self.season else []
        if len(self.next_times):
            chosen += [self.next_times, self.utc_offsets]
        return digest(self.times, self.values, labels, *(self.channels[label] for label in labels), *chosen)

    def view(self, start: int, stop: int) -> "Series":
        """Take some rows, without copying them.

        Parameters
        ----------
        start, stop : int
            The first row, and the one after the last.

        Returns
        -------
        Series
            It shares memory with this one.
        """
        rows = slice(start, stop)
        channels = {label: column[rows] for label, column in self.channels.items()}
        return replace(
            self,
            times=self.times[rows],
            values=self.values[rows],
            channels=channels,
            next_times=self._times_from(stop),
            utc_offsets=None if self.utc_offsets is None else self.utc_offsets[rows],
        )

    def cut(self, start: int, stop: int) -> "Series":
        """Copy some rows.

        Parameters
        ----------
        start, stop : int
            The first row, and the one after the last.

        Returns
        -------
        Series
            A read-only copy. Unlike a `view`, it leads to no other row.
        """
        part = self.view(start, stop)
        channels = {label: _frozen(column) for label, column in part.channels.items()}
        offsets = None if part.utc_offsets is None else _frozen(part.utc_offsets)
        arrays = {label: _frozen(getattr(part, label)) for label in ("times", "values", "next_times")}
        return replace(part, channels=channels, utc_offsets=offsets, **arrays)  # type: ignore[arg-type]

    def with_season(self, season: str | None, coming: Times) -> "Series":
        """Give the series a season.

        Parameters
        ----------
        season : str or None
            A cycle and its number of places, such as `week/7`. None takes the season away.
        coming : ndarray of datetime64
            The times of the next rows, as far as the longest horizon.

        Returns
        -------
        Series
            The same rows, with `season` and `next_times` set.
        """
        if not season:
            return replace(self, season=None, next_times=_NO_TIMES)
        local = coming if self.utc_offsets is None else coming + self.utc_offsets[-1]
        return replace(self, season=season, next_times=_frozen(local, "datetime64[ns]"))

    def target_places(self, origins: Rows, horizons: tuple[int, ...]) -> Rows:
        """Find the place in the season of the row that each horizon reaches. The series must have a season.

        Parameters
        ----------
        origins : ndarray of int
            The row numbers that are forecast from.
        horizons : tuple of int
            Rows ahead, usually `task.horizons`.

        Returns
        -------
        ndarray of int
            Origins × horizons. Places count from 0.
        """
        if not self.season:
            raise ValueError(f"{self.name} has no season")
        first = int(origins.min())
        places = Season.parse(self.season).places(self._times_on(first))
        return np.asarray(places[origins[:, None] - first + np.array(horizons)])

    def target_times(self, origins: Rows, horizons: tuple[int, ...]) -> Times:
        """Find the local time of the row that each horizon reaches. The series must have `next_times`.

        Parameters
        ----------
        origins : ndarray of int
            The row numbers that are forecast from.
        horizons : tuple of int
            Rows ahead, usually `task.horizons`.

        Returns
        -------
        ndarray of datetime64
            Origins × horizons.
        """
        first = int(origins.min())
        return np.asarray(self._times_on(first)[origins[:, None] - first + np.array(horizons)])

    def _times_on(self, row: int, count: int | None = None) -> Times:
        """The local times of up to `count` rows from this one, and then `next_times`."""
        rows = slice(row, None if count is None else row + count)
        local = self.times[rows] if self.utc_offsets is None else self.times[rows] + self.utc_offsets[rows]
        return np.concatenate([local, self.next_times])

    def _times_from(self, row: int) -> Times:
        count = len(self.next_times)
        return self._times_on(row, count)[:count] if count else _NO_TIMES

    def rows_before(self, time: np.datetime64) -> int:
        """Count the rows that are earlier than a time.

        Parameters
        ----------
        time : numpy.datetime64
            Any time, with or without a row.

        Returns
        -------
        int
            The count, which is also the number of a row at that time.
        """
        return int(np.searchsorted(self.times, time))

    def rows_until(self, time: np.datetime64) -> int:
        """Count the rows that are at a time or earlier.

        Parameters
        ----------
        time : numpy.datetime64
            Any time, with or without a row.

        Returns
        -------
        int
            The count.
        """
        return int(np.searchsorted(self.times, time, side="right"))

    def when(self, row: int | np.integer[Any]) -> str:
        """Write the time of a row, for a message.

        Parameters
        ----------
        row : int
            Its number, from 0.

        Returns
        -------
        str
            The date, with the clock if it has one, or the number of the step.
        """
        return format_time(self.times[row])

    def to_frame(self) -> "pd.DataFrame":
        """Copy the series into a table.

        Returns
        -------
        DataFrame
            The values, as `close`, and every channel, on an index named `time`: of dates, or of step numbers.
        """
        import pandas as pd

        times = step_numbers(self.times) if are_steps(self.times) else self.times
        return pd.DataFrame(self.columns, index=pd.Index(times, name="time", copy=True))


def _frozen(array: ArrayLike, dtype: Any = None) -> NDArray[Any]:
    copy = np.array(array, dtype=dtype)
    copy.flags.writeable = False
    return copy
