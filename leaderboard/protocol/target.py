"""The one target, `g(v[t+h]) − g(v[t])`, and skill at forecasting it."""

from typing import Literal

import numpy as np

from leaderboard.arrays import Floats, Rows

Transform = Literal["log", "signed-log", "identity"]
Loss = Literal["absolute", "squared"]


def transformed(values: Floats, transform: Transform) -> Floats:
    """`g(values)`."""
    if transform == "log":
        return np.log(values)
    if transform == "signed-log":
        return np.copysign(np.log1p(np.abs(values)), values)
    return values


def restored(levels: Floats, transform: Transform) -> Floats:
    """The values whose transform is `levels`."""
    if transform == "log":
        return np.exp(levels)
    if transform == "signed-log":
        return np.copysign(np.expm1(np.abs(levels)), levels)
    return levels


def outcomes(levels: Floats, origins: Rows, horizons: tuple[int, ...]) -> Floats:
    """The change of the transformed `levels` after each origin: origins × horizons."""
    return np.asarray(levels[origins[:, None] + np.array(horizons)] - levels[origins, None])


def skill(model_loss: Floats, zero_loss: Floats) -> Floats:
    """One minus the geometric mean of the loss ratios over the last axis, which holds the cells.

    A cell in which `zero` has no loss is left out. With no cell left, skill is NaN.
    """
    counted = zero_loss > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        log_ratios = np.where(counted, np.log(model_loss / zero_loss), 0)
        return np.asarray(1 - np.exp(log_ratios.sum(-1) / counted.sum(-1)))
