"""A series' bars as channels that do not depend on its level."""

from collections.abc import Mapping

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.protocol.target import Transform, apply_transform

OHLCV = ("open", "high", "low", "close", "volume")


def bar_levels(series: Series, transform: Transform) -> dict[str, Floats]:
    """The transformed close and whichever of open, high and low the series has, then its log volume."""
    levels = {"close": apply_transform(series.values, transform, series.unit)}
    for label in BAR_CHANNELS:
        if (column := series.channels.get(label)) is None:
            continue
        if label == "volume":
            levels[label] = _log_volume(column)
        elif transform == "returns":
            levels[label] = levels["close"] + column - series.values
        else:
            # Vendors write 0 for a price that they lack.
            usable = np.where(column > 0, column, series.values) if transform == "log" else column
            levels[label] = apply_transform(usable, transform, series.unit)
    return levels


def bar_shapes(series: Series, transform: Transform) -> Floats:
    """Rows × channels: the close's change, other prices less the close, and the log volume's change."""
    return shapes_of(bar_levels(series, transform))


def covariate_columns(series: Series) -> Floats:
    """Each covariate and its latest change, NaN where unknown: rows × (2 × covariates)."""
    table = np.array(list(series.covariates.values())).reshape(-1, len(series)).T
    return np.hstack([table, np.diff(table, axis=0, prepend=table[:1])])


def shapes_of(levels: Mapping[str, Floats]) -> Floats:
    """`bar_shapes`, from `bar_levels`."""
    return np.column_stack(
        [
            np.diff(level, prepend=level[0]) if label in ("close", "volume") else level - levels["close"]
            for label, level in levels.items()
        ]
    )


def _log_volume(volume: Floats) -> Floats:
    """A row without volume repeats the last one that had some, or is 0 before the first."""
    traded = volume > 0
    latest = np.maximum.accumulate(np.where(traded, np.arange(len(volume)), 0))
    logs = np.log(np.where(traded, volume, 1.0))[latest]
    # Measured from the first traded row, so that the start of a volume record is no jump.
    return np.where(traded[latest], logs - logs[traded.argmax()], 0.0)
