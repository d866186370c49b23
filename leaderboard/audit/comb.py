"""Finding the few rows at which a feature may leak, without a call for each row.

One call shakes every 128th row. An honest feature answers each shake and then settles. One that reads ahead
stirs again just before the next. That is only a hint, which a cut at that row then proves or clears.
"""

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows
from leaderboard.audit.rounding import Shift, scaled

SPACING = 128
_BEFORE, _CALM = 16, 32  # rows just before a shake, and the rows before those that they are measured against
_HINTS = 3  # for each column


def suspect_rows(frame: pd.DataFrame, shift: Shift, allowed: Floats, first: int) -> Rows:
    """Rows from `first` on after which to cut."""
    random = np.random.default_rng(0)
    scores = np.zeros(allowed.shape)
    floor = np.median(allowed, axis=1, keepdims=True) + np.finfo(float).tiny
    for offset in range(SPACING):
        teeth = np.arange(first + 1 + offset, len(frame), SPACING)
        sizes = np.exp(random.choice([-1, 1], len(teeth)) * random.uniform(0.03, 0.06, len(teeth)))
        # A slow average carries each shake for long, so it is the steps of the shift that tell.
        steps = np.abs(np.diff(shift(scaled(frame, teeth, sizes)), prepend=0.0))
        leading = steps[:, np.maximum(teeth[:, None] - np.arange(1, _BEFORE + _CALM + 1), 0)]
        with np.errstate(over="ignore", invalid="ignore"):
            scores[:, teeth - 1] = leading[..., :_BEFORE].max(axis=2) / (leading[..., _BEFORE:].max(axis=2) + floor)
    best = np.argsort(-scores, axis=1, kind="stable")[:, :_HINTS]
    return np.unique(best[np.take_along_axis(scores, best, axis=1) > 1])
