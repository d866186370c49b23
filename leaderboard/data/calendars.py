"""Public holidays as a covariate that is known in advance."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from leaderboard.arrays import Times
from leaderboard.data.channels import HOLIDAY, ahead_label
from leaderboard.data.series import Series


def with_holidays(series: Series, country: str, horizons: Sequence[int], coming: Times) -> Series:
    """Add 1 where a row's local date is a holiday, and the same of each horizon's row. `coming` follow the last."""
    later = coming if series.utc_offsets is None else coming + series.utc_offsets[-1]
    days = np.concatenate([series.local_times, later]).astype("datetime64[D]")
    years = range(days.min().item().year, days.max().item().year + 1)
    flags = np.isin(days, np.concatenate([_holidays(country, year) for year in years])).astype(np.float64)
    ahead = {ahead_label(HOLIDAY, horizon): flags[horizon : horizon + len(series)] for horizon in horizons}
    return replace(series, channels={**series.channels, HOLIDAY: flags[: len(series)], **ahead})


@cache
def _holidays(code: str, year: int) -> Times:
    from holidays import country_holidays

    country, _, part = code.partition("-")
    return np.array(sorted(country_holidays(country, subdiv=part or None, years=year)), "datetime64[D]")
