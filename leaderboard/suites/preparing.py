"""A series as the suite defines it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leaderboard.data.schedule import next_times
from leaderboard.data.seasons import season_of_rows
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.fold import Cutoff
from leaderboard.protocol.seasonality import find_seasons
from leaderboard.protocol.targets import CHANGE
from leaderboard.protocol.task import Task
from leaderboard.suites.clocks import require_fitting_times
from leaderboard.suites.covariates import with_covariates
from leaderboard.suites.suite import Suite


def prepare_series(series: Series, suite: Suite) -> Series:
    """The suite's value over the suite's dates, with each covariate on the rows at which it is known."""
    require_fitting_times(series, suite)
    series = with_covariates(series, suite)
    if 1 < suite.trailing_mean <= len(series):
        rest = series.view(suite.trailing_mean - 1, len(series))
        means = sliding_window_view(series.values, suite.trailing_mean).mean(axis=1)
        series = replace(rest, values=means)
    start = series.rows_before(np.datetime64(suite.start, "ns")) if suite.start else 0
    stop = series.rows_before(_after(suite.end)) if suite.end else len(series)
    if start >= stop or suite.trailing_mean > len(series):
        raise InputError(f"{series.name}, {series.when(0)} to {series.when(-1)}, has no rows in the suite's dates.")
    return series.cut(start, stop)


def _after(end: datetime) -> np.datetime64:
    """The first moment past `end`; a bare date includes its whole day."""
    return np.datetime64(end + (timedelta(days=1) if end.time() == time() else timedelta(microseconds=1)), "ns")


def with_seasons(all_series: Sequence[Series], suite: Suite, cutoff: Cutoff) -> list[Series]:
    """Each series with the suite's season, or the one that its rows before `cutoff` show. It needs the transform."""
    if suite.target != CHANGE or suite.season == 1:  # adapters would add the season's usual change to their forecasts
        return list(all_series)
    if rows := suite.season:
        seasons: Sequence[str | None] = [str(season_of_rows(one.local_times, rows)) for one in all_series]
    else:
        seasons = find_seasons(all_series, Task(suite.horizons, suite.transform or "identity"), cutoff)
    return [with_season(one, season, max(suite.horizons)) for one, season in zip(all_series, seasons, strict=True)]


def with_season(series: Series, season: str | None, longest: int) -> Series:
    """The series with this season. The rows after its last are taken to come at the usual times."""
    return series.with_season(season, next_times(series.times, longest)) if season else series
