"""Guesses that need no learning."""

from abc import abstractmethod
from typing import ClassVar, Self

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.seasons import places_after, possible_seasons, season_places, usual_places
from leaderboard.data.series import Series
from leaderboard.data.steps import are_steps
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.protocol import naive
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.protocol.loss import Loss
from leaderboard.protocol.task import Task


class _Baseline(Adapter):
    def supports_loss(self, loss: Loss) -> bool:
        """A naive rule is there to be beaten, whatever judges it."""
        return True


class _Naive(_Baseline):
    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Self:
        self.past, self.task = past, task
        return self

    @abstractmethod
    def predict(self, history: Series, origins: Rows) -> Floats: ...


class Zero(_Naive):
    """No change (persistence)."""

    targets = ("any",)

    def predict(self, history: Series, origins: Rows) -> Floats:
        return np.zeros((len(origins), len(self.task.horizons)))


class Mean(_Naive):
    """The training window's mean change, frozen at each fit."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        levels = self.task.levels(self.past)
        return np.outer(np.full(len(origins), (levels[-1] - levels[0]) / (len(levels) - 1)), self.task.horizons)


class Last(_Naive):
    """The latest change, carried on."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        return np.outer(self.task.changes(history)[origins], self.task.horizons)


class HistoricalMean(_Naive):
    """The mean change of all rows up to the origin."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        return naive.historical_mean(self.task.levels(history), origins, self.task.horizons)


class HistoricalMedian(_Naive):
    """The median of all changes over the horizon completed by the origin."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        return naive.historical_median(self.task.levels(history), origins, self.task.horizons)


class LogLinear(_Naive):
    """The growth rate of the last seven rows, carried on."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        levels, span = self.task.levels(history), np.minimum(origins, 7)
        return np.outer((levels[origins] - levels[origins - span]) / span, self.task.horizons)


class RunningMean(_Naive):
    """The mean of all values up to the origin."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        return naive.running_mean(self.task.levels(history), origins, self.task.horizons)


class RunningMedian(_Naive):
    """The median of all values up to the origin."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        return naive.running_median(self.task.levels(history), origins, self.task.horizons)


class _Seasonal(_Naive):
    """A statistic of the values at the target's place in the season."""

    statistic: ClassVar[naive.Statistic]

    def predict(self, history: Series, origins: Rows) -> Floats:
        levels, horizons = self.task.levels(history), self.task.horizons
        if (places := season_places(history)) is not None:
            targets = history.target_places(origins, horizons)
        elif not are_steps(history.times) and (seasons := possible_seasons(self.past.local_times)):
            # A series without a season tells nothing of later times, so its rows are taken to come as usual.
            places, usual = seasons[0].places(history.local_times), seasons[0].places(self.past.local_times)
            targets = places_after(places[origins], np.array(horizons), usual_places(usual))
        else:
            places, targets = np.zeros(len(history), np.intp), np.zeros((len(origins), len(horizons)), np.intp)
        return naive.by_place(type(self).statistic, levels, origins, places, targets)


class SeasonalNaive(_Seasonal):
    """The latest value at the target's place in the season: its hour, weekday or month."""

    statistic = naive.latest


class SeasonalMean(_Seasonal):
    """The mean of all values at the target's place in the season."""

    statistic = naive.means


class SeasonalMedian(_Seasonal):
    """The median of all values at the target's place in the season."""

    statistic = naive.medians


@seasonally_adjusted
class SeasonalDrift(HistoricalMean):
    """The mean change of all rows up to the origin, and the season's usual change."""


@seasonally_adjusted
class LinearDrift(_Naive):
    """The mean change of all rows up to the origin, in the values' own units."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        return naive.in_own_units(naive.historical_mean, history, origins, self.task)


@seasonally_adjusted
class LinearTrend(_Naive):
    """The least-squares line through all values up to the origin."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        return naive.in_own_units(naive.trend_line, history, origins, self.task)


@seasonally_adjusted
class ExponentialTrend(_Naive):
    """The least-squares line through the transformed values up to the origin: steady growth, for logarithms."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        return naive.trend_line(self.task.levels(history), origins, self.task.horizons)


@seasonally_adjusted
class SmoothedLevel(_Naive):
    """An exponentially weighted mean of the values, under the weight that has done best so far."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        start = history.rows_before(self.past.times[-naive.SMOOTHED_ROWS :][0])
        return naive.smoothed_level(self.task.levels(history)[start:], origins - start, self.task)


@seasonally_adjusted
class MeanReversion(_Baseline):
    """A fitted share of the way from the latest value to the running mean, for each horizon."""

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Self:
        self.task, self.shares = task, naive.reversion_shares(task.levels(past), task.horizons)
        return self

    def predict(self, history: Series, origins: Rows) -> Floats:
        return self.shares * naive.running_mean(self.task.levels(history), origins, self.task.horizons)
