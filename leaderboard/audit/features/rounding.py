"""How far a feature may move by rounding alone."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.audit.features.rewriting import jitter, scale_rows

Shift = Callable[[pd.DataFrame], Floats | None]
"""How far other data moves the features from their true values: columns × rows. None if the function fails."""

_NUDGES, _MIN_JITTERS, _MAX_JITTERS = 3, 24, 120
_MARGIN = 20  # times the largest of a few rounding errors covers the next one
_SMALL = 1e-2  # of a column's spread
_MAX_KNIFE_EDGES = 0.25  # of a column; any more is a fit that amplifies every change, and no rounding


def plain_rounding(true: Floats) -> Floats:
    """For each value, the rounding of arithmetic in single precision."""
    return np.nan_to_num(1e-5 * _spread(true) + 1e-6 * np.abs(true), posinf=0)


class Rounding:
    """What changes of no meaning do to each value. `allowed` holds that for the true frame."""

    def __init__(self, frame: pd.DataFrame, true: Floats, shift: Shift) -> None:
        self._shift, self._whole = shift, ~(true % 1 > 0).any(axis=1, keepdims=True)
        sizes = np.abs(frame.select_dtypes("floating").to_numpy(np.float64, na_value=np.nan))
        self._small = _SMALL * _spread(true) + 1e-14 * sizes.max(initial=0, where=np.isfinite(sizes))
        least = plain_rounding(true) + np.minimum(50 * self._nudged(frame), self._small)

        # Rounding decides a sign or a comparison at a tie, which may take many tries to tip.
        widest = np.zeros(true.shape)
        for done, wobble in enumerate(self._wobbles(frame, np.zeros(true.shape)), 1):
            widest = np.maximum(widest, wobble)
            if done == _MIN_JITTERS and not (widest > least).any():
                break
        self._steady = (widest > least + self._small).mean(axis=1, keepdims=True) < _MAX_KNIFE_EDGES
        knife_edges = np.where(widest > least + self._small, np.inf, _MARGIN * widest)
        self.allowed: Floats = least + np.where(self._steady, knife_edges, 0)

    def of_rewritten(self, frame: pd.DataFrame, moved: Floats) -> Iterator[Floats]:
        """Measures, one by one, of the rounding in another frame, which moves the features by `moved`.

        It can be far above the true frame's. A rolling kurtosis is summed around the mean of all rows, which cancels
        out but for rounding, and noise takes that mean far from the rows that stay.
        """
        for wobble in self._wobbles(frame, moved):
            yield np.where(self._steady, _MARGIN * wobble, 0)

    def _wobbles(self, frame: pd.DataFrame, moved: Floats) -> Iterator[Floats]:
        """How far each jitter of the frame moves each value."""
        for draw in range(_MAX_JITTERS):
            whole_too = draw % 2 == 1
            again = self._shift(jitter(frame, draw, whole_too=whole_too))
            wobble = np.zeros(moved.shape) if again is None else np.abs(again - moved)
            # A count or a flag made of whole numbers is exact, even at a tie.
            yield np.where(self._whole & whole_too, 0, wobble)

    def _nudged(self, frame: pd.DataFrame) -> Floats:
        """How far the last rows move most values, as when a Fourier transform spreads its rounding over all."""
        random, last = np.random.default_rng(0), np.arange(len(frame))[-4:]
        nudged = [
            self._shift(scale_rows(frame, last, 1 + random.uniform(-1e-5, 1e-5, len(last)))) for _ in range(_NUDGES)
        ]
        if not (sizes := [np.abs(shift) for shift in nudged if shift is not None]):
            return np.zeros(self._small.shape)
        return np.asarray(np.quantile(np.max(sizes, axis=0), 0.9, axis=1, keepdims=True))


def _spread(true: Floats) -> Floats:
    """The median deviation of each column, since one wild value must not excuse the rest."""
    finite = np.where(np.isfinite(true), true, np.nan)
    deviations = np.abs(finite - np.nanmedian(finite, axis=1, keepdims=True))
    return np.asarray(np.nan_to_num(np.nanmedian(deviations, axis=1, keepdims=True)))
