"""Placing each covariate on the rows at which it is known."""

from dataclasses import replace

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.calendars import with_holidays
from leaderboard.data.channels import ahead_label, own_labels
from leaderboard.data.schedule import next_times
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.errors import unknown
from leaderboard.suites.suite import Suite


def with_covariates(series: Series, suite: Suite) -> Series:
    """Keep only the covariates that the suite names, so that row `t` holds what was known at `t`.

    A gap holds the last known value. One known in advance adds `NAME+h`, its value `h` rows on, for each horizon.
    Each value of a category is treated so, and so are the suite's holidays.
    """
    channels = {label: column for label, column in series.channels.items() if label in BAR_CHANNELS}
    for covariate in suite.covariates:
        if not (labels := own_labels(series.covariates, covariate.name)):
            raise unknown(f"column of {series.name} named", covariate.name, series.covariates)
        for label in labels:
            column = _carried_forward(series.channels[label])
            channels[label] = _shifted(column, covariate.delay)
            if covariate.known_in_advance:
                channels |= {ahead_label(label, horizon): _shifted(column, -horizon) for horizon in suite.horizons}
    series = replace(series, channels=channels)
    if not suite.holidays:
        return series
    return with_holidays(series, suite.holidays, suite.horizons, next_times(series.times, max(suite.horizons)))


def _carried_forward(column: Floats) -> Floats:
    return np.take(column, np.maximum.accumulate(np.where(np.isnan(column), 0, np.arange(len(column)))))


def _shifted(column: Floats, rows: int) -> Floats:
    """Row `t` of the result is row `t − rows` of the column, or NaN where there is none."""
    source = np.arange(len(column)) - rows
    return np.where((source >= 0) & (source < len(column)), column.take(source, mode="clip"), np.nan)
