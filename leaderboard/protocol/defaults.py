"""The settings of data that comes without a suite. None is chosen from a value at or after a test start."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from leaderboard.data.frequency import DAY, HOUR, MINUTE, has_weekends, step_s
from leaderboard.data.series import Series
from leaderboard.protocol.splitting import first_test_row
from leaderboard.protocol.suite import Split

_TEST_SHARE = 0.2
_FEWEST_HORIZONS = 10  # a verdict needs nine outcomes that do not overlap, and the last origin needs its own


class Pace(NamedTuple):
    """What suits one frequency."""

    horizons: tuple[int, ...]
    lookbacks: tuple[int, ...]


_TRADING_DAYS = Pace((1, 3, 5, 10), (16, 32, 64, 128))
_PACES = {  # by the longest step, in seconds
    2 * MINUTE: Pace((1, 5, 15, 30), (32, 64, 128, 256)),
    45 * MINUTE: Pace((1, 3, 6, 12), (24, 48, 96, 192)),
    2 * HOUR: Pace((1, 6, 12, 24), (24, 48, 96, 168)),
    20 * HOUR: Pace((1, 3, 6, 12), (16, 32, 64, 128)),
    4 * DAY: Pace((1, 3, 7, 14), (14, 28, 56, 112)),
    20 * DAY: Pace((1, 2, 4, 13), (13, 26, 52, 104)),
    60 * DAY: Pace((1, 3, 6, 12), (12, 24, 36, 48)),
    np.inf: Pace((1, 2, 4), (8, 12, 16, 24)),
}


def default_test_start(all_series: Sequence[Series]) -> datetime | float:
    """The last fifth of the rows: from one date if that suits every series, so that their tests line up."""
    starts = sorted(one.times[min(round((1 - _TEST_SHARE) * len(one)), len(one) - 1)] for one in all_series)
    common = starts[len(starts) // 2]
    if all(0.5 <= one.rows_before(common) / len(one) <= 0.9 for one in all_series):
        start: datetime = common.astype("datetime64[us]").item()
        return start
    return 1 - _TEST_SHARE


def default_pace(all_series: Sequence[Series], split: Split) -> Pace:
    """By the frequency of the slowest series, without any horizon that would leave the test too short for a verdict."""
    slowest = max(all_series, key=lambda one: step_s(one.times))
    step = step_s(slowest.times)
    trades = step == DAY and not all(has_weekends(one.times) for one in all_series)
    pace = _TRADING_DAYS if trades else next(pace for longest, pace in _PACES.items() if step <= longest)
    tested = min(len(one) - first_test_row(one, split) for one in all_series)
    return pace._replace(horizons=tuple(h for h in pace.horizons if h == 1 or _FEWEST_HORIZONS * h <= tested))
