"""Array types, and the content hash that fingerprints and cache keys are made of."""

import hashlib
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Times = NDArray[np.datetime64]

STEP_ZERO = np.datetime64("1801-02-03T03:30", "us")  # of numbered rows; see data/steps.py
MAX_STEP = 10**9


def digest(*parts: Any) -> str:
    """Hash arrays, bytes and JSON values by content."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).view(np.uint8).data)
        else:
            data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
            hasher.update(len(data).to_bytes(8) + data)
    return hasher.hexdigest()[:32]


def derived_seed(*parts: Any) -> int:
    """A seed that every library accepts, and that depends on `parts` alone."""
    return int(digest(*parts), 16) % (2**31 - 1)


def less_group_means(values: Floats, groups: Rows) -> Floats:
    """Each value less the mean of those with its group's number."""
    return np.asarray(values - (np.bincount(groups, values) / np.bincount(groups).clip(1))[groups])


def is_step(time: np.datetime64) -> bool:
    """Whether a time stands for the number of a row."""
    return bool(abs(time.astype("datetime64[us]") - STEP_ZERO) <= np.timedelta64(2 * MAX_STEP, "us"))


def format_time(time: np.datetime64) -> str:
    """ISO 8601, without the clock at midnight; or the number of a step."""
    if is_step(time):
        return str((time.astype("datetime64[us]") - STEP_ZERO).astype(np.int64))
    return str(np.datetime_as_string(time, unit="auto"))
