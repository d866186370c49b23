"""The ways in which the feature audit rewrites a frame."""

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows
from leaderboard.audit.noise import noisy_columns

_MAX_CODES = 32


def noisy_frame(frame: pd.DataFrame, last_kept: int, draw: int) -> pd.DataFrame:
    """The frame with noise in every row after `last_kept`."""
    columns = noisy_columns({label: column.to_numpy() for label, column in frame.items()}, last_kept, draw)
    return pd.DataFrame(columns, index=frame.index).astype(frame.dtypes)


def jitter(frame: pd.DataFrame, draw: int, *, whole_too: bool) -> pd.DataFrame:
    """The frame with other last digits. One factor for all keeps the ties.

    Whole numbers and single precision change only with `whole_too`, and then upwards, so that none rounds down to
    the next. A column of few values may hold codes, which must still match.
    """
    factor = 1 + np.random.default_rng(draw).uniform(0 if whole_too else -1e-12, 1e-12)
    changed = frame.copy()
    for label, column in frame.items():
        if whole_too and column.dtype.kind in "fiu" and column.nunique() > _MAX_CODES:
            changed[label] = column.astype(np.float64) * factor
        elif column.dtype.kind == "f":
            changed[label] = column.where(column % 1 == 0, column * factor)
    return changed


def scale_rows(frame: pd.DataFrame, rows: Rows, factors: Floats) -> pd.DataFrame:
    """The frame with the numbers of some rows multiplied. Gaps and zeros stay where they are."""
    changed = frame.copy()
    for label, column in frame.items():
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
            values = column.to_numpy(copy=True)
            values[rows] = values[rows] * factors if column.dtype.kind == "f" else np.round(values[rows] * factors)
            changed[label] = values
    return changed
