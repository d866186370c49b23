"""How far a feature may move by rounding alone."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows

Shift = Callable[[pd.DataFrame], Floats]
"""How far other data moves the features from their true values: columns × rows."""

_NUDGES, _FEWEST_JITTERS, _MOST_JITTERS = 3, 12, 80
_MOST_KNIFE_EDGES = 0.25  # of a column; any more is a fit that amplifies every change, and no rounding


def plain_rounding(true: Floats) -> Floats:
    """For each value, the rounding of arithmetic in single precision."""
    return np.nan_to_num(1e-5 * _spread(true) + 1e-6 * np.abs(true), posinf=0)


def measured_rounding(frame: pd.DataFrame, true: Floats, shift: Shift) -> Floats:
    """Adds what changes of no meaning do to each value, as when a Fourier transform spreads its rounding over all."""
    random, floats = np.random.default_rng(0), frame.select_dtypes("floating")
    last = np.arange(len(frame))[-4:]
    nudged = [shift(scaled(frame, last, 1 + random.uniform(-1e-5, 1e-5, len(last)))) for _ in range(_NUDGES)]
    sizes = np.abs(floats.to_numpy(np.float64, na_value=np.nan))
    most = 1e-2 * _spread(true) + 1e-14 * sizes.max(initial=0, where=np.isfinite(sizes))
    usual = np.quantile(np.abs(nudged).max(axis=0), 0.9, axis=1, keepdims=True)
    allowed = plain_rounding(true) + np.minimum(50 * usual, most)

    # Rounding decides a sign or a comparison at a tie. One factor for all keeps the ties; whole numbers may be codes.
    knife_edges = np.zeros(true.shape, bool)
    for done in range(_MOST_JITTERS):
        if done == _FEWEST_JITTERS and not knife_edges.any():
            break
        jittered = frame.copy()
        jittered[floats.columns] = floats.where(floats % 1 == 0, floats * (1 + random.uniform(-1e-12, 1e-12)))
        knife_edges |= np.abs(shift(jittered)) > allowed
    return np.where(knife_edges & (knife_edges.mean(axis=1, keepdims=True) < _MOST_KNIFE_EDGES), np.inf, allowed)


def scaled(frame: pd.DataFrame, rows: Rows, factors: Floats) -> pd.DataFrame:
    """The frame with the numbers of some rows multiplied. Gaps and zeros stay where they are."""
    changed = frame.copy()
    for label, column in frame.items():
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
            values = column.to_numpy(copy=True)
            values[rows] = values[rows] * factors if column.dtype.kind == "f" else np.round(values[rows] * factors)
            changed[label] = values
    return changed


def _spread(true: Floats) -> Floats:
    """The median deviation of each column, since one wild value must not excuse the rest."""
    finite = np.where(np.isfinite(true), true, np.nan)
    deviations = np.abs(finite - np.nanmedian(finite, axis=1, keepdims=True))
    return np.asarray(np.nan_to_num(np.nanmedian(deviations, axis=1, keepdims=True)))
