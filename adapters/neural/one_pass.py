"""Forecasters whose point forecast and quantiles come from one costly pass."""

from abc import ABC, abstractmethod

import numpy as np

from leaderboard.arrays import Floats, Rows, digest
from leaderboard.data.series import Series
from leaderboard.protocol.adapter import QUANTILE_LEVELS


class OnePass(ABC):
    """`quantiles` reuses the pass of the `predict` before it, if that had the very same rows and origins."""

    _latest: tuple[str, tuple[Floats, Floats]] | None = None

    @abstractmethod
    def distribution(self, history: Series, origins: Rows, levels: Floats) -> tuple[Floats, Floats]:
        """The point forecast, origins × horizons, and the quantiles, origins × horizons × levels."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        levels = np.array(QUANTILE_LEVELS)
        self._latest = digest(history.fingerprint, origins, levels), self.distribution(history, origins, levels)
        return self._latest[1][0]

    def quantiles(self, history: Series, origins: Rows, levels: Floats) -> Floats:
        if self._latest and self._latest[0] == digest(history.fingerprint, origins, levels):
            return self._latest[1][1]
        return self.distribution(history, origins, levels)[1]
