"""Placing each covariate on the rows at which it is known."""

from dataclasses import replace

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.errors import unknown
from leaderboard.suites.suite import Suite


def with_covariates(series: Series, suite: Suite) -> Series:
    """Keep only the covariates that the suite names, so that row `t` holds what was known at `t`.

    A gap holds the last known value. One known in advance adds `NAME+h`, its value `h` rows on, for each horizon.
    """
    channels = {label: column for label, column in series.channels.items() if label in BAR_CHANNELS}
    for covariate in suite.covariates:
        if covariate.name not in series.covariates:
            raise unknown(f"column of {series.name} named", covariate.name, series.covariates)
        column = _carried_forward(series.covariates[covariate.name])
        channels[covariate.name] = _shifted(column, covariate.delay)
        if covariate.known_in_advance:
            channels |= {f"{covariate.name}+{horizon}": _shifted(column, -horizon) for horizon in suite.horizons}
    return replace(series, channels=channels)


def _carried_forward(column: Floats) -> Floats:
    return np.take(column, np.maximum.accumulate(np.where(np.isnan(column), 0, np.arange(len(column)))))


def _shifted(column: Floats, rows: int) -> Floats:
    """Row `t` of the result is row `t − rows` of the column, or NaN where there is none."""
    source = np.arange(len(column)) - rows
    return np.where((source >= 0) & (source < len(column)), column.take(source, mode="clip"), np.nan)
