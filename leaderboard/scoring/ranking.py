"""The figures that a board can be ranked by. This imports no statistics, so a stored board opens quickly."""

import numpy as np
import pandas as pd

from leaderboard.errors import unknown

_HIGH, _LOW = np.inf, -np.inf

# Each figure's best value. These are means over cells.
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
_NO_CALL = {"direction": 0.5, "correlation": 0.0, "rank_correlation": 0.0, "youden_j": 0.0}
METRICS = {"gain": _HIGH, "skill": _HIGH, **_OF_CELLS, "validation_skill": _HIGH, "seed_sd": _LOW, "time_s": _LOW}


def cell_means(cells: pd.DataFrame) -> pd.DataFrame:
    """Each model's mean of each figure, over the same cells: those that count, and in which any model has it.

    Where a model makes no call in some of them, it scores there as a coin would. Any other gap leaves it no figure.
    """
    if "counted" in cells and cells["counted"].any():
        cells = cells[cells["counted"]]
    figures, models = cells[[name for name in CELL_MEANS if name in cells]], cells["model"]
    shared = figures.notna().groupby([cells["series"], cells["horizon"]]).transform("any")
    filled = figures.fillna(_NO_CALL).where(shared)
    whole = (filled.notna() == shared).groupby(models).all() & figures.notna().groupby(models).any()
    return filled.groupby(models).mean().where(whole)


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
