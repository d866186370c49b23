"""One fit and the origins at which it forecasts."""

from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Rows


@dataclass(frozen=True)
class Fold:
    """One fit on rows `fit_start` to `fit_stop - 1`, used at origins `start` to `stop - 1`."""

    fit_start: int
    fit_stop: int
    start: int
    stop: int

    @property
    def origins(self) -> Rows:
        return np.arange(self.start, self.stop)
