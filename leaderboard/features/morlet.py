"""A one-sided Morlet filter bank."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats
from leaderboard.features.windows import chunks, trailing

FREQUENCY = 6.0
REACH = 6  # a filter of scale `s` reads `REACH · s` earlier rows


def morlet_magnitudes(rows: Floats, scales: tuple[int, ...], start: int = 0) -> NDArray[np.float32]:
    """How strongly each channel oscillates at each scale, from the rows up to each one.

    The magnitude at row `t` and scale `s` is `|s^(-1/2) · Σ x[t−k] · conj ψ(k/s)|`. Half a wavelet does not have
    zero mean, so a constant does not map to zero.

    Parameters
    ----------
    rows : ndarray
        Rows × channels. Rows before the first count as zero, so the first `REACH · max(scales)` results are burn-in.
    scales : tuple of int
        In rows. A scale responds most to a cycle of about that length.
    start : int, default 0
        The first row to give a result for. Earlier rows are still read.

    Returns
    -------
    ndarray of float32
        (Rows − start) × scales × channels, in each channel's unit.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.morlet import morlet_magnitudes
    >>> wave = np.sin(2 * np.pi * np.arange(200) / 8)[:, None]  # a cycle of 8 rows
    >>> magnitudes = morlet_magnitudes(wave, (4, 8, 16), start=100)
    >>> magnitudes.shape, int(magnitudes.mean(axis=0).argmax())
    ((100, 3, 1), 1)
    """
    bank = _bank(scales)
    first = max(0, start + 1 - len(bank))
    windows = trailing(rows[first:], len(bank))
    pieces = []
    for chunk in chunks(np.arange(start, len(rows)) - first, 256):
        parts = np.square(bank.T @ windows[chunk])  # the real parts, then the imaginary ones
        pieces.append(np.sqrt(parts[:, : len(scales)] + parts[:, len(scales) :]).astype(np.float32))
    return np.concatenate(pieces)


@cache
def _bank(scales: tuple[int, ...]) -> Floats:
    """Taps, oldest first, × (real parts, imaginary parts)."""
    position = np.arange(REACH * max(scales), -1, -1)[:, None] / np.array(scales)
    wavelet = np.pi**-0.25 * np.exp(1j * FREQUENCY * position - position**2 / 2)
    taps = np.where(position <= REACH, wavelet.conj(), 0) / np.sqrt(scales)
    return np.hstack([taps.real, taps.imag])
