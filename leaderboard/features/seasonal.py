"""Seasonal adjustment for any adapter: it sees the series without its pattern, which is added back at the target."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.seasons import Season, season_places
from leaderboard.data.series import Series
from leaderboard.features.bars import bar_levels
from leaderboard.features.forecasters import MeanForecaster, WindowForecaster, not_negative
from leaderboard.protocol.adapter import Adapter, Forecaster, Params, PooledAdapter, StackingAdapter
from leaderboard.protocol.seasonality import seasonal_pattern
from leaderboard.protocol.task import Task

AdapterClass = TypeVar("AdapterClass", bound=type[Adapter])


def seasonally_adjusted(adapter: AdapterClass) -> AdapterClass:
    """Decorate an adapter class so that it need not know of seasons.

    Where a series has one, the adapter is given its values less the pattern of the fit's own rows, in their own
    units. Other fits are left as they are. A subclass that replaces the fit is not adjusted, nor is a fit whose
    parameter `adjust` is false.

    Parameters
    ----------
    adapter : subclass of Adapter
        It may be pooled, or a network.

    Returns
    -------
    subclass of Adapter
        The same class. The pattern's change is added back to its forecasts and quantiles.

    Examples
    --------
    >>> import numpy as np
    >>> import leaderboard
    >>> from leaderboard.features.seasonal import seasonally_adjusted
    >>> @seasonally_adjusted
    ... class PatternAlone(leaderboard.Adapter):
    ...     def fit(self, past, task, params, seed):
    ...         self.horizons = task.horizons
    ...         return self
    ...
    ...     def predict(self, history, origins):
    ...         return np.zeros((len(origins), len(self.horizons)))
    >>> days = np.datetime64("2024-01-01") + np.arange(141)  # from a Monday to a Monday
    >>> sales = leaderboard.Series.checked("sales", days[:-1], np.resize([10, 10, 10, 10, 10, 30, 30], 140))
    >>> sales = sales.with_season("week/7", days[-1:])
    >>> model = PatternAlone().fit(sales, leaderboard.Task(horizons=(1,), transform="identity"), {}, seed=0)
    >>> model.predict(sales, np.array([139])).round().tolist()  # from Sunday to Monday
    [[-20.0]]
    """
    wrap: Callable[[Any], Callable[..., Any]]
    if issubclass(adapter, PooledAdapter):
        name, wrap = "fit_pooled", _pooled
    elif issubclass(adapter, StackingAdapter):
        name, wrap = "fit_many", _stacked
    else:
        name, wrap = "fit", _single
    fit = getattr(adapter, name)
    setattr(adapter, name, wraps(fit)(wrap(fit)))
    return adapter


def _single(fit: Callable[..., Forecaster]) -> Callable[..., Any]:
    def adjusted_fit(self: Adapter, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        if not (past.season and params.get("adjust", True)):
            return fit(self, past, task, params, seed)
        patterns = Patterns.fitted([past], task)
        return Reseasoned(fit(self, patterns.removed(past), task, params, seed), patterns)

    return adjusted_fit


def _pooled(fit: Callable[..., Forecaster]) -> Callable[..., Any]:
    def adjusted_fit(self: Adapter, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> Forecaster:
        if not (params.get("adjust", True) and any(past.season for past in pasts)):
            return fit(self, pasts, task, params, seed)
        patterns = Patterns.fitted(pasts, task)
        return Reseasoned(fit(self, list(map(patterns.removed, pasts)), task, params, seed), patterns)

    return adjusted_fit


def _stacked(fit: Callable[..., Sequence[Forecaster]]) -> Callable[..., Any]:
    def adjusted_fit(
        self: Adapter, pasts: Sequence[Series], task: Task, params: Params, seeds: Sequence[int]
    ) -> Sequence[Forecaster]:
        if not (params.get("adjust", True) and any(past.season for past in pasts)):
            return fit(self, pasts, task, params, seeds)
        each = [Patterns.fitted([past], task) for past in pasts]
        adjusted = [patterns.removed(past) for patterns, past in zip(each, pasts, strict=True)]
        return list(map(Reseasoned, fit(self, adjusted, task, params, seeds), each))

    return adjusted_fit


@dataclass(frozen=True)
class Patterns:
    """The seasonal pattern of each series of one fit."""

    task: Task
    by_name: Mapping[str, Floats]
    last_time: np.datetime64  # of the fit's rows

    @classmethod
    def fitted(cls, pasts: Sequence[Series], task: Task) -> "Patterns":
        patterns = {past.name: _pattern(past, task) for past in pasts}
        return cls(task, patterns, max(past.times[-1] for past in pasts))

    def __deepcopy__(self, memo: Any) -> "Patterns":
        return self  # a pooled forecaster is copied for each series, and nothing here changes

    def removed(self, series: Series) -> Series:
        """The series with the pattern taken from its transformed prices."""
        if (places := season_places(series)) is None:
            return series
        levels = bar_levels(series, self.task.transform)
        levels.pop("volume", None)
        prices = {name: self.task.values_from(series, one - self._of(series)[places]) for name, one in levels.items()}
        close, channels = prices.pop("close"), {**series.channels, **prices}
        return replace(series, values=close, channels=channels, season=None)

    def changes(self, series: Series, origins: Rows) -> Floats:
        """The pattern's change from each origin to its targets: origins × horizons."""
        if not series.season:
            return np.zeros((len(origins), len(self.task.horizons)))
        usual = self._of(series)[series.target_places(origins, (0, *self.task.horizons))]
        return np.asarray(usual[:, 1:] - usual[:, :1])

    def _of(self, series: Series) -> Floats:
        if series.name in self.by_name:
            return self.by_name[series.name]
        # A series that a pooled fit never saw has the pattern of its own rows up to that fit.
        return _pattern(series.view(0, series.rows_until(self.last_time)), self.task)


def _pattern(past: Series, task: Task) -> Floats:
    """One value for each place in the season, on the transformed scale. Empty without a season."""
    if not past.season:
        return np.zeros(0)
    season = Season.parse(past.season)
    if not len(past):
        return np.zeros(season.length)
    return seasonal_pattern(task.levels(past), season.places(past.local_times), season.length)


@dataclass(frozen=True)
class Reseasoned:
    """Asks a forecaster about the adjusted series. It has `quantiles` and `details` only if that one does."""

    forecaster: Any
    patterns: Patterns

    def predict(self, history: Series, origins: Rows) -> Floats:
        changes = self.patterns.changes(history, origins)
        changes += self.forecaster.predict(self.patterns.removed(history), origins)
        is_limited = isinstance(self.forecaster, WindowForecaster | MeanForecaster)
        return not_negative(history, origins, changes, self.patterns.task) if is_limited else changes

    @property
    def quantiles(self) -> Callable[[Series, Rows, Floats], Floats]:
        adjusted = self.forecaster.quantiles

        def quantiles(history: Series, origins: Rows, levels: Floats) -> Floats:
            changes = self.patterns.changes(history, origins)
            return np.asarray(adjusted(self.patterns.removed(history), origins, levels) + changes[..., None])

        return quantiles

    @property
    def details(self) -> Callable[[Series, Rows], Mapping[str, Floats]]:
        adjusted = self.forecaster.details
        return lambda history, origins: adjusted(self.patterns.removed(history), origins)
