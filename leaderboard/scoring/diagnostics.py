"""A closer look at one model, from its forecast table with quantiles."""

import numpy as np
import pandas as pd

from leaderboard.data.series import Series
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.protocol.task import Task
from leaderboard.scoring.conformal import volatility

MIN_ROWS_BEFORE = 20
GATE_GROUPS = 10


def calibration(table: pd.DataFrame) -> pd.DataFrame:
    """The share of outcomes below each quantile. Outcomes that equal it count on the side that fits its level."""
    quantiles, actual = table[list(QUANTILE_COLUMNS)].to_numpy(), table[["actual"]].to_numpy()
    shares = np.clip(QUANTILE_LEVELS, (actual < quantiles).mean(axis=0), (actual <= quantiles).mean(axis=0))
    return pd.DataFrame({"level": QUANTILE_LEVELS, "observed": shares})


def windows(table: pd.DataFrame, series: Series, task: Task) -> pd.DataFrame:
    """The origins with the least, median and most loss, and the one that the largest moves follow.

    `table` holds one series under one seed, in order of origin and horizon. Each window has a row for each step
    from its origin, with the observed value and, at each horizon, the forecast value and its 80% interval.
    Returns are shown as their running sum, from 0 at the origin.
    """
    horizons, longest = list(task.horizons), max(task.horizons)
    grids = {
        label: table[column].to_numpy().reshape(-1, len(horizons))
        for label, column in {"forecast": "forecast", "low": "q0.1", "high": "q0.9", "actual": "actual"}.items()
    }
    origins = np.searchsorted(series.times, table["issue_time"].to_numpy()[:: len(horizons)])
    order = np.argsort(task.losses(grids["forecast"], grids.pop("actual")).mean(axis=1), kind="stable")
    moved = np.cumsum(np.square(task.changes(series)))
    wildest = np.argmax(moved[origins + longest] - moved[origins])
    grids["forecast"] = grids["forecast"].clip(*task.change_limits(series, origins))
    levels, frames = task.levels(series), []
    for name, at in {
        "best": order[0],
        "median": order[len(order) // 2],
        "worst": order[-1],
        "most volatile": wildest,
    }.items():
        origin = origins[at]
        steps = np.arange(-min(max(longest, MIN_ROWS_BEFORE), origin), longest + 1)
        seen = {"window": name, "step": steps, "time": series.times[origin + steps]}
        paths = {
            label: task.values_after(series, origins[[at]], np.append(0, grid[at])[None])[0]
            for label, grid in grids.items()
        }
        values = levels - levels[origin] if task.transform == "returns" else series.values
        observed = pd.DataFrame(seen | {"observed": values[origin + steps]})
        frames.append(observed.join(pd.DataFrame(paths, index=[0, *horizons]), on="step"))
    return pd.concat(frames, ignore_index=True)


def gate_by_volatility(table: pd.DataFrame, series: Series, task: Task) -> pd.DataFrame:
    """The gate's mean weight and its middle 80%, in each tenth of one series' origins by their volatility."""
    scale = volatility(series, task)[np.searchsorted(series.times, table["issue_time"].to_numpy())]
    groups = table.assign(volatility=scale).groupby(np.ceil(GATE_GROUPS * pd.Series(scale).rank(pct=True)).to_numpy())
    gate = groups["detail_gate"]
    columns = {"gate": gate.mean(), "gate_low": gate.quantile(0.1), "gate_high": gate.quantile(0.9)}
    return pd.DataFrame({"volatility": groups["volatility"].mean(), **columns}).reset_index(drop=True)
