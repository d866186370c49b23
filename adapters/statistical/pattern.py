"""The classical decomposition by the clock: a fixed pattern that is added to a series, or multiplies it."""

from dataclasses import dataclass, replace

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.seasons import Season, usual_places
from leaderboard.data.series import Series
from leaderboard.protocol.adapter import Forecaster
from leaderboard.protocol.seasonality import seasonal_pattern
from leaderboard.protocol.task import Task

_RECENT_CYCLES = 7


@dataclass(frozen=True)
class Pattern:
    """What each place in the season adds to the levels, or multiplies them by."""

    task: Task
    season: Season
    effects: Floats
    multiplies: bool = False

    @classmethod
    def fitted(cls, past: Series, task: Task, season: Season) -> "Pattern":
        """Positive values that are not transformed get factors, unless an added pattern fits them as well."""
        levels, places = task.levels(past), season.places(past.local_times)
        is_positive = task.transform == "identity" and levels.min() > 0
        # A pattern that serves a few cycles should be up to date. One that serves hundreds should be precise.
        if task.few_origins or season.cycle == "year":
            recent = slice(-_RECENT_CYCLES * len(usual_places(places)), None)
            levels, places = levels[recent], places[recent]
        added = cls(task, season, seasonal_pattern(levels, places, season.length))
        if not is_positive:
            return added
        factors = cls(task, season, np.exp(seasonal_pattern(np.log(levels), places, season.length)), multiplies=True)
        return added if added._error(levels, places) <= factors._error(levels, places) else factors

    def removed(self, series: Series) -> Series:
        """A series whose values are the levels without the pattern."""
        values = self._without(self.task.levels(series), self.season.places(series.local_times))
        return replace(series, values=values, channels={})

    def restored(self, series: Series, origins: Rows, changes: Floats) -> Floats:
        """The changes of the levels that these changes of the adjusted levels stand for."""
        now, places = self.task.levels(series)[origins, None], series.target_places(origins, (0, *self.task.horizons))
        return self._with(self._without(now, places[:, :1]) + changes, places[:, 1:]) - now

    def _without(self, levels: Floats, places: Rows) -> Floats:
        return levels / self.effects[places] if self.multiplies else levels - self.effects[places]

    def _with(self, adjusted: Floats, places: Rows) -> Floats:
        return adjusted * self.effects[places] if self.multiplies else adjusted + self.effects[places]

    def _error(self, levels: Floats, places: Rows) -> float:
        """The spread of the errors of carrying each adjusted level one row on."""
        errors = levels[1:] - self._with(self._without(levels, places)[:-1], places[1:])
        return float(np.abs(errors - errors.mean()).sum()) if len(errors) else 0.0


@dataclass(frozen=True)
class Patterned:
    """Asks a forecaster about the adjusted levels."""

    forecaster: Forecaster
    pattern: Pattern

    def predict(self, history: Series, origins: Rows) -> Floats:
        return self.pattern.restored(history, origins, self.forecaster.predict(self.pattern.removed(history), origins))
