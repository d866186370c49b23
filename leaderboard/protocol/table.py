"""The forecast table, from which every score is computed."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.task import Task

COLUMNS = ("model", "series", "seed", "issue_time", "target_time", "horizon", "forecast", "actual")


def forecast_table(
    tested: Sequence[tuple[Series, Rows]], task: Task, answers: Mapping[tuple[str, int], Mapping[str, Floats]]
) -> pd.DataFrame:
    """One row for each series, seed, origin and horizon, without the model's name.

    `answers` has the columns of each series and seed, as origins × horizons. One that only some have is NaN elsewhere.
    """
    horizons, places = np.array(task.horizons), {series.name: place for place, (series, _) in enumerate(tested)}
    known = {
        series.name: (series.times[rows], series.times[rows[:, None] + horizons], task.outcomes(series, rows))
        for series, rows in tested
        if len(rows)
    }
    issued, targets, actual = (np.concatenate(one) for one in zip(*(known[name] for name, _ in answers), strict=True))
    sizes = [known[name][2].size for name, _ in answers]

    def column(label: str) -> Floats:
        pieces = (own[label] if label in own else np.nan * own["forecast"] for own in answers.values())
        return np.concatenate(list(pieces)).ravel()

    codes = np.repeat([places[name] for name, _ in answers], sizes)
    columns = {
        "series": pd.Categorical.from_codes(codes, pd.Index(list(places))),
        "seed": np.repeat([seed for _, seed in answers], sizes),
        "issue_time": issued.repeat(len(horizons)),
        "target_time": targets.ravel(),
        "horizon": np.tile(horizons, len(issued)),
        "forecast": column("forecast"),
        "actual": actual.ravel(),
    }
    labels = dict.fromkeys(label for own in answers.values() for label in own if label != "forecast")
    return pd.DataFrame(columns | {label: column(label) for label in labels}, copy=False)


def table_rows(series: Series, origins: Rows, task: Task, seed: int, answers: Mapping[str, Floats]) -> pd.DataFrame:
    """The same for one series under one seed."""
    return forecast_table([(series, origins)], task, {(series.name, seed): answers}).astype({"series": str})
