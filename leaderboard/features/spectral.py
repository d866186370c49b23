"""Fourier and Hilbert features of the window that ends at each row. Rows before the first count as zero."""

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.features.windows import chunks, trailing


def trailing_fourier(values: Floats, length: int, frequencies: int) -> Floats:
    """The amplitudes of 1 to `frequencies` cycles a window: rows × frequencies."""
    waves = np.fft.rfft(np.eye(length))[:, 1 : frequencies + 1] * 2 / length
    return np.asarray(np.abs(_filtered(values, waves)))


def trailing_hilbert(values: Floats, length: int) -> Floats:
    """Amplitude, phase and radians a row of the demeaned window's analytic signal, at its end: rows × 3."""
    from scipy.signal import hilbert

    # Adding 0 turns a negative zero, whose angle is π, into a plain one.
    before, last = _filtered(values, hilbert(np.eye(length) - 1 / length)[:, -2:]).T
    return np.column_stack([np.abs(last), np.angle(last + 0), np.angle(last * before.conj() + 0)])


def _filtered(values: Floats, filters: np.ndarray) -> np.ndarray:
    """The filters ignore a constant, so the last value is taken out first: a flat window gives exactly zero."""
    windows = trailing(values, len(filters))
    return np.concatenate([(windows[rows] - values[rows, None]) @ filters for rows in chunks(np.arange(len(values)))])
