"""The figures that a board can be ranked by. This imports no statistics, so a stored board opens quickly."""

import numpy as np
import pandas as pd

from leaderboard.errors import unknown

_HIGH, _LOW = np.inf, -np.inf

# Each figure's best value. These are means of the cells in which they are defined.
_OF_CELLS = {
    "mae": _LOW,
    "rmse": _LOW,
    "direction": _HIGH,
    "correlation": _HIGH,
    "rank_correlation": _HIGH,
    "youden_j": _HIGH,
    "slope": 1.0,
    "mse_skill": _HIGH,
    "r2_oos": _HIGH,
    "mae_level": _LOW,
    "rmse_level": _LOW,
    "mape": _LOW,
    "mdape": _LOW,
    "mase": _LOW,
    "pinball": _LOW,
    "crps": _LOW,
    "coverage_80": 0.8,
    "coverage_95": 0.95,
    "width_80": _LOW,
    "width_95": _LOW,
}
CELL_MEANS = (*_OF_CELLS, "always_up")
METRICS = {"skill": _HIGH, **_OF_CELLS, "validation_skill": _HIGH, "seed_sd": _LOW, "time_s": _LOW}


def metric_named(name: str) -> str:
    """A metric's column, from its name or its heading on the board."""
    lower = name.lower()
    metric = {"time": "time_s", "seed": "seed_sd", "dir": "direction", "corr": "correlation"}.get(lower, lower)
    if metric not in METRICS:
        raise unknown("metric", name, METRICS)
    return metric


def ranks(figures: pd.Series, metric: str) -> pd.Series:
    """1 for the figure nearest the metric's best value. Equal figures share a rank; an undefined one has none."""
    best = METRICS[metric]
    distance = (figures - best).abs() if np.isfinite(best) else -np.sign(best) * figures
    return distance.rank(method="min").astype("Int64")
