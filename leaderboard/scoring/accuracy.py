"""The metrics of each model's point forecasts."""

from functools import cached_property

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.scoring.formulas import ratio, varies
from leaderboard.scoring.metric_inputs import Levels, Observed, Points
from leaderboard.scoring.metrics import computed_from, figures_of
from leaderboard.scoring.standard_errors import LongRunVariance


class Accuracy:
    """The metrics of each model on some series."""

    def __init__(self, observed: Observed) -> None:
        self._observed, self._task = observed, observed.task
        self._undefined = np.full(observed.actual.shape[1], np.nan)

    def of(self, model: str) -> dict[str, Floats]:
        """Each metric, for each cell. One without a suffix is of what the suite scores: steps or changes."""
        observed = self._observed
        forecast, actual = observed.forecast(model), observed.actual
        whole = figures_of(Points(forecast, actual, observed), "pairs")
        step = figures_of(Points(observed.steps(forecast), observed.steps(actual), observed), "pairs")
        if not self._task.forecasts_change:  # whose horizons are no path
            step = dict.fromkeys(step, self._undefined)
        return {
            **(step if self._task.stepwise else whole),
            **figures_of(Points(observed.as_scored(forecast), observed.scored, observed), "points"),
            **{f"{name}_cumulative": figures for name, figures in whole.items()},
            **{f"{name}_step": figures for name, figures in step.items()},
            **self._levels(forecast),
            "direction_p": self.direction_p(model),
        }

    def _levels(self, forecast: Floats) -> dict[str, Floats]:
        observed = self._observed
        if not self._task.forecasts_change:
            return {metric.name: self._undefined for metric in computed_from("levels")}
        return figures_of(Levels(observed.values_after(forecast), observed.values, observed), "levels")

    @cached_property
    def _long_runs(self) -> list[LongRunVariance]:
        return [
            LongRunVariance([part.issue_times], [part.series.times[part.origins + horizon]])
            for part in self._observed.parts
            for horizon in self._task.horizons
        ]

    @cached_property
    def _later_rises(self) -> Floats:
        return _surprises((self._observed.scored[::-1] > 0).astype(float))[::-1]

    def direction_p(self, model: str) -> Floats:
        """Pesaran and Timmermann's hypothesis, that calls and moves are independent, tested allowing for overlap."""
        if self._task.few_origins:
            return self._undefined
        calls = (self._observed.scored_forecast(model) > 0).mean(axis=0)
        # Whole-sample means would tie each call to later moves, and credit a bet on reversal with skill.
        products = _surprises(calls) * varies(calls) * self._later_rises
        p_values = []
        for long_run, column in zip(self._long_runs, products.T, strict=True):
            terms = long_run.terms([column[:, None]])
            p_values.append(2 * long_run.p_above(ratio(np.abs(terms.sum(axis=0)), long_run.error(terms))))
        return np.concatenate(p_values)


def _surprises(values: Floats) -> Floats:
    """Each row less the mean of the rows up to it."""
    return np.asarray(values - values.cumsum(axis=0) / np.arange(1, len(values) + 1)[:, None])
