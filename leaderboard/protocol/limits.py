"""The range that a series can take, judged at each row from that row and earlier ones."""

import numpy as np

from leaderboard.arrays import Floats

# Evidence of a ceiling. The nearness is a share of it.
_MIN_DISTINCT, _MIN_APPROACHES, _MIN_TOUCHES = 20, 20, 5
_NEAR, _VERY_NEAR = 0.2, 0.05
_ROUNDING = 1e-9


def value_limits(values: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest value that can follow each row; infinite where there is no limit.

    What has kept to one side of zero stays there, and a share stays under its whole.
    """
    lowest, highest = np.minimum.accumulate(values), np.maximum.accumulate(values)
    return np.where(lowest < 0, -np.inf, 0), np.where(lowest < 0, np.where(highest > 0, np.inf, 0), _ceiling(values))


def _ceiling(values: Floats) -> Floats:
    """A power of ten, such as 1 or 100, that the values have long pressed against and never passed.

    A price that happens to lie under 100 has none, nor have sales that are growing towards 1,000.
    """
    rows, highest = np.arange(len(values)), np.maximum.accumulate(values)
    whole = 10 ** np.ceil(np.log10(np.where(highest > 0, highest, 1)) - _ROUNDING)
    long_near = highest[rows // 2] >= (1 - _VERY_NEAR) * whole
    if not long_near.any():
        return np.full(len(values), np.inf)
    steps, room = np.abs(np.diff(values, prepend=values[0])), whole - values
    approaches = (steps > 0) & (room < np.minimum(steps.cumsum() / (rows + 1), _NEAR * whole))
    touches = (steps > 0) & (room < _ROUNDING * whole)
    evidence = np.append(0, np.cumsum(approaches / _MIN_APPROACHES + touches / _MIN_TOUCHES))
    since = np.maximum.accumulate(np.where(np.diff(whole, prepend=0) != 0, rows, 0))
    distinct = np.searchsorted(np.sort(np.unique(values, return_index=True)[1]), rows, side="right")
    is_plain = long_near & (evidence[1:] - evidence[since] >= 1) & (distinct >= _MIN_DISTINCT)
    return np.where(is_plain, np.maximum(whole, highest), np.inf)
