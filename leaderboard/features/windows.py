"""Trailing windows, and the division of labelled rows for early stopping."""

from typing import Any, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import TooFewRowsError
from leaderboard.protocol.lookbacks import rows_to_learn
from leaderboard.protocol.task import Task

Number = TypeVar("Number", bound=np.floating[Any])

_STOPPING_SHARE = 0.2


def trailing(rows: NDArray[Number], length: int) -> NDArray[Number]:
    """A view whose entry `t` is the `length` rows that end at `t`, with zeros before the first row."""
    padded = np.concatenate([np.zeros((length - 1, *rows.shape[1:]), rows.dtype), rows])
    return np.moveaxis(sliding_window_view(padded, length, axis=0), -1, 1)


def chunks(rows: Rows, size: int = 4096) -> list[Rows]:
    """`rows` in pieces, so that the windows copied at one time stay small."""
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def spread(values: Floats) -> Floats:
    """The root mean square of each column, to divide by: 1 where a column is all zero."""
    size = np.sqrt(np.mean(np.square(values), axis=0))
    return np.where(size > 0, size, 1.0)


def labelled_rows(past: Series, task: Task, first: int, spare: int = 0) -> Rows:
    """The rows from `first` on whose labels lie inside `past`."""
    needed = rows_to_learn(first, max(task.horizons)) + spare
    if len(past) < needed:
        raise TooFewRowsError(f"it needs {needed} rows to learn from, and this fold has {len(past)}")
    return np.arange(first, len(past) - max(task.horizons))


def split_for_early_stopping(past: Series, task: Task, first: int) -> tuple[Rows, Rows]:
    """Labelled rows to learn from, and the latest ones to stop early on. Their labels do not overlap."""
    gap = max(task.horizons) - 1
    rows = labelled_rows(past, task, first, spare=gap)
    stopping = round(_STOPPING_SHARE * (len(rows) - gap))
    return rows[: -stopping - gap], rows[-stopping:]
