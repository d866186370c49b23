"""The change, `g(v[t+h]) − g(v[t])`: the transforms `g`, and the way back."""

from typing import Literal

import numpy as np

from leaderboard.arrays import Floats, Rows

Transform = Literal["log", "signed-log", "identity", "returns"]


def apply_transform(values: Floats, transform: Transform, unit: float | Floats = 1.0) -> Floats:
    """`g(values)`. The level of returns is their running sum, so they must be consecutive rows."""
    if transform == "log":
        return np.log(values)
    if transform == "signed-log":
        return np.copysign(np.log1p(np.abs(values) / unit), values)
    return values.cumsum(axis=-1) if transform == "returns" else values


def inverse_transform(levels: Floats, transform: Transform, unit: float | Floats = 1.0) -> Floats:
    """The values whose transform is `levels`."""
    if transform == "log":
        return np.exp(levels)
    if transform == "signed-log":
        return np.copysign(unit * np.expm1(np.abs(levels)), levels)
    return np.diff(levels, prepend=0.0) if transform == "returns" else levels


def values_after(start: Floats, changes: Floats, transform: Transform, unit: float = 1.0) -> Floats:
    """The values that `changes` lead to from the values `start`. Of returns, that is their sum over the horizon."""
    if transform == "returns":
        return changes
    return inverse_transform(apply_transform(start, transform, unit) + changes, transform, unit)


def outcomes(levels: Floats, origins: Rows, horizons: tuple[int, ...]) -> Floats:
    """The change of the transformed `levels` after each origin: origins × horizons.

    This is for code that serves only the change. What a suite forecasts is `Task.outcomes`.
    """
    return np.asarray(levels[origins[:, None] + np.array(horizons)] - levels[origins, None])
