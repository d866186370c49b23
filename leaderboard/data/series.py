"""One observed series."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaderboard.arrays import Floats, Rows, Times, digest, format_time
from leaderboard.data.seasons import Season, season_places
from leaderboard.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

BAR_CHANNELS = ("open", "high", "low", "volume")


@dataclass(frozen=True, eq=False)
class Series:
    """Rows in time order: the `values` to forecast (the close), and other `channels` by name.

    A channel beyond the bar's is a covariate, and is NaN where it is not known. `unit` and `season` are chosen
    from the rows before the test. Horizons count rows, so after a gap only the target's own time tells its place in
    the season: `next_places` has those of the rows to come, and is all that a series knows of them.
    """

    name: str
    times: Times
    values: Floats
    channels: Mapping[str, Floats] = field(default_factory=dict)
    unit: float = 1.0  # what the values are divided by before a transform that would depend on their scale
    season: str | None = None  # the cycle of the clock that the values follow, as the text of a `Season`
    next_places: tuple[int, ...] = ()  # as far as the longest horizon; none without a season
    utc_offsets: NDArray[np.timedelta64] | None = None  # of each row's local clock, where `times` are in UTC
    column: str = ""  # the label of the values in the table that they were read from

    @classmethod
    def checked(
        cls, name: str, times: ArrayLike, values: ArrayLike, channels: Mapping[str, ArrayLike] | None = None
    ) -> "Series":
        """Build a series, refusing missing numbers and times that do not increase."""
        series = cls(
            name,
            _frozen(times, "datetime64[ns]"),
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
        if self.season:
            chosen += [self.next_places, self.utc_offsets]
        return digest(self.times, self.values, labels, *(self.channels[label] for label in labels), *chosen)

    def view(self, start: int, stop: int) -> "Series":
        """Rows `start` to `stop - 1`, sharing memory with this series."""
        rows = slice(start, stop)
        channels = {label: column[rows] for label, column in self.channels.items()}
        return replace(
            self,
            times=self.times[rows],
            values=self.values[rows],
            channels=channels,
            next_places=self._places_from(stop),
            utc_offsets=None if self.utc_offsets is None else self.utc_offsets[rows],
        )

    def cut(self, start: int, stop: int) -> "Series":
        """A read-only copy of rows `start` to `stop - 1`: unlike a view, it leads to no other row."""
        part = self.view(start, stop)
        channels = {label: _frozen(column) for label, column in part.channels.items()}
        offsets = None if part.utc_offsets is None else _frozen(part.utc_offsets)
        return replace(
            part, times=_frozen(part.times), values=_frozen(part.values), channels=channels, utc_offsets=offsets
        )

    def with_season(self, season: str | None, coming: Times) -> "Series":
        """The series with this season. `coming` has the times of the next rows, as far as the longest horizon."""
        if not season:
            return replace(self, season=None, next_places=())
        local = coming if self.utc_offsets is None else coming + self.utc_offsets[-1]
        return replace(self, season=season, next_places=tuple(Season.parse(season).places(local).tolist()))

    def target_places(self, origins: Rows, horizons: tuple[int, ...]) -> Rows:
        """The place in the season of the row that each horizon reaches: origins × horizons."""
        first = int(origins.min())
        places = season_places(self.view(first, len(self)))
        if places is None:
            raise ValueError(f"{self.name} has no season")
        places = np.append(places, np.array(self.next_places, np.intp))
        return np.asarray(places[origins[:, None] - first + np.array(horizons)])

    def _places_from(self, row: int) -> tuple[int, ...]:
        if not self.season:
            return ()
        count = len(self.next_places)
        rows = slice(row, row + count)
        local = self.times[rows] if self.utc_offsets is None else self.times[rows] + self.utc_offsets[rows]
        return (*Season.parse(self.season).places(local).tolist(), *self.next_places)[:count]

    def rows_before(self, time: np.datetime64) -> int:
        """How many rows are earlier than `time`, which is also the number of a row at that time."""
        return int(np.searchsorted(self.times, time))

    def rows_until(self, time: np.datetime64) -> int:
        """How many rows are at `time` or earlier."""
        return int(np.searchsorted(self.times, time, side="right"))

    def when(self, row: int | np.integer[Any]) -> str:
        """The time of a row, for messages."""
        return format_time(self.times[row])

    def to_frame(self) -> "pd.DataFrame":
        """The columns on a time index."""
        import pandas as pd

        return pd.DataFrame(self.columns, index=pd.DatetimeIndex(self.times, name="time", copy=True))


def _frozen(array: ArrayLike, dtype: Any = None) -> NDArray[Any]:
    copy = np.array(array, dtype=dtype)
    copy.flags.writeable = False
    return copy
