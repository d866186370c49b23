"""What is typical of a panel, so that a short, ended or differently spaced series sets nothing for the others."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from leaderboard.arrays import Floats
from leaderboard.data.frequency import step_s
from leaderboard.data.series import Series

_AMPLE_ROWS = 250
T = TypeVar("T")


def weights(rows: ArrayLike) -> Floats:
    """Each series' say: its rows, and less than that if they are few, so that many stubs do not outvote a long one."""
    counts = np.asarray(rows, np.float64)
    return np.asarray(counts * np.minimum(counts, _AMPLE_ROWS))


def median_index(values: ArrayLike, shares: Floats) -> int:
    """Which value is the weighted median; of two, the larger."""
    order = np.argsort(values, kind="stable")
    totals = np.cumsum(shares[order])
    return int(order[min(np.searchsorted(totals, totals[-1] / 2, side="right"), len(order) - 1)])


def typical_rows(rows: Sequence[int]) -> int:
    """The weighted median of one count of rows for each series."""
    return rows[median_index(rows, weights(rows))]


def of_main_frequency(all_series: Sequence[Series]) -> list[Series]:
    """The series whose step is about the usual one. Frequent rows are no reason for a greater say."""
    steps = np.array([step_s(one.times) for one in all_series])
    usual = steps[median_index(steps, weights([min(len(one), _AMPLE_ROWS) for one in all_series]))]
    return [one for one, step in zip(all_series, steps, strict=True) if usual / 2 < step < 2 * usual]


def evenly(items: Sequence[T], most: int) -> list[T]:
    """All of them, or `most` at even distances."""
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]
