"""A one-sided Morlet filter bank."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats
from leaderboard.features.windows import chunks, trailing

FREQUENCY = 6.0
REACH = 6  # a filter of scale `s` reads `REACH · s` earlier rows


def morlet_magnitudes(rows: Floats, scales: tuple[int, ...], start: int = 0) -> NDArray[np.float32]:
    """`|s^(-1/2) · Σ x[t−k] · conj ψ(k/s)|` for rows `start` on: rows × scales × channels.

    Rows before the first count as zero, so the first `REACH · max(scales)` results are burn-in. Half a
    wavelet does not have zero mean, so a constant does not map to zero.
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
