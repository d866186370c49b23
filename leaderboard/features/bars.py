"""A series' bars as channels that do not depend on its level."""

from collections.abc import Mapping

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.protocol.transform import Transform, apply_transform

OHLCV = ("open", "high", "low", "close", "volume")


def bar_levels(series: Series, transform: Transform) -> dict[str, Floats]:
    """The prices of each bar on the transformed scale, and its log volume.

    Parameters
    ----------
    series : Series
        It needs only its values, which are the close.
    transform : {"log", "signed-log", "identity", "returns"}
        Usually `task.transform`.

    Returns
    -------
    dict of str to ndarray
        `close`, then whichever of `open`, `high`, `low` and `volume` the series has, each with one value a row.
        `volume` is the logarithm of its ratio to the first volume above 0.

    Examples
    --------
    >>> from leaderboard import Series
    >>> from leaderboard.features.bars import bar_levels
    >>> series = Series.checked("fund", ["2024-01-01", "2024-01-02"], [100, 110], {"volume": [500, 1000]})
    >>> {name: level.round(2).tolist() for name, level in bar_levels(series, "log").items()}
    {'close': [4.61, 4.7], 'volume': [0.0, 0.69]}
    """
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
    """Each bar in a form that does not depend on the level of the series.

    Parameters
    ----------
    series : Series
        It needs only its values, which are the close.
    transform : {"log", "signed-log", "identity", "returns"}
        Usually `task.transform`.

    Returns
    -------
    ndarray
        Rows × channels, in the order of `bar_levels` and on its scale: the close's change, each other price less the
        close, and the log volume's change. The changes are 0 in the first row.

    Examples
    --------
    >>> from leaderboard import Series
    >>> from leaderboard.features.bars import bar_shapes
    >>> series = Series.checked("fund", ["2024-01-01", "2024-01-02"], [100, 110], {"high": [101, 113]})
    >>> bar_shapes(series, "identity").tolist()
    [[0.0, 1.0], [10.0, 3.0]]
    """
    return shapes_of(bar_levels(series, transform))


def covariate_columns(series: Series) -> Floats:
    """Each covariate and its latest change.

    Parameters
    ----------
    series : Series
        With any number of covariates, or none.

    Returns
    -------
    ndarray
        Rows × (2 × covariates): all the covariates in their own units, then all their one-row changes. NaN where
        unknown.

    Examples
    --------
    >>> from leaderboard import Series
    >>> from leaderboard.features.bars import covariate_columns
    >>> series = Series.checked("sales", ["2024-01-01", "2024-01-02"], [100, 110], {"temperature": [18, 21]})
    >>> covariate_columns(series).tolist()
    [[18.0, 0.0], [21.0, 3.0]]
    """
    table = np.array(list(series.covariates.values())).reshape(-1, len(series)).T
    return np.hstack([table, np.diff(table, axis=0, prepend=table[:1])])


def shapes_of(levels: Mapping[str, Floats]) -> Floats:
    """`bar_shapes` of levels that you already have, such as denoised ones.

    Parameters
    ----------
    levels : mapping of str to ndarray
        As `bar_levels` gives them. `close` is required.

    Returns
    -------
    ndarray
        Rows × channels, in the order of `levels`.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.bars import shapes_of
    >>> shapes_of({"close": np.array([100.0, 110.0]), "low": np.array([99.0, 104.0])}).tolist()
    [[0.0, -1.0], [10.0, -6.0]]
    """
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
