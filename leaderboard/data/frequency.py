"""How often a series is observed."""

import numpy as np

from leaderboard.arrays import Times
from leaderboard.data.steps import are_steps

MINUTE, HOUR, DAY = 60, 3600, 86_400


def step_s(times: Times) -> float:
    """The usual number of seconds from one row to the next."""
    gaps = np.diff(times) / np.timedelta64(1, "s")
    return float(np.quantile(gaps, 0.5, method="lower")) if gaps.size else DAY


def has_weekends(times: Times) -> bool:
    """Whether Saturdays and Sundays both have their share of rows, as a market's do not."""
    weekdays = (times.astype("datetime64[D]").astype(np.int64) + 3) % 7
    return bool(np.bincount(weekdays, minlength=7).min() > len(times) / 14)


def describe_frequency(times: Times) -> str:
    """The frequency in words."""
    if are_steps(times):
        return "numbered steps"
    step = step_s(times)
    if step == DAY:
        return "daily" if has_weekends(times) else "trading days"
    for fewest, most, word in [(6, 8, "weekly"), (28, 33, "monthly"), (88, 94, "quarterly"), (360, 370, "yearly")]:
        if fewest <= step / DAY <= most:
            return word
    units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min")]
    size, unit = next(((size, unit) for size, unit in units if step >= size), (1, "s"))
    return f"every {step / size:g} {unit}"
