"""The naive forecasts, for their adapters and for the choice among them.

Each takes transformed levels, and gives the forecast changes as origins × horizons.
"""

from collections.abc import Callable

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.protocol.target import outcomes
from leaderboard.protocol.task import Task

Statistic = Callable[[Floats, Rows], Floats]
"""A statistic of the first `count` values, for each count."""

_WEIGHTS = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.003, 0)
_MAX_FITTED_ROWS = 20_000


def latest(values: Floats, counts: Rows) -> Floats:
    return values[counts - 1]


def means(values: Floats, counts: Rows) -> Floats:
    # Summed from the first value, so that a constant is its own mean exactly.
    return np.asarray(values[0] + np.cumsum(values - values[0])[counts - 1] / counts)


def medians(values: Floats, counts: Rows) -> Floats:
    fewest, extra = counts.min(), int(np.ptp(counts))
    # Each further value moves the median by half a place, so all but the middle of the first lot can go.
    drop = max(0, (fewest - 1) // 2 - extra)
    middle = np.partition(values[:fewest], [drop, fewest - drop - 1])[drop : fewest - drop]
    if not extra:
        return np.full(len(counts), np.median(middle))
    import pandas as pd

    running = pd.Series(np.concatenate([middle, values[fewest : fewest + extra]])).expanding().median()
    return np.asarray(running)[counts - 2 * drop - 1]


def historical_mean(levels: Floats, origins: Rows, horizons: tuple[int, ...]) -> Floats:
    return np.outer((levels[origins] - levels[0]) / origins, horizons)


def historical_median(levels: Floats, origins: Rows, horizons: tuple[int, ...]) -> Floats:
    return np.column_stack([medians(levels[h:] - levels[:-h], origins - h + 1) for h in horizons])


def running_mean(levels: Floats, origins: Rows, horizons: tuple[int, ...]) -> Floats:
    return np.outer(means(levels, origins + 1) - levels[origins], np.ones(len(horizons)))


def running_median(levels: Floats, origins: Rows, horizons: tuple[int, ...]) -> Floats:
    return np.outer(medians(levels, origins + 1) - levels[origins], np.ones(len(horizons)))


def by_place(statistic: Statistic, levels: Floats, origins: Rows, places: Rows, targets: Rows) -> Floats:
    """A statistic of the rows up to each origin that share the target's place; no change where there is none.

    `places` has each row's place in the season, and `targets` each target's.
    """
    issued = np.repeat(origins, targets.shape[1])
    forecast, rows_at = levels[issued], _grouped(places)
    for place, cells in _grouped(targets.ravel()).items():
        rows = rows_at.get(place, np.arange(0))
        counts = np.searchsorted(rows, issued[cells], side="right")
        if counts.any():
            forecast[cells[counts > 0]] = statistic(levels[rows], counts[counts > 0])
    return np.asarray((forecast - levels[issued]).reshape(targets.shape))


def _grouped(places: Rows) -> dict[int, Rows]:
    """The positions of each place, in order."""
    # NumPy sorts the narrowest integers in linear time.
    order = np.argsort(places.astype(np.min_scalar_type(places.max())), kind="stable")
    stops = np.cumsum(counts := np.bincount(places))
    return {place: order[stops[place] - counts[place] : stops[place]] for place in np.flatnonzero(counts).tolist()}


def smoothed(levels: Floats, weight: float) -> Floats:
    """The exponentially weighted mean up to each row: the latest value at a weight of 1, and the mean of all at 0."""
    if weight == 1:
        return levels
    if weight == 0:
        return means(levels, np.arange(1, len(levels) + 1))
    import pandas as pd

    return np.asarray(pd.Series(levels).ewm(alpha=weight).mean())


def smoothed_level(levels: Floats, origins: Rows, horizons: tuple[int, ...], weight: float) -> Floats:
    return np.outer(smoothed(levels, weight)[origins] - levels[origins], np.ones(len(horizons)))


def smoothing_weight(levels: Floats, task: Task) -> float:
    """The weight with the most skill on these rows, under the task's loss. A tie goes to the larger."""
    levels = levels[-_MAX_FITTED_ROWS:]
    origins = np.arange(len(levels) - max(task.horizons))
    actual = outcomes(levels, origins, task.horizons)
    losses = np.array(
        [task.losses(smoothed_level(levels, origins, task.horizons, one), actual).sum(axis=0) for one in _WEIGHTS]
    )
    return _WEIGHTS[np.log(losses + np.finfo(float).tiny).sum(axis=1).argmin()]


def reversion_shares(levels: Floats, horizons: tuple[int, ...]) -> Floats:
    """For each horizon, how much of the way to the running mean the values went: least squares, from 0 to 1."""
    origins = np.arange(len(levels) - max(horizons))
    way = running_mean(levels, origins, (1,))[:, 0]
    return np.asarray((way @ outcomes(levels, origins, horizons) / (way @ way or 1)).clip(0, 1))
