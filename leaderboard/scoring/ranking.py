"""The figures that a board can be ranked by. This imports no statistics, so a stored board opens quickly."""

import numpy as np
import pandas as pd

from leaderboard.errors import unknown
from leaderboard.scoring.formulas import ratio
from leaderboard.scoring.metrics import METRICS

BEST = {name: metric.best for name, metric in METRICS.items() if metric.on_board and metric.best is not None}
"""The best value of each metric that a board can be ranked by."""

_MEANS = [name for name, metric in METRICS.items() if metric.compute and metric.on_board]
_NO_CALL = {name: metric.no_call for name, metric in METRICS.items() if metric.no_call is not None}


def cell_means(cells: pd.DataFrame) -> pd.DataFrame:
    """Each model's mean of each figure, over the same cells: those that count, and in which any model has it.

    Where a model makes no call in some of them, it scores there as a coin would. Any other gap leaves it no figure.
    """
    names = [name for name in _MEANS if name in cells]
    figures, (codes, models) = cells[names], pd.factorize(cells["model"], sort=True)
    if "counted" in cells and cells["counted"].any():
        figures = figures.where(cells[["counted"]].to_numpy() | [METRICS[name].every_cell for name in names])
    shared = figures.notna().groupby([cells["series"], cells["horizon"]]).transform("any")
    filled = figures.fillna(_NO_CALL).where(shared)
    whole = (filled.notna() == shared).groupby(codes).all() & figures.notna().groupby(codes).any()
    means = filled.groupby(codes).mean().where(whole)
    for name in names:
        if sums := METRICS[name].sums:
            above, below = (np.bincount(codes, cells[label]).astype(float) for label in sums)
            means[name] = ratio(above, below)
    return means.set_axis(models.rename("model"))


def metric_named(name: str) -> str:
    """A metric's column, from its name or its heading on the board."""
    spellings = {METRICS[one].heading.lower().removesuffix("%"): one for one in BEST} | {
        one.lower(): one for one in BEST
    }
    if not (metric := spellings.get(name.lower().removesuffix("%"))):
        raise unknown("metric", name, BEST)
    return metric


def ranks(figures: pd.Series, metric: str) -> pd.Series:
    """1 for the figure nearest the metric's best value. Equal figures share a rank; an undefined one has none."""
    best = BEST[metric]
    distance = (figures - best).abs() if np.isfinite(best) else -np.sign(best) * figures
    return distance.rank(method="min").astype("Int64")
