"""Rows that are numbered and not dated.

Step `n` is stored as the time `n` microseconds after 03:30 on 1801-02-03, where no real series has a row. So every
rule about times holds for steps too, and only what users read and write needs to tell the two apart.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leaderboard.arrays import STEP_ZERO, Rows, Times, is_step

if TYPE_CHECKING:
    import pandas as pd

_STEP = np.timedelta64(1, "us")


def step_times(numbers: ArrayLike) -> Times:
    return np.asarray(STEP_ZERO + np.asarray(numbers, np.int64) * _STEP, "datetime64[ns]")


def step_numbers(times: Times) -> Rows:
    return np.asarray((times - STEP_ZERO) // _STEP)


def are_steps(times: Times) -> bool:
    return bool(len(times)) and is_step(times[0])


def as_times(times: ArrayLike) -> Times:
    """Dates as they are, and whole numbers as steps."""
    given = np.asarray(times)
    return step_times(given) if given.dtype.kind in "iu" else np.asarray(times, "datetime64[ns]")


def shown_times(times: ArrayLike) -> NDArray[Any]:
    """For an axis or a document: ISO 8601 text, or the numbers of steps."""
    stamps = np.asarray(times, "datetime64[ns]")
    return step_numbers(stamps) if are_steps(stamps) else np.datetime_as_string(stamps, "auto")


def with_step_numbers(table: "pd.DataFrame") -> "pd.DataFrame":
    """The table as a user gets it: each column of steps holds their numbers."""
    columns = {label: table[label].to_numpy() for label, kind in table.dtypes.items() if kind.kind == "M"}
    numbered = {label: step_numbers(one) for label, one in columns.items() if one.dtype.kind == "M" and are_steps(one)}
    return table.assign(**numbered) if numbered else table
