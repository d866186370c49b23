"""The forecast table as dense arrays, which exist only if every model has the same rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.protocol.task import Task


@dataclass(frozen=True)
class SeriesPanel:
    """One series: its outcomes, origins × horizons, and each model's forecasts, seeds × origins × horizons."""

    series: Series
    origins: Rows
    actual: Floats
    forecasts: dict[str, Floats]
    quantiles: dict[str, Floats] = field(default_factory=dict)  # levels × those, of models that give their own

    @property
    def issue_times(self) -> Times:
        return self.series.times[self.origins]

    def twin(self, model: str, among: Iterable[str]) -> str | None:
        """The first of some models whose forecasts are exactly those of `model`."""
        return next((name for name in among if np.array_equal(self.forecasts[name], self.forecasts[model])), None)


@dataclass(frozen=True)
class Panel:
    """Matched forecasts of several models."""

    task: Task
    parts: tuple[SeriesPanel, ...]
    seeds: dict[str, tuple[int, ...]]  # of each model
    submitted: tuple[str, ...] = ()  # the models that were not run here


def make_panel(
    tables: Iterable[tuple[str, pd.DataFrame]], series: Mapping[str, Series], origins: Mapping[str, Rows], task: Task
) -> Panel:
    """Arrange each model's table, refusing one whose rows are not exactly those of `origins`."""
    parts = tuple(
        SeriesPanel(series[name], rows, task.outcomes(series[name], rows), {}) for name, rows in origins.items()
    )
    seeds = {}
    for model, table in tables:
        seeds[model] = tuple(np.unique(table["seed"]).tolist())
        groups = table.groupby("series", observed=True).indices
        if groups.keys() != origins.keys():
            raise InputError(f"{model} does not forecast the same series as the others.")
        for part in parts:
            rows = table.iloc[groups[part.series.name]]
            order = _order(model, rows, part, seeds[model], task)
            part.forecasts[model] = rows["forecast"].to_numpy()[order]
            if set(QUANTILE_COLUMNS) <= set(rows.columns):
                quantiles = np.stack([rows[label].to_numpy()[order] for label in QUANTILE_COLUMNS])
                if np.isfinite(quantiles).all():
                    part.quantiles[model] = quantiles
    return Panel(task, parts, seeds)


def _order(model: str, rows: pd.DataFrame, part: SeriesPanel, seeds: tuple[int, ...], task: Task) -> Rows:
    """The position in `rows` of each seed, origin and horizon."""
    shape = (len(seeds), *part.actual.shape)
    keys = [rows[label].to_numpy() for label in ("horizon", "issue_time", "seed")]
    expected = [np.array(task.horizons), part.issue_times[:, None], np.array(seeds)[:, None, None]]
    order = np.lexsort(keys)
    if len(rows) != np.prod(shape) or any(
        (key[order].reshape(shape) != wanted).any() for key, wanted in zip(keys, expected, strict=True)
    ):
        raise InputError(f"{model} does not forecast the same rows of {part.series.name} as the others.")
    return np.asarray(order.reshape(shape))
