"""The forecast table as dense arrays, which exist only if every model has the same rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.protocol.task import Task

PANEL_COLUMNS = ("series", "seed", "issue_time", "horizon", "forecast", *QUANTILE_COLUMNS)
"""All that `make_panel` reads of a table."""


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

    @cached_property
    def edges(self) -> Rows:
        """Where each series starts among the origins of all, and where the last one stops."""
        return np.cumsum([0, *(len(part.origins) for part in self.parts)])

    @cached_property
    def actual(self) -> Floats:
        """The origins of all series × horizons."""
        return np.vstack([part.actual for part in self.parts])

    @cached_property
    def issue_times(self) -> Times:
        return np.concatenate([part.issue_times for part in self.parts])

    def stacked(self, model: str) -> Floats:
        """Seeds × the origins of all series × horizons."""
        return np.concatenate([part.forecasts[model] for part in self.parts], axis=1)

    def holding(self, stacked: Mapping[str, Floats]) -> "Panel":
        """The same rows with other models, whose forecasts are shaped as those of `stacked`."""
        parts = (
            SeriesPanel(part.series, part.origins, part.actual, {model: one[:, rows] for model, one in stacked.items()})
            for part, rows in zip(self.parts, map(slice, self.edges, self.edges[1:]), strict=True)
        )
        return Panel(self.task, tuple(parts), {model: tuple(range(len(one))) for model, one in stacked.items()})

    def series_means(self, values: Floats) -> Floats:
        """Over each series' origins, which are the last axis but one."""
        return np.asarray(np.add.reduceat(values, self.edges[:-1], axis=-2) / np.diff(self.edges)[:, None])


def make_panel(
    tables: Iterable[tuple[str, pd.DataFrame]], series: Mapping[str, Series], origins: Mapping[str, Rows], task: Task
) -> Panel:
    """Arrange each model's table, refusing one whose rows are not exactly those of `origins`."""
    parts = tuple(
        SeriesPanel(series[name], rows, task.outcomes(series[name], rows), {}) for name, rows in origins.items()
    )
    panel = Panel(task, parts, {})
    for model, table in tables:
        add_table(panel, model, table)
    return panel


def add_table(panel: Panel, model: str, table: pd.DataFrame) -> None:
    """Put one more model into a panel."""
    seeds, width = np.sort(table["seed"].unique()), len(panel.task.horizons)
    order, edges = _order(model, table, panel, seeds), len(seeds) * panel.edges
    forecasts, quantiles = np.array(table["forecast"].to_numpy()[order]).reshape(-1, width), None
    if set(QUANTILE_COLUMNS) <= set(table.columns):
        quantiles = np.stack([table[label].to_numpy()[order].reshape(-1, width) for label in QUANTILE_COLUMNS])
    panel.seeds[model] = tuple(seeds.tolist())
    for part, rows in zip(panel.parts, map(slice, edges, edges[1:]), strict=True):
        part.forecasts[model] = forecasts[rows].reshape(len(seeds), -1, width)
        if quantiles is not None and np.isfinite(quantiles[:, rows]).all():
            part.quantiles[model] = quantiles[:, rows].reshape(len(quantiles), len(seeds), -1, width)


def _order(model: str, table: pd.DataFrame, panel: Panel, seeds: Rows) -> Rows | slice:
    """What puts the table's rows in order of series, seed, origin and horizon."""
    names, horizons = pd.Index([part.series.name for part in panel.parts]), np.array(panel.task.horizons)
    places, counts = pd.Categorical(table["series"]).set_categories(names).codes, np.diff(panel.edges)
    if (places < 0).any() or not (found := np.bincount(places, minlength=len(names))).all():
        raise InputError(f"{model} does not forecast the same series as the others.")
    wrong = np.flatnonzero(found != counts * len(seeds) * len(horizons))
    if not len(wrong):
        series = np.repeat(np.arange(len(names)), counts * len(seeds))
        seed, origin = np.divmod(np.arange(len(series)) - len(seeds) * panel.edges[series], counts[series])
        keys = [*(table[label].to_numpy() for label in ("horizon", "issue_time", "seed")), places]
        expected = [horizons, panel.issue_times[panel.edges[series] + origin, None], seeds[seed, None], series[:, None]]

        def misplaced(order: Rows | slice) -> Rows:
            differ = (key[order].reshape(len(series), -1) != one for key, one in zip(keys, expected, strict=True))
            return np.asarray(series[np.logical_or.reduce(list(differ)).any(axis=1)])

        if not len(misplaced(slice(None))):  # as a run writes them
            return slice(None)
        if not len(wrong := misplaced(order := np.lexsort(keys))):
            return np.asarray(order)
    raise InputError(f"{model} does not forecast the same rows of {names[wrong[0]]} as the others.")
