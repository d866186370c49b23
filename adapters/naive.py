"""Guesses that need no learning."""

from abc import abstractmethod
from typing import Self

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.frequency import season_rows
from leaderboard.data.series import Series
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.protocol.task import Task


class _Naive(Adapter):
    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Self:
        self.past, self.task = past, task
        return self

    @abstractmethod
    def predict(self, history: Series, origins: Rows) -> Floats: ...


class Zero(_Naive):
    """No change (persistence)."""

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
        levels = self.task.levels(history)
        return np.outer((levels[origins] - levels[0]) / origins, self.task.horizons)


class HistoricalMedian(_Naive):
    """The median of all changes over the horizon completed by the origin."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        levels = self.task.levels(history)
        columns = [_medians(levels[h:] - levels[:-h], origins - h + 1) for h in self.task.horizons]
        return np.column_stack(columns)


class LogLinear(_Naive):
    """The growth rate of the last seven rows, carried on."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        levels, span = self.task.levels(history), np.minimum(origins, 7)
        return np.outer((levels[origins] - levels[origins - span]) / span, self.task.horizons)


class SeasonalNaive(_Naive):
    """The value one season before the target: a day, a week or a year, by the rows' spacing."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        levels = self.task.levels(history)
        back = -np.array(self.task.horizons) % season_rows(self.past.times)
        return np.asarray(levels[np.maximum(origins[:, None] - back, 0)] - levels[origins, None])


def _medians(values: Floats, counts: Rows) -> Floats:
    """The median of the first `count` values, for each count."""
    fewest, extra = counts.min(), int(np.ptp(counts))
    # Each further value moves the median by half a place, so all but the middle of the first lot can go.
    drop = max(0, (fewest - 1) // 2 - extra)
    middle = np.partition(values[:fewest], [drop, fewest - drop - 1])[drop : fewest - drop]
    if not extra:
        return np.full(len(counts), np.median(middle))
    import pandas as pd

    running = pd.Series(np.concatenate([middle, values[fewest : fewest + extra]])).expanding().median()
    return np.asarray(running)[counts - 2 * drop - 1]
