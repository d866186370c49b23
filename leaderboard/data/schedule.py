"""When the next rows are due, by the spacing of those so far."""

import numpy as np
import pandas as pd

from leaderboard.arrays import Times
from leaderboard.data.frequency import step_s

_WEEK = np.timedelta64(7, "D")
_RECENT_WEEKS, _RECENT_MONTHS = 8, 12


def next_times(times: Times, count: int) -> Times:
    """Months step as months. Shorter steps keep to the times of the week that have rows."""
    step = np.timedelta64(round(step_s(times[-10_000:]) * 1e6), "us")
    steps = np.arange(1, count + 1)
    if (months := round(step / np.timedelta64(1, "D") / 30.44)) and step > 4 * _WEEK:
        return _by_month(pd.DatetimeIndex(times[-_RECENT_MONTHS:]), months, count)
    weeks = int(min(_RECENT_WEEKS, (times[-1] - times[0]) // _WEEK))
    if weeks and step <= _WEEK:
        recent = times[times > times[-1] - weeks * _WEEK]
        slots, rows = np.unique((recent - times[-1]) % _WEEK, return_counts=True)
        usual = 2 * rows > weeks
        if rows[usual].sum() >= 0.8 * len(recent):
            ahead = (np.arange(count // usual.sum() + 2)[:, None] * _WEEK + slots[usual]).ravel()
            return np.asarray(times[-1] + ahead[ahead > step // 2][:count])
    return np.asarray(times[-1] + steps * step)


def _by_month(recent: pd.DatetimeIndex, months: int, count: int) -> Times:
    last, offsets = recent[-1], pd.offsets
    for kind in (offsets.MonthEnd, offsets.MonthBegin, offsets.BMonthEnd, offsets.BMonthBegin):
        # A holiday may move a month's first or last trading day.
        if np.mean([kind().is_on_offset(time) for time in recent]) >= (0.75 if "B" in kind().name else 1):
            start = kind().rollforward(last.replace(day=1))
            return np.array([start + kind(months * step) for step in range(1, count + 1)], "datetime64[ns]")
    return np.array([last + pd.DateOffset(months=months * step) for step in range(1, count + 1)], "datetime64[ns]")
