"""Whether two sets of rows are one series, and on what scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import InputError

_MIN_TO_EXPLAIN = 5  # rows, to tell a revision from a change of scale
_RECENT = 60
_AGREEING = 0.6  # of the rows in common
_SHARED_TIMES = 0.9
# In usual one-step changes. An index and a fund that tracks it differ by more than the second.
_REVISION, _ROUNDING = 0.25, 0.02
_SAME_SCALE = 1e-4


@dataclass(frozen=True)
class Match:
    """The rows in common, in the old series and the new. A scale is new over old, where they start and end."""

    old: Rows
    new: Rows
    first_scale: float = 1.0
    last_scale: float = 1.0


def match(old: Series, new: Series) -> Match:
    """Compare series that have a time in common. Most values must agree, or else most relative changes."""
    _, in_old, in_new = np.intersect1d(old.times, new.times, assume_unique=True, return_indices=True)
    spanned = [_rows_within(one, other) for one, other in ((old, new), (new, old))]
    if not len(in_old) or max(spanned) - len(in_old) > max(1, (1 - _SHARED_TIMES) * max(spanned)):
        raise InputError(
            f"where they overlap, the run has {spanned[0]:,} rows and the data {spanned[1]:,}, with "
            f"{len(in_old):,} times in common. Is it another frequency, time zone or series?"
        )
    before, after = old.values[in_old], new.values[in_new]
    equal = np.isclose(before, after, rtol=1e-9, atol=0)
    if equal.all():
        return Match(in_old, in_new)
    row = np.argmin(equal) if equal[-1] else -1
    example = f"at {old.when(in_old[row])} the run has {before[row]:.6g} and the data {after[row]:.6g}"
    usual = usual_step(old)[in_old]
    if len(in_old) < _MIN_TO_EXPLAIN:
        if abs(after[0] - before[0]) <= _ROUNDING * usual[0]:
            return Match(in_old, in_new)
        raise InputError(f"{example}. If it was revised, give {_MIN_TO_EXPLAIN} or more of the rows that the run has.")
    if (signed := before * after > 0).sum() >= max(_MIN_TO_EXPLAIN, _AGREEING * np.count_nonzero(before)):
        ratios = after[signed] / before[signed]
        if _mostly(np.abs((ratios[1:] / ratios[:-1] - 1) * before[signed][1:]) <= _ROUNDING * usual[signed][1:]):
            return Match(in_old, in_new, _scale(ratios[:3]), _scale(ratios[-3:]))
    if _mostly((np.abs(after - before) <= _REVISION * usual)[(before != 0) | (after != 0)]):
        return Match(in_old, in_new)
    raise InputError(
        f"{example}, and most rows differ by more than a revision or a change of scale would. "
        "For another series, run leaderboard evaluate on it."
    )


def usual_step(series: Series) -> Floats:
    """The mean size of the one-step changes around each row."""
    sizes = pd.Series(series.values).diff().abs()
    return np.asarray(sizes.rolling(_RECENT, min_periods=1, center=True).mean().fillna(0))


def _rows_within(series: Series, other: Series) -> int:
    return series.rows_until(other.times[-1]) - series.rows_before(other.times[0])


def _mostly(agrees: np.ndarray) -> bool:
    return bool(min(agrees.mean(), agrees[-_RECENT:].mean()) >= _AGREEING)


def _scale(ratios: Floats) -> float:
    scale = float(np.median(ratios))
    return 1.0 if abs(scale - 1) < _SAME_SCALE else scale
