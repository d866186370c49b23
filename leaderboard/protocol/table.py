"""The forecast table, from which every score is computed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.task import Task

COLUMNS = ("model", "series", "seed", "issue_time", "target_time", "horizon", "forecast", "actual")


def table_rows(series: Series, origins: Rows, task: Task, seed: int, answers: Mapping[str, Floats]) -> pd.DataFrame:
    """One row for each origin and horizon, without the model's name. `answers` are origins × horizons."""
    horizons = np.array(task.horizons)
    return pd.DataFrame(
        {
            "series": series.name,
            "seed": seed,
            "issue_time": series.times[origins].repeat(len(horizons)),
            "target_time": series.times[origins[:, None] + horizons].ravel(),
            "horizon": np.tile(horizons, len(origins)),
            "forecast": answers["forecast"].ravel(),
            "actual": task.outcomes(series, origins).ravel(),
        }
        | {label: column.ravel() for label, column in answers.items()}
    )
