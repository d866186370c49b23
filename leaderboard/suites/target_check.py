"""Refusing a target whose definition would give wrong scores on these series."""

from dataclasses import replace

import numpy as np

from leaderboard.arrays import Rows
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.task import Task

_PROBES = 3


def check_target(series: Series, origins: Rows, task: Task) -> None:
    """Every label must be finite, and at some of `origins` no part of one may read a row before its time."""
    target, series = task.target_definition, replace(series, channels={})
    labels, fault = task.labels(series), f"The target {task.target} cannot be used on {series.name}:"
    if labels.shape != (len(series) - max(task.horizons), len(task.horizons)):
        raise InputError(f"{fault} its outcomes have the shape {labels.shape}, not origins × horizons.")
    if len(undefined := np.flatnonzero(~np.isfinite(labels).all(axis=1))):
        raise InputError(f"{fault} it is not finite at {series.when(undefined[0])}. Define it for every row.")
    for origin in origins[np.linspace(0, len(origins) - 1, _PROBES).astype(int), None]:
        naive, observed = target.naive(series, origin, task), target.observed(series, origin, task)
        if not np.allclose(naive, target.naive(_altered_after(series, origin[0]), origin, task), 1e-9, 0):
            raise InputError(f"{fault} its naive forecast reads rows after the origin.")
        for column, horizon in enumerate(task.horizons):
            again = target.observed(_altered_after(series, origin[0] + horizon), origin, task)
            if not np.allclose(observed[:, column], again[:, column], 1e-9, 0):
                raise InputError(f"{fault} at horizon {horizon} it reads rows after that horizon.")


def _altered_after(series: Series, row: int) -> Series:
    """Later values keep their sign, so that the transform still takes them."""
    factors = np.random.default_rng(0).uniform(1.5, 2.5, len(series))
    return replace(series, values=np.where(np.arange(len(series)) > row, series.values * factors, series.values))
