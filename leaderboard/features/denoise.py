"""Symlet-4 denoising over two levels, with soft thresholds. Arrays are rows × channels."""

from functools import cache

import numpy as np
import pywt

from leaderboard.arrays import Floats

WAVELET, LEVELS, MODE = "sym4", 2, "symmetric"
WINDOW = 32  # rows; the last reconstructed sample depends on fewer


def fit_thresholds(training: Floats) -> Floats:
    """Each channel's universal threshold, for both levels of the transform.

    It is σ·√(2 ln T), with T rows and σ = MAD / 0.6745 of the finest details.

    Parameters
    ----------
    training : ndarray
        Rows × channels. Give training rows only.

    Returns
    -------
    ndarray
        One threshold for each channel, in that channel's unit.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.denoise import fit_thresholds
    >>> noise = np.random.default_rng(0).normal(size=(5000, 2)) * [1, 0.5]
    >>> fit_thresholds(noise).round().tolist()
    [4.0, 2.0]
    """
    deviation = np.median(np.abs(_decomposed(training)[-1]), axis=0) / 0.6745
    return np.asarray(deviation * np.sqrt(2 * np.log(len(training))))


def denoise_endpoint(rows: Floats, thresholds: Floats) -> Floats:
    """Denoise without look-ahead: at each row, the last sample of the denoised 32-row window that ends there.

    Parameters
    ----------
    rows : ndarray
        Rows × channels. Before the first row, a window repeats that row.
    thresholds : ndarray
        One for each channel, from `fit_thresholds`.

    Returns
    -------
    ndarray
        The denoised rows, in the same shape and units.

    Examples
    --------
    Later rows change nothing:

    >>> import numpy as np
    >>> from leaderboard.features.denoise import denoise_endpoint, fit_thresholds
    >>> walk = np.random.default_rng(0).normal(size=(200, 1)).cumsum(axis=0)
    >>> thresholds = fit_thresholds(walk[:100])
    >>> np.allclose(denoise_endpoint(walk, thresholds)[:150], denoise_endpoint(walk[:150], thresholds))
    True
    """
    # Soft thresholding takes `clip(d, ±threshold)` from each detail, so the row loses their reconstruction.
    # Each detail is one filter, run over all windows at once.
    denoised = rows.copy()
    for channel, (column, limit) in enumerate(zip(rows.T, thresholds, strict=True)):
        padded = np.concatenate([np.zeros(WINDOW - 1), column - column[0]])
        for taps, weight in _endpoint_filters():
            denoised[:, channel] -= weight * np.correlate(padded, taps).clip(-limit, limit)
    return denoised


def denoise_offline(rows: Floats, thresholds: Floats) -> Floats:
    """One transform over all the rows. **Each value depends on later rows**: it is here to measure that leak.

    Parameters
    ----------
    rows : ndarray
        Rows × channels.
    thresholds : ndarray
        One for each channel, from `fit_thresholds`.

    Returns
    -------
    ndarray
        The denoised rows, in the same shape and units.

    Examples
    --------
    Later rows change earlier values:

    >>> import numpy as np
    >>> from leaderboard.features.denoise import denoise_offline, fit_thresholds
    >>> walk = np.random.default_rng(0).normal(size=(200, 1)).cumsum(axis=0)
    >>> thresholds = fit_thresholds(walk[:100])
    >>> np.allclose(denoise_offline(walk, thresholds)[:150], denoise_offline(walk[:150], thresholds))
    False
    """
    smooth, *details = _decomposed(rows)
    # `pywt.threshold` gives NaN for a zero coefficient at a zero threshold, as on any constant column.
    shrunk = [level - level.clip(-thresholds, thresholds) for level in details]
    return np.asarray(pywt.waverec([smooth, *shrunk], WAVELET, MODE, axis=0)[: len(rows)])


def _decomposed(rows: Floats) -> list[Floats]:
    # A copy, since PyWavelets refuses read-only arrays.
    return list(pywt.wavedec(np.array(rows), WAVELET, MODE, LEVELS, axis=0))


@cache
def _endpoint_filters() -> list[tuple[Floats, float]]:
    """For each detail that reaches a window's last sample: its taps, and its weight in that sample."""
    bands = _decomposed(np.eye(WINDOW))
    filters = []
    for level, band in enumerate(bands[1:]):
        impulses = [np.zeros((len(other), len(band))) for other in bands]
        impulses[level + 1] = np.eye(len(band))
        weights = pywt.waverec(impulses, WAVELET, MODE, axis=0)[WINDOW - 1]
        filters += [(taps, weight) for taps, weight in zip(band, weights, strict=True) if weight]
    return filters
