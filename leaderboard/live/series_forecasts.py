"""From the refitted models' answers to each series' outlook."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.combining.blending import Weights, weighted_sum
from leaderboard.data.series import Series
from leaderboard.live.dates import Schedule
from leaderboard.live.fitting import LastRowForecasts
from leaderboard.live.log import SeriesForecast
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.scoring.conformal import quantile_offsets
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.scoring.pooled_errors import PooledErrors
from leaderboard.scoring.quantile_scores import INTERVALS

RECENT_ROWS = 60  # kept with each forecast: to draw, and to recognise the series when its outcome comes
_BLEND = "blend"


@dataclass(frozen=True)
class RefittedModel:
    """A model or a combination: its weights in each series, and what its members gave then and now."""

    members: Mapping[str, Weights]
    combined: bool
    test: Panel
    validation: Panel
    answers: Mapping[str, LastRowForecasts]
    baselines: tuple[str, ...]

    def outlook(self, series: Series, coming: Schedule, in_utc: bool, quoted: float) -> SeriesForecast:
        weights, seeds = self.members[series.name], max(self.test.seeds.values(), key=len)
        now = {model: answers[series.name] for model, answers in self.answers.items()}
        horizons = np.array(self.test.task.horizons)
        forecast = weighted_sum(weights, {model: now[model]["forecast"] for model in weights})
        own = now[next(iter(weights))]
        if has_own := not self.combined and QUANTILE_COLUMNS[0] in own:
            quantiles = np.array([own[label].mean(axis=0) for label in QUANTILE_COLUMNS])
        else:
            quantiles = forecast.mean(axis=0) + self._errors(series)
        task, origin, mean = self.test.task, np.array([len(series) - 1]), forecast.mean(axis=0)
        limits = task.change_limits(series, origin).ravel()
        lowest, highest = (limit if np.isfinite(limit) else None for limit in task.value_limits(series, origin).ravel())
        by_level = dict(zip(QUANTILE_LEVELS, quantiles.clip(*limits).tolist(), strict=True))
        times = coming.times.astype("datetime64[us]")
        return SeriesForecast(
            series=series.name,
            times=series.times[-RECENT_ROWS:].astype("datetime64[us]").tolist(),
            values=series.values[-RECENT_ROWS:].tolist(),
            quoted=quoted,
            unit=series.unit,
            lowest=lowest,
            highest=highest,
            in_utc=in_utc,
            targets=times[horizons - 1].tolist(),
            calendar=coming.calendar,
            next_row=times[0].item(),
            closes=None if coming.closes is None else coming.closes.astype("datetime64[us]").item(),
            deadline=coming.deadline.astype("datetime64[us]").item(),
            seeds=dict(zip(seeds, np.broadcast_to(forecast, (len(seeds), len(horizons))).tolist(), strict=True)),
            clipped=None if np.array_equal(mean.clip(*limits), mean) else mean.clip(*limits).tolist(),
            bounds={percent: (by_level[low], by_level[high]) for percent, (low, high) in INTERVALS.items()},
            own_quantiles=has_own,
            baselines={model: now[model]["forecast"].mean(axis=0).clip(*limits).tolist() for model in self.baselines},
            members=dict(weights) if self.combined else None,
        )

    def _errors(self, series: Series) -> Floats:
        if self.test.task.few_origins:
            return self._pooled_errors.offsets(_BLEND, series)

        def blended(panel: Panel) -> SeriesPanel | None:
            part = next((part for part in panel.parts if part.series.name == series.name), None)
            return part and self._blended(part)

        test = blended(self.test)
        assert test is not None
        return quantile_offsets(test, blended(self.validation), self.test.task, _BLEND, series)

    @cached_property
    def _pooled_errors(self) -> PooledErrors:
        parts = tuple(map(self._blended, self.validation.parts))
        return PooledErrors(self.test, Panel(self.test.task, parts, {_BLEND: (0,)}))

    def _blended(self, part: SeriesPanel) -> SeriesPanel:
        return replace(part, forecasts={_BLEND: weighted_sum(self.members[part.series.name], part.forecasts)})
