"""Whether the values of a series are a rolling statistic, so that neighbours share most of their data."""

import numpy as np

from leaderboard.arrays import Floats

_MIN_WINDOW, _MAX_WINDOW = 3, 400
_MIN_ROWS, _MAX_ROWS = 50, 20_000
_MIN_DIP, _MIN_T = 0.25, 4.0
_ECHO_LAGS = 30


def rolling_window(values: Floats, tried: int = 1) -> int | None:
    """The rows in the window of a rolling mean, sum or deviation; None if the values show no sign of one.

    What enters a window leaves it again, so changes are undone at exactly that lag: their autocorrelation dips to
    about −0.5 there. In the rolling mean of a walk, the changes of the changes do that. The more series are
    `tried`, the clearer the dip must be.
    """
    if len(values) < _MIN_ROWS:
        return None
    changes, min_t = np.diff(values[-_MAX_ROWS:]), np.sqrt(_MIN_T**2 + 2 * np.log(tried))
    return _dip(changes, min_t) or _dip(np.diff(changes), min_t)


def _dip(changes: Floats, min_t: float) -> int | None:
    changes = changes - np.median(changes)
    if limit := np.quantile(np.abs(changes), 0.95):
        changes = changes.clip(-limit, limit)  # or the largest few would decide
    changes = changes - changes.mean()
    if not changes.any():
        return None
    changes /= np.abs(changes).max()
    size = 1 << (2 * len(changes)).bit_length()
    sums = np.fft.irfft(np.abs(np.fft.rfft(changes, size)) ** 2)[: len(changes)]
    correlations = sums / sums[0]
    lag = _MIN_WINDOW + int(correlations[_MIN_WINDOW : min(_MAX_WINDOW, len(changes) // 4) + 1].argmin())
    depth, products = -correlations[lag], changes[lag:] * changes[:-lag]
    # A cycle dips over several lags, and a season rises higher than it dips.
    beside = correlations[[lag - 1, lag + 1]]
    is_sharp = depth + beside.mean() > _MIN_DIP and beside.max() < 0.8 * depth
    echo = np.delete(correlations[: 3 * lag + _ECHO_LAGS], [0, 1, lag - 1, lag + 1]).max()
    # Bartlett's variance, for changes that depend on their neighbours as those of noise do.
    error = np.sqrt((products @ products) * (1 + 2 * correlations[1] ** 2))
    return lag if is_sharp and echo < 0.6 * depth and depth > _MIN_DIP and -products.sum() > min_t * error else None
