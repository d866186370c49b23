"""Rows that are numbered and not dated.

Step `n` is stored as the time `n` microseconds after 03:30 on 1801-02-03, where no real series has a row. So every
rule about times holds for steps too, and only what users read and write needs to tell the two apart.
"""

import numpy as np
from numpy.typing import ArrayLike

from leaderboard.arrays import STEP_ZERO, Rows, Times, is_step

_STEP = np.timedelta64(1, "us")


def step_times(numbers: ArrayLike) -> Times:
    return np.asarray(STEP_ZERO + np.asarray(numbers, np.int64) * _STEP, "datetime64[ns]")


def step_numbers(times: Times) -> Rows:
    return np.asarray((times - STEP_ZERO) // _STEP)


def are_steps(times: Times) -> bool:
    return bool(len(times)) and is_step(times[0])
