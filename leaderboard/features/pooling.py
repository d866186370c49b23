"""Series of any unit on one scale, each by its own history, so that one model can learn from all and serve others."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import TooFewRowsError
from leaderboard.features.windows import training_and_tail
from leaderboard.protocol.task import Task

_HALF_LIFE = 128  # rows
_FURTHEST = 10.0  # usual changes a row: further labels follow a quiet spell, and would outweigh all the others


def running_size(changes: Floats) -> Floats:
    """The exponentially weighted root mean square of the changes up to each row, from the first that is not 0.

    It is 0 before that row.
    """
    import pandas as pd

    squares = np.where(np.logical_or.accumulate(changes != 0), np.square(changes), np.nan)
    return np.asarray(np.nan_to_num(np.sqrt(pd.Series(squares).ewm(halflife=_HALF_LIFE).mean().to_numpy())))


def running_scale(series: Series, task: Task) -> Floats:
    """The series' unit at each row. A pooled model's output at an origin, times this, is its forecast."""
    return running_size(task.changes(series))


def in_units(rows: Floats, scale: Floats) -> Floats:
    """Each row over its own entry of `scale`; 0 where that is 0."""
    return np.asarray(np.divide(rows.T, scale, out=np.zeros(rows.T.shape), where=scale > 0).T)


def unit_changes(series: Series, task: Task) -> Floats:
    """The one-step change that ends at each row, in the unit of that row."""
    return in_units(task.changes(series), running_scale(series, task))


@dataclass(frozen=True)
class Share:
    """What one series gives to a pooled fit."""

    past: Series
    labels: Floats  # `task.labels(past)`, each in the unit of its origin
    training: Rows
    tail: Rows


def shares(pasts: Sequence[Series], task: Task, first: int) -> list[Share]:
    """The share of each past that is long enough, with its rows from `first` on. One at least must be."""
    longest = max(pasts, key=len)
    training_and_tail(longest, task, first)
    found = []
    for past in pasts:
        with suppress(TooFewRowsError):
            training, tail = training_and_tail(past, task, first)
            labels, furthest = task.labels(past), _FURTHEST * np.array(task.horizons)
            labels = in_units(labels, running_scale(past, task)[: len(labels)]).clip(-furthest, furthest)
            found.append(Share(past, labels, training, tail))
    return found
