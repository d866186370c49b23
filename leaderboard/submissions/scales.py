"""What a table's numbers are forecasts of, and how they become changes."""

from typing import Literal, get_args

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import apply_transform

Scale = Literal["changes", "levels", "transformed", "steps"]
SCALES: tuple[Scale, ...] = get_args(Scale)


def scales_of(task: Task) -> tuple[Scale, ...]:
    """Returns have no level. Each row's own value is a step."""
    return ("changes", "steps") if task.transform == "returns" else SCALES


def truth(series: Series, task: Task, scale: Scale, issued: Rows, targets: Rows) -> Floats:
    """The outcomes of some rows on one scale."""
    if scale == "levels":
        return series.values[targets]
    levels = task.levels(series)
    if scale == "transformed":
        return levels[targets]
    return np.asarray(levels[targets] - levels[issued if scale == "changes" else targets - 1])


def differs(given: Floats, series: Series, task: Task, scale: Scale, issued: Rows, targets: Rows) -> Rows:
    """The positions at which a table's outcomes are not the series', beyond float32 or a spreadsheet's rounding."""
    move = np.abs(np.diff(series.values if scale == "levels" else task.levels(series))).mean()
    return np.flatnonzero(~np.isclose(given, truth(series, task, scale, issued, targets), rtol=1e-6, atol=0.02 * move))


def as_changes(values: Floats, series: Series, task: Task, scale: Scale, origins: Rows) -> Floats:
    """From seeds × origins × horizons × columns. For `steps`, the horizons are every one up to the longest."""
    if scale == "changes":
        return values
    with np.errstate(all="ignore"):  # what has no logarithm is refused later, with its row
        if scale == "steps":
            # The quantiles of a sum are not the sums of quantiles.
            return np.asarray(values[..., :1].cumsum(axis=2)[:, :, np.array(task.horizons) - 1])
        levels = apply_transform(values, task.transform, series.unit) if scale == "levels" else values
        return np.asarray(levels - task.levels(series)[origins, None, None])
