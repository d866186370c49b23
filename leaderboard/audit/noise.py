"""Another future for the same past."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leaderboard.data.series import Series

_PRICES = ("open", "high", "low", "close")
_NEIGHBOURS = 32  # how far a row's stand-in may come from

Columns = Mapping[Any, NDArray[Any]]


def with_noise(series: Series, last_kept: int, draw: int = 0) -> Series:
    """The series with every row after `last_kept` rewritten. See `noisy_columns`."""
    columns = noisy_columns(series.columns, last_kept, draw)
    return replace(series, values=columns.pop("close"), channels=columns)


def noisy_columns(columns: Columns, last_kept: int, draw: int = 0) -> dict[Any, NDArray[Any]]:
    """Copies in which each row after `last_kept` is a random neighbour, times a random factor.

    So gaps, zeros and signs move, while a bar stays a bar. An even draw makes the later rows far larger and an
    odd one far smaller: between them they turn any direction, maximum and minimum.
    """
    rows = len(next(iter(columns.values())))
    later = np.arange(max(0, last_kept + 1), rows)
    random = np.random.default_rng([len(later), draw])
    sources = np.clip(later + random.integers(-_NEIGHBOURS, _NEIGHBOURS + 1, len(later)), 0, rows - 1)

    def factors() -> NDArray[np.float64]:
        return np.exp(random.uniform(0.5, 1.0, len(later)) * (-1 if draw % 2 else 1))

    of_prices = factors()
    rewritten = {label: column.copy() for label, column in columns.items()}
    for label, column in rewritten.items():
        column[later] = column[sources]
        if column.dtype.kind == "f":
            column[later] *= of_prices if label in _PRICES else factors()
    return rewritten
