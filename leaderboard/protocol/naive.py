"""The naive forecasts, for their adapters and for the choice among them.

Each takes transformed levels, and gives the forecast changes as origins × horizons.
"""

from collections.abc import Callable

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import apply_transform, outcomes

Statistic = Callable[[Floats, Rows], Floats]
"""A statistic of the first `count` values, for each count."""

Rule = Callable[[Floats, Rows, tuple[int, ...]], Floats]
"""From levels, origins and horizons to the forecast changes."""

_WEIGHTS = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.003, 0)
SMOOTHED_ROWS = 20_000  # the latest of a fit, from which the smoothed level starts
_MIN_SHARE = 0.1  # of the latest value: a falling line must stay above zero to have a logarithm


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
    """No change where none over the horizon has been completed yet."""
    forecast = np.zeros((len(origins), len(horizons)))
    for column, h in enumerate(horizons):
        if (seen := origins >= h).any():
            forecast[seen, column] = medians(levels[h:] - levels[:-h], origins[seen] - h + 1)
    return forecast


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


def smoothed_level(levels: Floats, origins: Rows, task: Task) -> Floats:
    """At each origin, under the weight with the least loss so far at the first horizon. A tie goes to the larger.

    So a level that was steady for years is let go within a few rows of a shift.
    """
    ahead, guesses, losses = task.horizons[0], [], []
    for weight in _WEIGHTS:
        guess = smoothed(levels, weight) - levels
        loss = task.loss_definition.function(guess[:-ahead], levels[ahead:] - levels[:-ahead])
        guesses.append(guess[origins])
        losses.append(np.append(np.zeros(ahead), loss).cumsum()[origins])
    return np.outer(np.array(guesses)[np.argmin(losses, axis=0), np.arange(len(origins))], np.ones(len(task.horizons)))


def trend_line(levels: Floats, origins: Rows, horizons: tuple[int, ...]) -> Floats:
    """The least-squares line through all rows up to each origin."""
    rises, counts = levels - levels[0], origins + 1.0
    mean = rises.cumsum()[origins] / counts
    covariance = (np.arange(len(levels)) * rises).cumsum()[origins] / counts - mean * origins / 2
    slope = covariance / ((counts**2 - 1) / 12).clip(0.25)
    return np.asarray((mean - rises[origins])[:, None] + slope[:, None] * (origins[:, None] / 2 + np.array(horizons)))


def in_own_units(rule: Rule, series: Series, origins: Rows, task: Task) -> Floats:
    """A rule applied to the values before their transform. A steady rise there is a fading one in logarithms."""
    if task.transform in ("identity", "returns"):
        return rule(task.levels(series), origins, task.horizons)
    latest = series.values[origins, None]
    values = latest + rule(series.values, origins, task.horizons)
    if task.transform == "log":
        values = np.maximum(values, _MIN_SHARE * latest)
    return np.asarray(apply_transform(values, task.transform, series.unit) - task.levels(series)[origins, None])


def reversion_shares(levels: Floats, horizons: tuple[int, ...]) -> Floats:
    """For each horizon, how much of the way to the running mean the values went: least squares, from 0 to 1."""
    origins = np.arange(len(levels) - max(horizons))
    way = running_mean(levels, origins, (1,))[:, 0]
    return np.asarray((way @ outcomes(levels, origins, horizons) / (way @ way or 1)).clip(0, 1))
