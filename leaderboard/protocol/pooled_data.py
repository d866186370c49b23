"""The rows that a pooled fit learns from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaderboard.arrays import digest, format_time
from leaderboard.data.series import Series


@dataclass(frozen=True, eq=False)
class PooledData:
    """Series as they were known at one time."""

    when: str
    pasts: tuple[Series, ...]

    @classmethod
    def at(
        cls, time: np.datetime64, all_series: Iterable[Series], window: int | None = None, late: int = 1
    ) -> "PooledData":
        """Each series comes `late` by some rows: another market's bar of the same date may close later."""
        return cls(format_time(time), _pasts(all_series, lambda series: series.rows_until(time) - late, window))

    @classmethod
    def before_ends(cls, rows: int, all_series: Iterable[Series], window: int | None = None) -> "PooledData":
        """Each series without its last rows, for a panel that has no common clock."""
        return cls(f"{rows} rows from the end", _pasts(all_series, lambda series: len(series) - rows, window))

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.when, [(past.name, past.fingerprint) for past in self.pasts])


def _pasts(all_series: Iterable[Series], stop_of: Callable[[Series], int], window: int | None) -> tuple[Series, ...]:
    stops = ((series, stop_of(series)) for series in sorted(all_series, key=lambda one: one.name))
    return tuple(series.view(max(0, stop - (window or stop)), stop) for series, stop in stops if stop > 0)
