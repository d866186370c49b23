"""Accuracy of one model on one series. Each figure is the mean over seeds, and NaN where it is undefined.

Forecasts are seeds × origins × horizons, and outcomes origins × horizons.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaderboard.arrays import Floats
from leaderboard.protocol.task import Task
from leaderboard.scoring.panel import SeriesPanel
from leaderboard.scoring.standard_errors import LongRunVariance

_CONSTANT = 1e-9  # of a value's size: a range below this is rounding


class Accuracy:
    """The metrics of each model on one series."""

    def __init__(self, part: SeriesPanel, task: Task) -> None:
        self._part, self._task = part, task
        self._targets = part.origins[:, None] + np.array(task.horizons)

    def of(self, model: str) -> dict[str, Floats]:
        """Each metric, for each horizon. One without a suffix is of what the suite scores: steps or changes."""
        forecast, actual = self._part.forecasts[model], self._part.actual
        with np.errstate(over="ignore", invalid="ignore"):
            whole = basic_metrics(forecast, actual)
            step = basic_metrics(np.diff(forecast, prepend=0.0), np.diff(actual, prepend=0.0))
            by_seed = {
                **(step if self._task.stepwise else whole),
                **self._signal(self._task.scored(forecast)),
                **{f"{name}_cumulative": figures for name, figures in whole.items()},
                **{f"{name}_step": figures for name, figures in step.items()},
                **self._levels(forecast),
            }
            means = {name: np.atleast_2d(figures).mean(axis=0) for name, figures in by_seed.items()}
        defined = {name: np.where(np.isfinite(figures), figures, np.nan) for name, figures in means.items()}
        return defined | {"direction_p": self.direction_p(model)}

    @cached_property
    def _actual(self) -> Floats:
        return self._task.scored(self._part.actual)

    @cached_property
    def _actual_ranks(self) -> Floats:
        return _ranks(self._actual)

    @cached_property
    def _long_runs(self) -> list[LongRunVariance]:
        return [
            LongRunVariance([self._part.issue_times], [times]) for times in self._part.series.times[self._targets].T
        ]

    def _signal(self, forecast: Floats) -> dict[str, Floats]:
        actual, mean = self._actual, self._part.forecasts.get("historical-mean")
        squared = _mean_square(forecast - actual)
        up, down, call = actual > 0, actual < 0, np.sign(forecast)
        return {
            "mse_skill": 1 - _ratio(squared, _mean_square(actual)),
            "r2_oos": 1 - _ratio(squared, _mean_square((np.nan if mean is None else self._task.scored(mean)) - actual)),
            "rank_correlation": correlation(np.stack([_ranks(seed) for seed in forecast]), self._actual_ranks),
            "slope": correlation(forecast, actual) * _ratio(actual.std(axis=0), forecast.std(axis=1)),
            "youden_j": np.where(
                call.any(axis=1),
                (_ratio((call * up).sum(axis=1), up.sum(axis=0)) - _ratio((call * down).sum(axis=1), down.sum(0))) / 2,
                np.nan,
            ),
            "pt": np.sqrt(len(actual)) * correlation((forecast > 0).astype(float), up.astype(float)),
            "forecast_up": (forecast > 0).mean(axis=1),
            "forecast_down": (forecast < 0).mean(axis=1),
            "forecast_spread": _ratio(forecast.std(axis=1), actual.std(axis=0)),
        }

    def _levels(self, forecast: Floats) -> dict[str, Floats]:
        series, origins, task = self._part.series, self._part.origins, self._task
        if not task.forecasts_change:
            names = ["mae_level", "rmse_level", "mape", "mdape", "mase", "mse_skill_level", "r2_level", "r2_level_zero"]
            return dict.fromkeys(names, np.full(len(task.horizons), np.nan))
        actual, known = task.actual_values(series, origins), series.values[: origins[0] + 1]
        is_returns = task.transform == "returns"
        naive, steps = (0, known) if is_returns else (series.values[origins, None], np.diff(known))
        errors = np.abs(task.values_after(series, origins, forecast) - actual)
        shares = np.divide(errors, np.abs(actual), out=np.full_like(errors, np.inf), where=actual != 0)
        squared, persistence = _mean_square(errors), _mean_square(naive - actual)
        variance = np.where(_varies(actual), actual.var(axis=0), 0)
        return {
            "mae_level": errors.mean(axis=1),
            "rmse_level": np.sqrt(squared),
            "mape": np.where(actual.all(axis=0), shares.mean(axis=1), np.nan),
            "mdape": np.median(shares, axis=1),
            "mase": _ratio(errors.mean(axis=1), np.abs(steps).mean()),
            "mse_skill_level": 1 - _ratio(squared, persistence),
            "r2_level": 1 - _ratio(squared, variance),
            "r2_level_zero": 1 - _ratio(persistence, variance),
        }

    def direction_p(self, model: str) -> Floats:
        """Pesaran and Timmermann's hypothesis, that calls and moves are independent, tested allowing for overlap."""
        calls, rises = (self._task.scored(self._part.forecasts[model]) > 0).mean(axis=0), self._actual > 0
        # Whole-sample means would tie each call to later moves, and credit a bet on reversal with skill.
        products = _surprises(calls) * _varies(calls) * _surprises(rises[::-1].astype(float))[::-1]
        p_values = []
        for long_run, column in zip(self._long_runs, products.T, strict=True):
            terms = long_run.terms([column[:, None]])
            p_values.append(2 * long_run.p_above(_ratio(np.abs(terms.sum(axis=0)), long_run.error(terms))))
        return np.concatenate(p_values)


def basic_metrics(forecast: Floats, actual: Floats) -> dict[str, Floats]:
    errors = forecast - actual
    return {
        "mae": np.abs(errors).mean(axis=1),
        "rmse": np.sqrt(_mean_square(errors)),
        "direction": direction(forecast, actual),
        "always_up": direction(np.ones_like(actual), actual),
        "correlation": correlation(forecast, actual),
    }


def direction(forecast: Floats, actual: Floats) -> Floats:
    """The share of moves whose sign was called. A forecast of no change counts half; only those is undefined."""
    agreement = _ratio((np.sign(forecast) * np.sign(actual)).sum(axis=-2), (actual != 0).sum(axis=-2))
    return np.where((forecast != 0).any(axis=-2), (1 + agreement) / 2, np.nan)


def correlation(forecast: Floats, actual: Floats) -> Floats:
    """Pearson's correlation over origins; undefined if either side is constant."""
    x, y = _centred(forecast), _centred(actual)
    figures = _ratio((x * y).mean(axis=-2), np.sqrt(_mean_square(x)) * np.sqrt(_mean_square(y)))
    return np.where(_varies(forecast) & _varies(actual), figures, np.nan)


def _varies(values: Floats) -> NDArray[np.bool_]:
    high, low = values.max(axis=-2), values.min(axis=-2)
    return np.asarray(high - low > _CONSTANT * np.abs(high))


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=-2, keepdims=True))


def _surprises(values: Floats) -> Floats:
    """Each row less the mean of the rows up to it."""
    return np.asarray(values - values.cumsum(axis=0) / np.arange(1, len(values) + 1)[:, None])


def _mean_square(values: Floats) -> Floats:
    return np.asarray(np.square(values).mean(axis=-2))


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _ranks(values: Floats) -> Floats:
    return np.asarray(pd.DataFrame(values).rank())
