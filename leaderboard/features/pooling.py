"""Series of any unit on one scale, each by its own history, so that one model can learn from all and serve others."""

from collections.abc import Sequence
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
    """The series' unit at each row. A pooled model's output at an origin, times this, is its forecast.

    It is the exponentially weighted mean size of the changes since the series first moved, and 0 before. A mean
    of squares would let one bad tick swell the forecasts for years.
    """
    import pandas as pd

    sizes = np.abs(task.changes(series))
    usual = pd.Series(np.where(sizes.cumsum() > 0, sizes, np.nan)).ewm(halflife=_HALF_LIFE).mean()
    return np.asarray(np.nan_to_num(usual.to_numpy()) * _DEVIATION_PER_SIZE)


def in_units(rows: Floats, scale: Floats) -> Floats:
    """Each row over its own entry of `scale`; 0 where that is 0."""
    return np.asarray(np.divide(rows.T, scale, out=np.zeros(rows.T.shape), where=scale > 0).T)


def unit_changes(series: Series, task: Task) -> Floats:
    """The one-step change that ends at each row, in the unit of that row."""
    return in_units(task.changes(series), running_scale(series, task)).clip(-_FURTHEST, _FURTHEST)


def unit_labels(labels: Floats, scale: Floats, task: Task) -> Floats:
    """Labels, rows × horizons, in the units of their origins."""
    furthest = _FURTHEST * np.array(task.horizons)
    return in_units(labels, scale).clip(-furthest, furthest)


def unit_bars(series: Series, task: Task) -> Series:
    """Bars whose close is the running sum of `unit_changes`, to be read without a transform.

    They have every channel of a bar: a price that the series lacks is its close, and a volume is 0.
    """
    levels, scale = bar_levels(series, task.transform), running_scale(series, task)
    close = unit_changes(series, task).cumsum()
    channels = {
        label: close + in_units(levels.get(label, levels["close"]) - levels["close"], scale)
        for label in ("open", "high", "low")
    }
    volume = series.channels.get("volume", np.zeros(len(series)))
    return Series(series.name, series.times, close, {**channels, "volume": volume})


@dataclass(frozen=True)
class Share:
    """What one series gives to a pooled fit."""

    past: Series
    labels: Floats  # `task.labels(past)`, each in the unit of its origin
    training: Rows
    stopping: Rows


def shares(pasts: Sequence[Series], task: Task, first: int) -> list[Share]:
    """The share of each past that is long enough, with its rows from `first` on. One at least must be."""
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
