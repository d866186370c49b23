"""The metrics of each model's point forecasts of one series."""

from functools import cached_property

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.protocol.task import Task
from leaderboard.scoring.formulas import ratio, varies
from leaderboard.scoring.metric_inputs import Levels, Observed, Points
from leaderboard.scoring.metrics import computed_from, figures_of
from leaderboard.scoring.panel import SeriesPanel
from leaderboard.scoring.standard_errors import LongRunVariance


class Accuracy:
    """The metrics of each model on one series."""

    def __init__(self, part: SeriesPanel, task: Task) -> None:
        self._part, self._task, self._observed = part, task, Observed(part, task)
        self._targets = part.origins[:, None] + np.array(task.horizons)

    def of(self, model: str) -> dict[str, Floats]:
        """Each metric, for each horizon. One without a suffix is of what the suite scores: steps or changes."""
        forecast, actual, observed = self._part.forecasts[model], self._part.actual, self._observed
        whole = figures_of(Points(forecast, actual, observed), "pairs")
        step = figures_of(Points(np.diff(forecast, prepend=0.0), np.diff(actual, prepend=0.0), observed), "pairs")
        if not self._task.forecasts_change:  # whose horizons are no path
            step = {name: np.full_like(figures, np.nan) for name, figures in step.items()}
        return {
            **(step if self._task.stepwise else whole),
            **figures_of(Points(self._task.scored(forecast), observed.scored, observed), "points"),
            **{f"{name}_cumulative": figures for name, figures in whole.items()},
            **{f"{name}_step": figures for name, figures in step.items()},
            **self._levels(forecast),
            "direction_p": self.direction_p(model),
        }

    def _levels(self, forecast: Floats) -> dict[str, Floats]:
        if not self._task.forecasts_change:
            return {metric.name: np.full(len(self._task.horizons), np.nan) for metric in computed_from("levels")}
        with np.errstate(over="ignore", invalid="ignore"):
            values = self._task.values_after(self._part.series, self._part.origins, forecast)
        return figures_of(Levels(values, self._observed.values, self._observed), "levels")

    @cached_property
    def _long_runs(self) -> list[LongRunVariance]:
        return [
            LongRunVariance([self._part.issue_times], [times]) for times in self._part.series.times[self._targets].T
        ]

    def direction_p(self, model: str) -> Floats:
        """Pesaran and Timmermann's hypothesis, that calls and moves are independent, tested allowing for overlap."""
        calls, rises = (self._task.scored(self._part.forecasts[model]) > 0).mean(axis=0), self._observed.scored > 0
        # Whole-sample means would tie each call to later moves, and credit a bet on reversal with skill.
        products = _surprises(calls) * varies(calls) * _surprises(rises[::-1].astype(float))[::-1]
        p_values = []
        for long_run, column in zip(self._long_runs, products.T, strict=True):
            terms = long_run.terms([column[:, None]])
            p_values.append(2 * long_run.p_above(ratio(np.abs(terms.sum(axis=0)), long_run.error(terms))))
        return np.concatenate(p_values)


def _surprises(values: Floats) -> Floats:
    """Each row less the mean of the rows up to it."""
    return np.asarray(values - values.cumsum(axis=0) / np.arange(1, len(values) + 1)[:, None])
