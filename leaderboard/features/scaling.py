"""Putting features on one scale, without the future."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats

_FURTHEST = 10.0  # standard deviations: a network has learned nothing about values beyond


@dataclass(frozen=True)
class Standardiser:
    """Z-scores with the statistics of training rows. Make one with `fitted`, and call it on any rows.

    Attributes
    ----------
    mean : ndarray
        Each column's mean in training.
    weight : ndarray
        1 over each column's standard deviation in training, or 0 if it was constant.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.scaling import Standardiser
    >>> standardise = Standardiser.fitted(np.array([[10.0], [14.0]]))
    >>> standardise(np.array([[16.0], [np.nan], [1000.0]])).tolist()
    [[2.0], [0.0], [10.0]]
    """

    mean: NDArray[Any]
    weight: NDArray[Any]

    @classmethod
    def fitted(cls, training: NDArray[Any]) -> "Standardiser":
        """Learn each column's mean and standard deviation.

        Parameters
        ----------
        training : ndarray of float
            Rows × columns. NaN is skipped.

        Returns
        -------
        Standardiser
            With statistics of the same dtype.
        """
        known = ~np.isnan(training)
        count = np.maximum(known.sum(axis=0), 1)
        mean = np.where(known, training, 0).sum(axis=0, dtype=np.float64) / count
        deviation = np.sqrt(np.square(np.where(known, training - mean, 0)).sum(axis=0) / count)
        # A spread that small is the rounding of a constant.
        varies = deviation > 100 * np.finfo(training.dtype).eps * np.abs(mean)
        return cls(mean.astype(training.dtype), (varies / np.where(varies, deviation, 1)).astype(training.dtype))

    def __call__(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Standardise rows.

        Parameters
        ----------
        rows : ndarray
            Rows × the columns of training.

        Returns
        -------
        ndarray
            Z-scores, clipped to ±10. What is NaN, or was constant in training, becomes 0.
        """
        scores = ((rows - self.mean) * self.weight).clip(-_FURTHEST, _FURTHEST)
        return np.where(np.isnan(scores), 0, scores)


def ema_normalised(rows: Floats, half_life: float) -> Floats:
    """Each row's z-score against the exponentially weighted mean and variance of the rows up to it.

    Parameters
    ----------
    rows : ndarray
        One value a row, or rows × columns.
    half_life : float
        The number of rows over which a weight halves.

    Returns
    -------
    ndarray
        Z-scores in the shape of `rows`: 0 until a column has varied.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.scaling import ema_normalised
    >>> ema_normalised(np.array([5.0, 5.0, 8.0]), half_life=10).round(2).tolist()
    [0.0, 0.0, 1.34]
    """
    import pandas as pd

    weighted = pd.DataFrame(rows).ewm(halflife=half_life)
    deviation = weighted.std(bias=True).to_numpy()
    centred = rows.reshape(deviation.shape) - weighted.mean().to_numpy()
    scores: Floats = np.divide(centred, deviation, out=np.zeros_like(centred), where=deviation > 0)
    return scores.reshape(rows.shape)
