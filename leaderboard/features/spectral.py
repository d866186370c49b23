"""Fourier and Hilbert features of the window that ends at each row. Rows before the first count as zero."""

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.features.windows import chunks, trailing


def trailing_fourier(values: Floats, length: int, frequencies: int) -> Floats:
    """The amplitudes of the slowest cycles in the window that ends at each row.

    Parameters
    ----------
    values : ndarray
        One value a row.
    length : int
        Rows in a window.
    frequencies : int
        How many amplitudes to give. A window has at most `length // 2`.

    Returns
    -------
    ndarray
        Rows × frequencies, in the unit of `values`. Column `k` is the wave of `k + 1` cycles a window.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.spectral import trailing_fourier
    >>> wave = 5 * np.sin(2 * np.pi * np.arange(100) / 8)  # two cycles in 16 rows
    >>> trailing_fourier(wave, 16, 3)[-1].round(6).tolist()
    [0.0, 5.0, 0.0]
    """
    waves = np.fft.rfft(np.eye(length))[:, 1 : frequencies + 1] * 2 / length
    return np.asarray(np.abs(_filtered(values, waves)))


def trailing_hilbert(values: Floats, length: int) -> Floats:
    """The analytic signal of the window that ends at each row, less its mean, at that row.

    Parameters
    ----------
    values : ndarray
        One value a row.
    length : int
        Rows in a window: at least 2.

    Returns
    -------
    ndarray
        Rows × 3: the amplitude in the unit of `values`, the phase in radians, and the frequency in radians a row.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.spectral import trailing_hilbert
    >>> wave = 5 * np.sin(2 * np.pi * np.arange(100) / 8)
    >>> amplitude, phase, frequency = trailing_hilbert(wave, 16)[-1]
    >>> round(amplitude), round(2 * np.pi / frequency)
    (5, 8)
    """
    from scipy.signal import hilbert

    # Adding 0 turns a negative zero, whose angle is π, into a plain one.
    before, last = _filtered(values, hilbert(np.eye(length) - 1 / length)[:, -2:]).T
    return np.column_stack([np.abs(last), np.angle(last + 0), np.angle(last * before.conj() + 0)])


def _filtered(values: Floats, filters: np.ndarray) -> np.ndarray:
    """The filters ignore a constant, so the last value is taken out first: a flat window gives exactly zero."""
    windows = trailing(values, len(filters))
    return np.concatenate([(windows[rows] - values[rows, None]) @ filters for rows in chunks(np.arange(len(values)))])
