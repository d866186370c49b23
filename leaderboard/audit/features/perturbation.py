"""Finding the few rows at which a feature may leak, without a call for each row.

One call shakes every 128th row. An honest feature answers each shake and then settles. One that reads ahead
stirs again just before the next. That is only a hint, which a cut at that row then proves or clears.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows
from leaderboard.audit.features.rewriting import scaled
from leaderboard.audit.features.rounding import Shift

SPACING = 128
_BEFORE, _CALM = 16, 32  # rows just before a shake, and the rows before those that they are measured against
_HINTS = 4  # for each column


def suspect_rows(frame: pd.DataFrame, shift: Shift, allowed: Floats, first: int) -> Rows:
    """Rows from `first` on after which to cut."""
    random = np.random.default_rng(0)
    scores = np.zeros(allowed.shape)
    floor = np.median(allowed, axis=1, keepdims=True) + np.finfo(float).tiny
    for offset in range(SPACING):
        teeth = np.arange(first + 1 + offset, len(frame), SPACING)
        sizes = np.exp(random.choice([-1, 1], len(teeth)) * random.uniform(0.03, 0.06, len(teeth)))
        # A slow average carries each shake for long, so it is the steps of the shift that tell.
        if (moved := shift(scaled(frame, teeth, sizes))) is None:
            continue
        steps = np.abs(np.diff(moved, prepend=0.0))
        leading = steps[:, np.maximum(teeth[:, None] - np.arange(1, _BEFORE + _CALM + 1), 0)]
        before, calm = leading[..., :_BEFORE], np.median(leading[..., _BEFORE:], axis=2, keepdims=True)
        # A lag or a window's end stirs at the same distance from every shake.
        usual = np.median(before, axis=1, keepdims=True)
        with np.errstate(over="ignore", invalid="ignore"):
            scores[:, teeth - 1] = (before / (calm + usual + floor[..., None])).max(axis=2)
    return np.array([row for column in scores for row in _peaks(column)], np.intp)


def _peaks(scores: Floats) -> Iterator[int]:
    """The best rows, well apart: one honest jump, as at the end of a warm-up, stirs before many shakes."""
    for _ in range(_HINTS):
        if not scores[row := int(scores.argmax())] > 1:
            return
        yield row
        scores[max(0, row - _BEFORE) : row + _BEFORE + 1] = 0
