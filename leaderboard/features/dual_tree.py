"""The dual-tree complex wavelet transform of a window, as one matrix.

Two orthogonal transforms run side by side, with wavelets that are nearly a Hilbert pair, so the magnitude of a
complex coefficient hardly changes when the signal shifts. The first level uses Symlet-7, a row apart in the two
trees. The later ones use filters designed here by Selesnick's common-factor method.
"""

from functools import cache
from math import comb

import numpy as np
import pywt

from leaderboard.arrays import Floats

LEVELS = 4
DESCRIPTION = "dual-tree complex wavelet transform, 4 levels, periodic; sym7, then common-factor filters K=4, L=3"
_VANISHING_MOMENTS, _DELAY_ORDER = 4, 3


def padded_length(length: int) -> int:
    """The next length that each of the four levels can halve.

    Parameters
    ----------
    length : int
        Rows in a window.

    Returns
    -------
    int
        `length`, rounded up to a multiple of 16.

    Examples
    --------
    >>> from leaderboard.features.dual_tree import padded_length
    >>> padded_length(30)
    32
    """
    return length + -length % (1 << LEVELS)


def band_lengths(length: int) -> list[int]:
    """How many coefficients each band of one tree has.

    Parameters
    ----------
    length : int
        Rows in a window.

    Returns
    -------
    list of int
        The details from the finest to the coarsest, then the low-pass band. They add up to `padded_length`.

    Examples
    --------
    >>> from leaderboard.features.dual_tree import band_lengths
    >>> band_lengths(30)
    [16, 8, 4, 2, 2]
    """
    details = [padded_length(length) >> level for level in range(1, LEVELS + 1)]
    return [*details, details[-1]]


@cache
def dual_tree_matrix(length: int) -> Floats:
    """The matrix that takes a window to its dual-tree wavelet coefficients.

    Parameters
    ----------
    length : int
        Rows in a window. The transform pads it on the left with zeros, to `padded_length`.

    Returns
    -------
    ndarray
        Length × (2 × padded length), read-only. `window @ matrix` gives the real tree's bands, then the imaginary
        tree's, each as `band_lengths` divides them. `@ matrix.T` undoes it.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.dual_tree import dual_tree_matrix
    >>> window, matrix = np.arange(30.0), dual_tree_matrix(30)
    >>> matrix.shape, np.allclose(window @ matrix @ matrix.T, window)
    ((30, 64), True)
    """
    impulses = np.eye(padded_length(length))[-length:]
    bands = []
    for shift, low_pass in enumerate(_hilbert_pair()):
        later = pywt.Wavelet(filter_bank=pywt.orthogonal_filter_bank(low_pass))
        smooth = np.roll(impulses, -shift, axis=1)
        for wavelet in ["sym7", *[later] * (LEVELS - 1)]:
            smooth, detail = pywt.dwt(smooth, wavelet, "periodization")
            bands.append(detail)
        bands.append(smooth)
    matrix: Floats = np.hstack(bands) * 0.5**0.5
    matrix.flags.writeable = False
    return matrix


def _hilbert_pair() -> tuple[Floats, Floats]:
    """Low-pass filters `F(z)·D(z)` and `F(z)·z^-L·D(1/z)`, half a sample apart, with `F` making both orthogonal."""
    order = _DELAY_ORDER
    # Thiran's maximally flat all-pass for a delay of one half.
    ratios = [(order - k) * (order - k - 0.5) / ((k + 1) * (k + 1.5)) for k in range(order)]
    delay = np.cumprod([1.0, *ratios])
    zeros = np.array([comb(_VANISHING_MOMENTS, k) for k in range(_VANISHING_MOMENTS + 1)], dtype=float)
    known = np.convolve(zeros, delay)
    power = np.convolve(known, known[::-1])
    # The remaining factor's autocorrelation must make the whole filter's a half-band one.
    size = len(power) - 2
    even_lags = np.array([np.convolve(power, unit)[1::2] for unit in np.eye(size)]).T
    roots = np.roots(np.linalg.solve(even_lags, np.eye(size)[size // 2]))
    common = np.convolve(np.poly(roots[np.abs(roots) < 1]).real, zeros)
    first, second = np.convolve(common, delay), np.convolve(common, delay[::-1])
    return first * 2**0.5 / first.sum(), second * 2**0.5 / second.sum()
