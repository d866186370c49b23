"""What ARIMA, ETS, Theta and MSTL share: statsforecast fits them once, and one filter pass serves every origin."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.seasons import Season, season_of_rows
from leaderboard.data.series import Series
from leaderboard.features.adjustment import Adjustment
from leaderboard.features.windows import labelled_rows
from leaderboard.protocol.adapter import Adapter, Forecaster, Params
from leaderboard.protocol.task import Task

from ..clock import Cycle
from ..quiet import quiet
from .pattern import Pattern, Patterned

Filter = Callable[[Floats, Rows, Rows], Floats]
"""From levels that start where the fit's did, origins and horizons, to the forecast changes: origins × horizons."""

_MIN_ROWS = 6  # for the smallest form to have an information criterion
_MIN_SEASONAL_ROWS = 12
_MAX_ROWS = 5000
_SEASONAL_CYCLES, _SEASONAL_ROWS = 12, 1000  # the seasonal form's window; the rows count only for many origins


class Classical(Adapter):
    """A plain form, on the series less a pattern by the clock; and a seasonal form, where rows keep step with it."""

    seasonal_share: ClassVar[float] = 1.0  # of the forecast, where both forms have one
    takes_logs: ClassVar[bool] = True  # for the seasonal form, where the pattern multiplies

    @abstractmethod
    def plain(self, levels: Floats, task: Task, params: Params) -> Filter:
        """Fit levels that have no season."""

    def periods(self, cycle: int, task: Task, params: Params) -> tuple[int, ...]:
        """The seasons in rows, ascending, that the seasonal form can follow, if the series' own takes `cycle` rows."""
        return ()

    def seasonal(self, levels: Floats, periods: tuple[int, ...], params: Params) -> Filter:
        """Fit levels that have these seasons."""
        raise NotImplementedError

    def plain_rows(self, task: Task) -> int:
        """How many of the latest rows the plain form is fitted to."""
        return _MAX_ROWS

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        if not task.few_origins:
            labelled_rows(past, task, first=0)
        estimate, rows = partial(self.plain, task=task, params=params), self.plain_rows(task)
        if not past.season:
            return Filtered(_latest(past, rows), task, estimate)
        pattern = Pattern.fitted(past, task, Season.parse(past.season))
        adjusted = Filtered(_latest(pattern.removed(past), rows), replace(task, transform="identity"), estimate)
        plain, cycle = Patterned(adjusted, pattern), Cycle.of(past, pattern.season)
        offered = self.periods(len(cycle), task, params)
        periods = tuple(period for period in offered if period > 1 and len(past) > 2 * period + 1)
        if not periods or len(past) < _MIN_SEASONAL_ROWS or adjusted.adjustment.is_exact:
            return plain
        if periods[-1] > len(cycle):
            cycle = Cycle.of(past, season_of_rows(past.local_times, periods[-1]))
        scale = replace(task, transform="log") if pattern.multiplies and self.takes_logs else task
        recent = _latest(past, max(_SEASONAL_CYCLES * periods[-1], 0 if task.few_origins else _SEASONAL_ROWS))
        seasonal = Filtered(recent, scale, partial(self.seasonal, periods=periods, params=params))
        return Mixed(plain, seasonal, self.seasonal_share, cycle, task)


def _latest(past: Series, rows: int) -> Series:
    return past.view(max(0, len(past) - rows), len(past))


@dataclass
class Filtered:
    """One form. It is estimated from `past` when it is first asked, since a fold often needs only one of the two."""

    past: Series
    task: Task
    estimate: Callable[[Floats], Filter]

    @cached_property
    def adjustment(self) -> Adjustment:
        return Adjustment.fitted(self.past, self.task)

    @cached_property
    def filter(self) -> Filter:
        return self.estimate(self.adjustment.levels(self.past))

    def predict(self, history: Series, origins: Rows) -> Floats:
        horizons, changes = np.array(self.task.horizons), np.zeros((len(origins), len(self.task.horizons)))
        if len(self.past) < _MIN_ROWS:
            return changes
        rows = origins - self.adjustment.start(history)
        if not self.adjustment.is_exact:
            with quiet():
                changes = self.filter(self.adjustment.levels(history)[: rows.max() + 1], rows, horizons)
        return self.adjustment.restored(changes, rows)


@dataclass(frozen=True)
class Mixed:
    """The seasonal form counts rows, so it has no say once a row is missing, up to an origin's last target."""

    plain: Forecaster
    seasonal: Filtered
    share: float
    cycle: Cycle
    task: Task

    def predict(self, history: Series, origins: Rows) -> Floats:
        start, in_logs = self.seasonal.adjustment.start(history), self.seasonal.task.transform != self.task.transform
        served = self.cycle.is_kept(history, start, origins + max(self.task.horizons))
        if in_logs:
            served &= np.minimum.accumulate(history.values[start:])[origins - start] > 0
        shares, forecasts = self.share * served, np.zeros((len(origins), len(self.task.horizons)))
        if served.any():
            changes = self.seasonal.predict(history.view(start, origins[served].max() + 1), origins[served] - start)
            changes = history.values[origins[served], None] * np.expm1(changes) if in_logs else changes
            forecasts[served] = self.share * changes
        if (rest := shares < 1).any():
            forecasts[rest] += (1 - shares[rest, None]) * self.plain.predict(history, origins[rest])
        return forecasts
