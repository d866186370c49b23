"""What a metric is computed from: one model's forecasts, in three forms.

Series with as many origins as each other are scored at once. They stand side by side, so that the last axis, which
holds the horizons of one series, holds the cells of all.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats
from leaderboard.protocol.skill import naive_steps
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import apply_transform, inverse_transform
from leaderboard.scoring.formulas import column_ranks, varies
from leaderboard.scoring.panel import Panel, SeriesPanel

_MAX_OUTCOMES = 50_000  # of series that are scored at once


@dataclass(frozen=True)
class Observed:
    """What happened in some series. It is shared by all models, so each part is worked out once."""

    parts: Sequence[SeriesPanel]
    task: Task
    validation: Mapping[str, SeriesPanel] = field(default_factory=dict)

    @classmethod
    def batches(cls, panel: Panel, validation: Panel | None = None) -> Iterator["Observed"]:
        """All the series of a panel, in order."""
        earlier = {part.series.name: part for part in validation.parts} if validation else {}
        for size, group in groupby(panel.parts, lambda part: part.actual.size):
            parts, step = list(group), max(_MAX_OUTCOMES // size, 1)
            yield from (cls(parts[start : start + step], panel.task, earlier) for start in range(0, len(parts), step))

    def by_cell(self, figures: Iterable[float]) -> Floats:
        """From a figure of each series."""
        return np.repeat(np.array(list(figures), float), len(self.task.horizons))

    def forecast(self, model: str) -> Floats:
        return side_by_side([part.forecasts[model] for part in self.parts])

    @cached_property
    def actual(self) -> Floats:
        return side_by_side([part.actual for part in self.parts])

    def steps(self, changes: Floats) -> Floats:
        """From each horizon to the next."""
        paths = changes.reshape(*changes.shape[:-1], len(self.parts), -1)
        return np.diff(paths, prepend=0.0).reshape(changes.shape)

    def as_scored(self, changes: Floats) -> Floats:
        return self.steps(changes) if self.task.stepwise else changes

    @cached_property
    def scored(self) -> Floats:
        return self.as_scored(self.actual)

    def scored_forecast(self, model: str) -> Floats:
        """Any model's forecasts, as the suite scores them; NaN if it is not on the board."""
        return self.as_scored(self.forecast(model) if model in self.parts[0].forecasts else np.nan * self.actual)

    @cached_property
    def ranks(self) -> Floats:
        return column_ranks(self.scored)

    @cached_property
    def moves(self) -> NDArray[np.bool_]:
        """Whether each cell's outcomes are ever other than 0. A few origins cannot show that they never are."""
        return np.asarray(self.actual.any(axis=0) | self.task.few_origins)

    @cached_property
    def values(self) -> Floats:
        return side_by_side([self.task.actual_values(part.series, part.origins) for part in self.parts])

    @cached_property
    def naive_values(self) -> Floats:
        """Persistence, or of returns a sum of 0."""
        values = np.column_stack([part.series.values[part.origins] for part in self.parts])
        return np.asarray(np.repeat(values, len(self.task.horizons), axis=1) * (self.task.transform != "returns"))

    def values_after(self, changes: Floats) -> Floats:
        """As `Task.values_after`."""
        if self.task.transform == "returns":
            return changes
        with np.errstate(over="ignore", invalid="ignore"):
            return inverse_transform(self._start + changes, self.task.transform, self._units)

    @cached_property
    def _units(self) -> Floats:
        return self.by_cell(part.series.unit for part in self.parts)

    @cached_property
    def _start(self) -> Floats:
        return apply_transform(self.naive_values, self.task.transform, self._units)

    @cached_property
    def usual_step(self) -> Floats:
        """The mean size of a seasonal step of the values, or of a return, up to the first origin."""
        known = (part.series.values[: part.origins[0] + 1] for part in self.parts)
        steps = (one if self.task.transform == "returns" else naive_steps(one, self.task) for one in known)
        return self.by_cell(np.abs(one).sum() / max(len(one), 1) for one in steps)

    @cached_property
    def training_variance(self) -> Floats:
        """Of the values up to the first origin of validation, or of the test if the series has no other."""
        known = (p.series.values[: self.validation.get(p.series.name, p).origins[0] + 1] for p in self.parts)
        return self.by_cell(one.var() * varies(one[:, None])[0] for one in known)


def side_by_side(arrays: Sequence[Floats]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)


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
    def few_origins(self) -> bool:
        return self.observed.task.few_origins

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
    moves: NDArray[np.bool_]  # at each horizon
    quantile_loss: Floats  # in the series' units: twice the pinball loss of a decile, summed over the origins
    size: Floats  # the absolute values, summed likewise
    few_origins: bool = False

    @cached_property
    def inside(self) -> dict[int, Floats]:
        """By percent, the share of seeds whose interval held each outcome: origins × horizons."""
        actual, intervals = self.actual, self.intervals.items()
        return {percent: ((low <= actual) & (actual <= high)).mean(axis=0) for percent, (low, high) in intervals}

    def coverage(self, percent: int) -> Floats:
        """Any interval holds a series that never moves, so such a horizon has none."""
        return np.where(self.moves, self.inside[percent].mean(axis=0), np.nan)

    def width(self, percent: int) -> Floats:
        low, high = self.intervals[percent]
        return np.asarray((high - low).mean(axis=0).mean(axis=0))
