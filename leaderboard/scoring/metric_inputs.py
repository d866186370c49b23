"""What a metric is computed from: one model's forecasts of one series, in three forms."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.protocol.task import Task
from leaderboard.scoring.formulas import column_ranks
from leaderboard.scoring.panel import SeriesPanel


@dataclass(frozen=True)
class Observed:
    """What happened in one series. It is shared by all models, so each part is worked out once."""

    part: SeriesPanel
    task: Task

    @cached_property
    def scored(self) -> Floats:
        return self.task.scored(self.part.actual)

    def scored_forecast(self, model: str) -> Floats:
        """Any model's forecasts, as the suite scores them; NaN if it is not on the board."""
        return self.task.scored(self.part.forecasts.get(model, np.nan * self.part.actual))

    @cached_property
    def ranks(self) -> Floats:
        return column_ranks(self.scored)

    @cached_property
    def values(self) -> Floats:
        return self.task.actual_values(self.part.series, self.part.origins)

    @cached_property
    def naive_values(self) -> Floats:
        """Persistence, or of returns a sum of 0."""
        values = self.part.series.values[self.part.origins, None]
        return np.zeros_like(values) if self.task.transform == "returns" else values

    @cached_property
    def usual_step(self) -> Floats:
        """The mean size of a step of the values, up to the first origin."""
        known = self.part.series.values[: self.part.origins[0] + 1]
        return np.asarray(np.abs(known if self.task.transform == "returns" else np.diff(known)).mean())


@dataclass(frozen=True)
class Points:
    """Point forecasts, seeds × origins × horizons, and their outcomes, origins × horizons."""

    forecast: Floats
    actual: Floats
    observed: Observed

    @cached_property
    def errors(self) -> Floats:
        return self.forecast - self.actual

    @property
    def naive(self) -> Floats:
        """The forecast of `zero`."""
        return self.observed.task.target_definition.no_departure(self.actual)


class Levels(Points):
    """The same in the series' own units, which only forecasts of the change lead to."""

    @property
    def naive(self) -> Floats:
        return self.observed.naive_values


@dataclass(frozen=True)
class Quantiles:
    """What is kept of a model's quantiles, which are too many to hold at once."""

    actual: Floats  # origins × horizons
    pinball: Floats  # the mean loss, levels × horizons
    intervals: Mapping[int, tuple[Floats, Floats]]  # by percent: the lower and upper ends, seeds × origins × horizons

    def inside(self, percent: int) -> Floats:
        """The share of seeds whose interval held each outcome: origins × horizons."""
        low, high = self.intervals[percent]
        return np.asarray(((low <= self.actual) & (self.actual <= high)).mean(axis=0))

    def coverage(self, percent: int) -> Floats:
        """Any interval holds a series that never moves, so such a horizon has none."""
        return np.where(self.actual.any(axis=0), self.inside(percent).mean(axis=0), np.nan)

    def width(self, percent: int) -> Floats:
        low, high = self.intervals[percent]
        return np.asarray((high - low).mean(axis=0).mean(axis=0))
