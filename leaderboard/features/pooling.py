"""Series of any unit on one scale, each by its own history, so that one model can learn from all and serve others."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import TooFewRowsError
from leaderboard.features.bars import bar_levels
from leaderboard.features.windows import split_for_early_stopping
from leaderboard.protocol.task import Task

_HALF_LIFE = 128  # rows
_DEVIATION_PER_SIZE = np.sqrt(np.pi / 2)  # of normal changes
_FURTHEST = 10.0  # units a row: a jump after a quiet spell would outweigh all other rows


def running_scale(series: Series, task: Task) -> Floats:
    """The usual size of a one-row change, as known at each row: the unit in which pooled models work.

    It is the exponentially weighted mean size of the changes since the series first moved, with a half-life of 128
    rows, times √(π/2) to match a standard deviation. A mean of squares would let one bad tick swell the forecasts
    for years.

    Parameters
    ----------
    series : Series
        Any series.
    task : Task
        Gives the transform.

    Returns
    -------
    ndarray
        One size a row, on the transformed scale, and 0 until the series first moves. A pooled model's output at an
        origin, times this, is its forecast.

    Examples
    --------
    >>> from leaderboard import Series, Task
    >>> from leaderboard.features.pooling import running_scale
    >>> series = Series.checked("sales", ["2024-01-01", "2024-01-02", "2024-01-03"], [100, 120, 100])
    >>> running_scale(series, Task(horizons=(1,), transform="identity")).round().tolist()
    [0.0, 25.0, 25.0]
    """
    import pandas as pd

    sizes = np.abs(task.changes(series))
    usual = pd.Series(np.where(sizes.cumsum() > 0, sizes, np.nan)).ewm(halflife=_HALF_LIFE).mean()
    return np.asarray(np.nan_to_num(usual.to_numpy()) * _DEVIATION_PER_SIZE)


def in_units(rows: Floats, scale: Floats) -> Floats:
    """Divide each row by its own scale.

    Parameters
    ----------
    rows : ndarray
        One value a row, or rows × columns.
    scale : ndarray
        One size a row, as from `running_scale`.

    Returns
    -------
    ndarray
        In the shape of `rows`: 0 where the scale is 0.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.pooling import in_units
    >>> in_units(np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([0.0, 2.0])).tolist()
    [[0.0, 0.0], [1.5, 2.0]]
    """
    return np.asarray(np.divide(rows.T, scale, out=np.zeros(rows.T.shape), where=scale > 0).T)


def unit_changes(series: Series, task: Task) -> Floats:
    """The one-row change that ends at each row, over the `running_scale` at that row.

    Parameters
    ----------
    series : Series
        Any series.
    task : Task
        Gives the transform.

    Returns
    -------
    ndarray
        One change a row, without a unit, clipped to ±10.

    Examples
    --------
    >>> from leaderboard import Series, Task
    >>> from leaderboard.features.pooling import unit_changes
    >>> series = Series.checked("sales", ["2024-01-01", "2024-01-02", "2024-01-03"], [100, 120, 100])
    >>> unit_changes(series, Task(horizons=(1,), transform="identity")).round(1).tolist()
    [0.0, 0.8, -0.8]
    """
    return in_units(task.changes(series), running_scale(series, task)).clip(-_FURTHEST, _FURTHEST)


def unit_labels(labels: Floats, scale: Floats, task: Task) -> Floats:
    """Divide labels by the scale at their origins.

    Parameters
    ----------
    labels : ndarray
        Origins × horizons, as from `task.labels`.
    scale : ndarray
        The `running_scale` at each of those origins.
    task : Task
        Gives the horizons.

    Returns
    -------
    ndarray
        Origins × horizons, without a unit, clipped to ±10 for each row of the horizon.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard import Task
    >>> from leaderboard.features.pooling import unit_labels
    >>> unit_labels(np.array([[3.0, 500.0]]), np.array([2.0]), Task(horizons=(1, 5))).tolist()
    [[1.5, 50.0]]
    """
    furthest = _FURTHEST * np.array(task.horizons)
    return in_units(labels, scale).clip(-furthest, furthest)


def unit_bars(series: Series, task: Task, covariates: Iterable[str] = ()) -> Series:
    """The bars of a series, rebuilt so that every series moves by about 1 a row.

    Parameters
    ----------
    series : Series
        It needs only its values, which are the close.
    task : Task
        Gives the transform.
    covariates : iterable of str
        Those to keep, in this order. One that the series lacks is NaN.

    Returns
    -------
    Series
        To be read without a transform. Its values are the running sum of `unit_changes`. It has every channel of a
        bar: a price that the series lacks is its close, and a volume that it lacks is 0.

    Examples
    --------
    >>> from leaderboard import Series, Task
    >>> from leaderboard.features.pooling import unit_bars
    >>> series = Series.checked("sales", ["2024-01-01", "2024-01-02", "2024-01-03"], [100, 120, 140])
    >>> bars = unit_bars(series, Task(horizons=(1,), transform="identity"))
    >>> bars.values.round(1).tolist(), list(bars.channels)
    ([0.0, 0.8, 1.6], ['open', 'high', 'low', 'volume'])
    """
    levels, scale = bar_levels(series, task.transform), running_scale(series, task)
    close = unit_changes(series, task).cumsum()
    channels = {
        label: close + in_units(levels.get(label, levels["close"]) - levels["close"], scale)
        for label in ("open", "high", "low")
    }
    volume = series.channels.get("volume", np.zeros(len(series)))
    kept = {label: series.channels.get(label, np.full(len(series), np.nan)) for label in covariates}
    return Series(series.name, series.times, close, {**channels, "volume": volume, **kept})


@dataclass(frozen=True)
class Share:
    """What one series gives to a pooled fit. `shares` makes these.

    Attributes
    ----------
    past : Series
        The rows of the fit.
    labels : ndarray
        Origins × horizons: `task.labels(past)`, as `unit_labels` scales them.
    training : ndarray of int
        The row numbers to train on.
    stopping : ndarray of int
        The row numbers to stop early on.

    Examples
    --------
    >>> import pandas as pd
    >>> from leaderboard import Series, Task
    >>> from leaderboard.features.pooling import shares
    >>> past = Series.checked("sales", pd.date_range("2024-01-01", periods=200), range(1, 201))
    >>> (share,) = shares([past], Task(horizons=(1, 5)), first=15)
    >>> share.labels[share.training].shape, share.labels[share.stopping].shape
    ((141, 2), (35, 2))
    """

    past: Series
    labels: Floats
    training: Rows
    stopping: Rows


def shares(pasts: Sequence[Series], task: Task, first: int) -> list[Share]:
    """Prepare several series for one fit: scale their labels, and choose the rows to train and stop early on.

    The stopping rows of all series start at one time, by which every training outcome is known.

    Parameters
    ----------
    pasts : sequence of Series
        As `fit_pooled` is given them.
    task : Task
        Gives the transform and the horizons.
    first : int
        The first row that has all its features.

    Returns
    -------
    list of Share
        One for each series that is long enough to learn from.

    Raises
    ------
    TooFewRowsError
        If none is.

    Examples
    --------
    >>> import pandas as pd
    >>> from leaderboard import Series, Task
    >>> from leaderboard.features.pooling import shares
    >>> old = Series.checked("old", pd.date_range(end="2024-12-31", periods=200), range(1, 201))
    >>> new = Series.checked("new", pd.date_range(end="2024-12-31", periods=10), range(1, 11))
    >>> [share.past.name for share in shares([old, new], Task(horizons=(1, 5)), first=15)]
    ['old']
    """
    longest = max(pasts, key=len)
    split_for_early_stopping(longest, task, first)
    found = []
    for past in pasts:
        with suppress(TooFewRowsError):
            training, stopping = split_for_early_stopping(past, task, first)
            labels = task.labels(past)
            labels = unit_labels(labels, running_scale(past, task)[: len(labels)], task)
            found.append(Share(past, labels, training, stopping))
    return _with_one_stopping_period(found, max(task.horizons))


def _with_one_stopping_period(parts: Sequence[Share], reach: int) -> list[Share]:
    """Start all early-stopping rows at one time, by which all training labels end: series move together."""
    labelled = [np.arange(part.training[0], len(part.labels)) for part in parts]
    times = np.sort(np.concatenate([part.past.times[rows] for part, rows in zip(parts, labelled, strict=True)]))
    start = times[-sum(len(part.stopping) for part in parts)]
    return [
        replace(
            part, training=rows[part.past.times[rows + reach] <= start], stopping=rows[part.past.times[rows] >= start]
        )
        for part, rows in zip(parts, labelled, strict=True)
    ]
