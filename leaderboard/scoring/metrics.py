"""Accuracy of one model on one series. Each figure is the mean over seeds, and NaN where it is undefined."""

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.protocol.target import restored
from leaderboard.protocol.task import Task
from leaderboard.scoring.panel import SeriesPanel


def cell_metrics(part: SeriesPanel, model: str, task: Task) -> dict[str, Floats]:
    """Each metric, for each horizon."""
    forecast, actual = part.forecasts[model], part.actual
    errors = forecast - actual
    level = task.levels(part.series)[part.origins, None]
    with np.errstate(over="ignore"):
        level_errors = restored(level + forecast, task.transform) - restored(level + actual, task.transform)
    by_seed = {
        "mae": np.abs(errors).mean(axis=1),
        "rmse": np.sqrt(np.square(errors).mean(axis=1)),
        "mae_level": np.abs(level_errors).mean(axis=1),
        "direction": direction(forecast, actual),
        "correlation": correlation(forecast, actual),
    }
    return {name: figures.mean(axis=0) for name, figures in by_seed.items()}


def direction(forecast: Floats, actual: Floats) -> Floats:
    """The share of moves whose sign was called. A forecast of no change counts half; only those is undefined."""
    moved = actual != 0
    hits = ((1 + np.sign(forecast) * np.sign(actual)) / 2 * moved).sum(axis=-2)
    with np.errstate(invalid="ignore"):
        return np.where((forecast != 0).any(axis=-2), hits / moved.sum(axis=-2), np.nan)


def correlation(forecast: Floats, actual: Floats) -> Floats:
    """Pearson's correlation over origins; undefined if either side is constant."""
    x, y = (values - values.mean(axis=-2, keepdims=True) for values in (forecast, actual))
    varies = (np.ptp(forecast, axis=-2) > 0) & (np.ptp(actual, axis=-2) > 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(varies, (x * y).sum(-2) / np.sqrt((x * x).sum(-2) * (y * y).sum(-2)), np.nan)
