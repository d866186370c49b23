"""One fit and the origins at which it forecasts; and the rows from which everything is chosen."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from leaderboard.arrays import Rows
from leaderboard.data.series import Series

Cutoff: TypeAlias = np.datetime64 | int
"""Where the test begins: at a time, or so many rows from the end of each series."""


@dataclass(frozen=True)
class Fold:
    """One fit on rows `fit_start` to `fit_stop - 1`, used at every `step`th origin from `start` to `stop - 1`."""

    fit_start: int
    fit_stop: int
    start: int
    stop: int
    step: int = 1

    @property
    def origins(self) -> Rows:
        return np.arange(self.start, self.stop, self.step)


def origins_of(folds: Iterable[Fold]) -> Rows:
    return np.concatenate([np.arange(0), *(fold.origins for fold in folds)])


def rows_before(series: Series, cutoff: Cutoff) -> int:
    return max(0, len(series) - cutoff) if isinstance(cutoff, int) else series.rows_before(cutoff)


def past_of(series: Series, cutoff: Cutoff) -> Series:
    return series.view(0, rows_before(series, cutoff))
