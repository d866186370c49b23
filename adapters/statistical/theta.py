"""The Theta method: a smoothed level, and a fitted share of the straight trend."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.signal import lfilter
from statsforecast.theta import auto_theta

from leaderboard.arrays import Floats, Rows
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .classical import Classical, Filter

_FORMS = ("OTM", "DOTM")  # the second fits its line anew at each row, and so to its own forecasts too


@dataclass(frozen=True)
class ThetaLines:
    """The mean of the fitted forms."""

    models: list[Mapping[str, Any]]

    def __call__(self, levels: Floats, origins: Rows, horizons: Rows) -> Floats:
        paths = np.mean([_paths(model, levels, origins, horizons.max()) for model in self.models], axis=0)
        return np.asarray(paths[:, horizons - 1] - levels[origins, None])


def _paths(model: Mapping[str, Any], levels: Floats, origins: Rows, steps: int) -> Floats:
    """The library's recursion, for all origins at once. Its own pass takes time in the square of the rows."""
    first, weight, theta = (model["par"][name] for name in ("initial_smoothed", "alpha", "theta"))
    smoothed = lfilter([weight], [1, weight - 1], levels - first)[origins] + first
    rows = origins + 1.0
    total, moment = levels.cumsum()[origins], (levels * np.arange(1, len(levels) + 1)).cumsum()[origins]
    paths = np.empty((len(origins), steps))
    for step in range(steps):
        if not step or model["modeltype"] == "DOTM":
            slope = (12 * moment / (rows + 1) - 6 * total) / (rows * (rows - 1))
            intercept = total / rows - slope * (rows + 1) / 2
        forgotten = (1 - weight) ** rows
        trend = intercept * forgotten + slope * (1 - (1 - weight) * forgotten) / weight
        paths[:, step] = forecast = smoothed + (1 - 1 / theta) * trend
        smoothed, rows = smoothed + weight * (forecast - smoothed), rows + 1
        total, moment = total + forecast, moment + rows * forecast
    return paths


class Theta(Classical):
    """The optimised Theta method, after the classical seasonal decomposition (statsforecast)."""

    def plain_rows(self, task: Task) -> int:
        return 120 if task.few_origins else 600

    def plain(self, levels: Floats, task: Task, params: Params) -> Filter:
        return ThetaLines([auto_theta(levels, 1, form) for form in _FORMS])
