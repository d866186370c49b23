"""The forecast table's changes in the data's own units."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from leaderboard.data.series import Series
from leaderboard.protocol.transform import Transform, values_after


def with_levels(
    table: pd.DataFrame, series: Mapping[str, Series], quotes: Mapping[str, Series], transform: Transform
) -> pd.DataFrame:
    """Add `forecast_level` and `actual_level`. Those of a series with dividends start at the origin's quote."""
    if transform == "returns":
        return table.assign(forecast_level=table["forecast"], actual_level=table["actual"])
    issued, horizons, changes = (table[label].to_numpy() for label in ("issue_time", "horizon", "forecast"))
    forecast, actual = np.empty((2, len(table)))
    for name, rows in table.groupby("series").indices.items():
        one = series[name]
        origins = np.searchsorted(one.times, issued[rows])
        start = one.values[origins]
        scale = quotes[name].values[origins] / start if name in quotes else 1.0
        with np.errstate(over="ignore"):
            reached = values_after(start, changes[rows], transform, one.unit)
        forecast[rows] = scale * np.where(changes[rows] == 0, start, reached)
        actual[rows] = scale * one.values[origins + horizons[rows]]
    return table.assign(forecast_level=forecast, actual_level=actual)
