"""The rows that a pooled fit learns from."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaderboard.arrays import digest
from leaderboard.data.series import Series


@dataclass(frozen=True, eq=False)
class PooledData:
    """Series as they were known at one time."""

    time: np.datetime64
    pasts: tuple[Series, ...]

    @classmethod
    def at(cls, time: np.datetime64, all_series: Iterable[Series], window: int | None = None) -> "PooledData":
        """Each series comes one row late: another market's bar of the same date may close later."""
        pasts = []
        for series in sorted(all_series, key=lambda one: one.name):
            if (stop := series.rows_until(time) - 1) > 0:
                pasts.append(series.view(max(0, stop - (window or stop)), stop))
        return cls(time, tuple(pasts))

    @cached_property
    def fingerprint(self) -> str:
        return digest(str(self.time), [(past.name, past.fingerprint) for past in self.pasts])
