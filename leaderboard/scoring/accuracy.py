"""The metrics of each model's point forecasts."""

from functools import cached_property
from itertools import product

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
        self._actual_steps = observed.steps(observed.actual)

    def of(self, model: str) -> dict[str, Floats]:
        """Each metric, for each cell. One without a suffix is of what the suite scores: steps or changes."""
        observed = self._observed
        forecast, actual = observed.forecast(model), observed.actual
        whole = figures_of(Points(forecast, actual, observed), "pairs")
        step = figures_of(Points(observed.steps(forecast), self._actual_steps, observed), "pairs")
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
    def _long_runs(self) -> list[tuple[LongRunVariance, list[int]]]:
        """Each with the cells that it serves: those of one series, whose outcomes overlap alike."""
        found: list[tuple[LongRunVariance, list[int]]] = []
        last = 0
        for cell, (part, horizon) in enumerate(product(self._observed.parts, self._task.horizons)):
            overlap = -(-horizon // self._task.origin_every)
            if cell % len(self._task.horizons) and overlap == last:
                found[-1][1].append(cell)
            else:
                found.append((LongRunVariance([part.issue_times], [part.series.times[part.origins + horizon]]), [cell]))
            last = overlap
        return found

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
        p_values = self._undefined.copy()
        for long_run, cells in self._long_runs:
            if (terms := products[:, cells] / len(products)).any():
                p_values[cells] = 2 * long_run.p_above(ratio(np.abs(terms.sum(axis=0)), long_run.error(terms)))
        return p_values


def _surprises(values: Floats) -> Floats:
    """Each row less the mean of the rows up to it."""
    return np.asarray(values - values.cumsum(axis=0) / np.arange(1, len(values) + 1)[:, None])
