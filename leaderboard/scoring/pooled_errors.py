"""Quantiles where a series has few origins, and so few errors: from the scaled validation errors of all series."""

from collections.abc import Iterator

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.skill import naive_steps, season_lag
from leaderboard.protocol.task import Task
from leaderboard.scoring.conformal import STAND_INS, sorted_quantiles
from leaderboard.scoring.metric_inputs import Observed
from leaderboard.scoring.panel import Panel, SeriesPanel

MIN_ERRORS = 20  # at a horizon. With fewer, those of the seasonal naive forecast are used along with them
RECENT_ROWS, LONG_RUN_WEIGHT = 24, 0.3


def step_sizes(series: Series, origins: Rows, task: Task) -> Floats:
    """The mean size of the seasonal naive step up to each origin, mostly of late. It is 1 for another target."""
    if not task.forecasts_change:
        return np.ones(len(origins))
    levels, recent = task.levels(series), max(RECENT_ROWS, 2 * season_lag(task, len(series)))
    sizes = (np.abs(naive_steps(levels[: origin + 1], task)) for origin in origins)
    return np.array(
        [
            LONG_RUN_WEIGHT * one.mean() + (1 - LONG_RUN_WEIGHT) * one[-recent:].mean() if len(one) else 0
            for one in sizes
        ]
    )


class PooledErrors:
    """The quantiles of each model's errors over all series, in units of `step_sizes`."""

    def __init__(self, test: Panel, validation: Panel | None) -> None:
        self._test, self._validation, task = test, validation, test.task
        parts = validation.parts if validation else ()
        self._sizes = np.concatenate([[], *(step_sizes(part.series, part.origins, task) for part in parts)])
        self._found: dict[str, Floats] = {}

    def quantiles(self, model: str) -> Floats:
        """Levels × horizons."""
        if model not in self._found:
            pool = np.zeros((0, len(self._test.task.horizons)))
            if (validation := self._validation) and (source := self._source(model, validation)):
                pool = _scaled(validation.actual - validation.stacked(source)[0], self._sizes)
            if len(pool) < MIN_ERRORS:
                pool = np.vstack([pool, *(_stand_ins(part, self._test.task) for part in self._test.parts)])
            ordered = np.sort(pool.T) if len(pool) else np.zeros((pool.shape[1], 1))
            counts = np.full((len(ordered), 1), ordered.shape[1])
            self._found[model] = sorted_quantiles(ordered, counts, np.array(QUANTILE_LEVELS)).T
        return self._found[model]

    def offsets(self, model: str, present: Series) -> Floats:
        """Levels × horizons: what to add to a forecast from the last row of `present`."""
        return np.asarray(self.quantiles(model) * step_sizes(present, np.array([len(present) - 1]), self._test.task))

    def _source(self, model: str, validation: Panel) -> str | None:
        """A submitted entry has no validation errors, unless it repeats a model that has."""
        if model in validation.seeds:
            return model
        return next((name for name in validation.seeds if all(p.twin(model, [name]) for p in self._test.parts)), None)


class PooledQuantiles:
    """The quantiles of each model on some series, side by side."""

    def __init__(self, observed: Observed, errors: PooledErrors) -> None:
        self._observed, self._errors, task, parts = observed, errors, observed.task, observed.parts
        sizes = np.column_stack([step_sizes(part.series, part.origins, task) for part in parts])
        self._sizes, self._limits = sizes.repeat(len(task.horizons), axis=1), np.array([-np.inf, np.inf])
        if task.forecasts_change:
            limits = np.concatenate([task.change_limits(part.series, part.origins) for part in parts], axis=-1)
            self._limits = limits.repeat(len(task.horizons), axis=-1)

    def of(self, model: str) -> Iterator[Floats]:
        """As `ConformalQuantiles.of`."""
        parts, width = self._observed.parts, len(self._observed.task.horizons)
        offsets = np.tile(self._errors.quantiles(model), len(parts))
        levels = self._observed.forecast(model) + self._sizes * offsets[:, None, None]
        for place, part in enumerate(parts):
            if model in part.quantiles:
                levels[..., place * width : (place + 1) * width] = part.quantiles[model]
        yield from levels.clip(*self._limits)


def _stand_ins(part: SeriesPanel, task: Task) -> Floats:
    """The scaled errors of the seasonal naive forecast, from the last rows whose outcomes the first origin knows."""
    first, horizons = part.origins[0], np.array(task.horizons)
    stop = first - horizons[-1] + 1
    lag = season_lag(task, stop)
    origins = np.arange(max(lag - 1, stop - STAND_INS), stop)
    errors = task.outcomes(part.series, origins)
    if task.forecasts_change:
        levels = task.levels(part.series)
        errors = errors - (levels[origins[:, None] - -horizons % lag] - levels[origins, None])
    return _scaled(errors, step_sizes(part.series, part.origins[:1], task).repeat(len(origins)))


def _scaled(errors: Floats, sizes: Floats) -> Floats:
    return np.asarray(errors[sizes > 0] / sizes[sizes > 0, None])
