"""Finding the few rows at which a feature may leak, without a call for each row.

One call perturbs every 128th row. A causal feature changes from each such row on, and the change then fades. One that
reads ahead changes again just before the next. That is only a hint, which a cut at that row then proves or clears.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows
from leaderboard.audit.features.rewriting import scale_rows
from leaderboard.audit.features.rounding import Shift

SPACING = 128
_BEFORE, _CALM = 16, 32  # rows just before a perturbed one, and the earlier rows to compare them with
_HINTS = 4  # for each column


def suspect_rows(frame: pd.DataFrame, shift: Shift, allowed: Floats, first: int) -> Rows:
    """Rows from `first` on after which to cut."""
    random = np.random.default_rng(0)
    scores = np.zeros(allowed.shape)
    floor = np.median(allowed, axis=1, keepdims=True) + np.finfo(float).tiny
    for offset in range(SPACING):
        perturbed = np.arange(first + 1 + offset, len(frame), SPACING)
        sizes = np.exp(random.choice([-1, 1], len(perturbed)) * random.uniform(0.03, 0.06, len(perturbed)))
        # A slow average carries each perturbation for long, so only the steps of its effect count.
        if (moved := shift(scale_rows(frame, perturbed, sizes))) is None:
            continue
        steps = np.abs(np.diff(moved, prepend=0.0))
        leading = steps[:, np.maximum(perturbed[:, None] - np.arange(1, _BEFORE + _CALM + 1), 0)]
        before, calm = leading[..., :_BEFORE], np.median(leading[..., _BEFORE:], axis=2, keepdims=True)
        # A lag or a window's end changes at the same distance from every perturbed row.
        usual = np.median(before, axis=1, keepdims=True)
        with np.errstate(over="ignore", invalid="ignore"):
            scores[:, perturbed - 1] = (before / (calm + usual + floor[..., None])).max(axis=2)
    return np.array([row for column in scores for row in _peaks(column)], np.intp)


def _peaks(scores: Floats) -> Iterator[int]:
    """The best rows, well apart: one causal jump, as at the end of a warm-up, shows in many passes."""
    for _ in range(_HINTS):
        if not scores[row := int(scores.argmax())] > 1:
            return
        yield row
        scores[max(0, row - _BEFORE) : row + _BEFORE + 1] = 0
