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
    """The window of recent rows that ends at each row.

    Parameters
    ----------
    rows : ndarray
        One value a row, or rows × channels.
    length : int
        Rows in a window.

    Returns
    -------
    ndarray
        Rows × length, or rows × length × channels, as a read-only view. Entry `t` ends with row `t`, and has zeros
        where it reaches before the first row.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.windows import trailing
    >>> trailing(np.array([1.0, 2.0, 3.0]), 2).tolist()
    [[0.0, 1.0], [1.0, 2.0], [2.0, 3.0]]
    """
    padded = np.concatenate([np.zeros((length - 1, *rows.shape[1:]), rows.dtype), rows])
    return np.moveaxis(sliding_window_view(padded, length, axis=0), -1, 1)


def chunks(rows: Rows, size: int = 4096) -> list[Rows]:
    """Divide row numbers into pieces, so that the windows copied at one time stay small.

    Parameters
    ----------
    rows : ndarray of int
        Row numbers.
    size : int, default 4096
        The most rows in a piece.

    Returns
    -------
    list of ndarray
        The pieces, in order.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.windows import chunks
    >>> [piece.tolist() for piece in chunks(np.arange(5), 2)]
    [[0, 1], [2, 3], [4]]
    """
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def spread(values: Floats) -> Floats:
    """The root mean square of each column, to divide by. The mean is not taken out.

    Parameters
    ----------
    values : ndarray
        Rows × columns. Give training rows only.

    Returns
    -------
    ndarray
        One size for each column, in that column's unit: 1 where it is all zero.

    Examples
    --------
    >>> import numpy as np
    >>> from leaderboard.features.windows import spread
    >>> spread(np.array([[3.0, 0.0], [-3.0, 0.0]])).tolist()
    [3.0, 1.0]
    """
    size = np.sqrt(np.mean(np.square(values), axis=0))
    return np.where(size > 0, size, 1.0)


def labelled_rows(past: Series, task: Task, first: int, spare: int = 0) -> Rows:
    """The rows that a model can learn from: those whose outcome at every horizon lies inside `past`.

    Parameters
    ----------
    past : Series
        The rows of the fit.
    task : Task
        Gives the horizons.
    first : int
        The first row that has all its features, such as the lookback less 1.
    spare : int, default 0
        Further rows to require, for a caller that will drop some.

    Returns
    -------
    ndarray of int
        Row numbers from `first` on. They index `task.labels(past)` too.

    Raises
    ------
    TooFewRowsError
        If `past` is too short to learn from.

    Examples
    --------
    >>> import pandas as pd
    >>> from leaderboard import Series, Task
    >>> from leaderboard.features.windows import labelled_rows
    >>> past = Series.checked("sales", pd.date_range("2024-01-01", periods=200), range(1, 201))
    >>> labelled_rows(past, Task(horizons=(1, 5)), first=15)[[0, -1]].tolist()
    [15, 194]
    """
    needed = rows_to_learn(first, max(task.horizons)) + spare
    if len(past) < needed:
        raise TooFewRowsError(f"it needs {needed} rows to learn from, and this fold has {len(past)}")
    return np.arange(first, len(past) - max(task.horizons))


def split_for_early_stopping(past: Series, task: Task, first: int) -> tuple[Rows, Rows]:
    """Divide `labelled_rows` into rows to train on and the latest fifth, to stop early on.

    Parameters
    ----------
    past : Series
        The rows of the fit.
    task : Task
        Gives the horizons.
    first : int
        The first row that has all its features.

    Returns
    -------
    training : ndarray of int
        Row numbers whose outcomes are all known by the first stopping row.
    stopping : ndarray of int
        The row numbers to stop early on.

    Raises
    ------
    TooFewRowsError
        If `past` is too short to learn from.

    Examples
    --------
    >>> import pandas as pd
    >>> from leaderboard import Series, Task
    >>> from leaderboard.features.windows import split_for_early_stopping
    >>> past = Series.checked("sales", pd.date_range("2024-01-01", periods=200), range(1, 201))
    >>> training, stopping = split_for_early_stopping(past, Task(horizons=(1, 5)), first=15)
    >>> training[[0, -1]].tolist(), stopping[[0, -1]].tolist()
    ([15, 155], [160, 194])
    """
    gap = max(task.horizons) - 1
    rows = labelled_rows(past, task, first, spare=gap)
    stopping = round(_STOPPING_SHARE * (len(rows) - gap))
    return rows[: -stopping - gap], rows[-stopping:]
