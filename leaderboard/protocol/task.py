"""What a model is asked to forecast, and how much it may spend."""

from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.limits import value_limits
from leaderboard.protocol.loss import Loss, loss_named
from leaderboard.protocol.target import Transform, apply_transform, inverse_transform, values_after
from leaderboard.protocol.targets import CHANGE, Target, target_named


@dataclass(frozen=True)
class Budget:
    """Caps on work. None is in seconds, so results do not depend on the machine's speed."""

    trials: int
    seeds: int
    steps: int  # gradient steps or boosting rounds in one fit
    width: int  # of a network's layers


BUDGETS = {
    "quick": Budget(trials=1, seeds=1, steps=160, width=32),
    "standard": Budget(trials=8, seeds=3, steps=160, width=32),
    "full": Budget(trials=50, seeds=10, steps=2000, width=128),
}


@dataclass(frozen=True)
class Task:
    """The forecasting problem as an adapter sees it. It holds no data."""

    horizons: tuple[int, ...]
    transform: Transform = "log"
    loss: str = "absolute"
    stepwise: bool = False  # score the step from each horizon to the next, not the whole change
    lookbacks: tuple[int, ...] = (16, 32, 64, 128)
    max_steps: int = BUDGETS["standard"].steps
    max_width: int = BUDGETS["standard"].width
    device: str = "cpu"
    target: str = CHANGE

    @property
    def target_definition(self) -> Target:
        """The `Target` that `target` names."""
        return target_named(self.target)

    @property
    def forecasts_change(self) -> bool:
        """Whether the target is the change, the only one whose forecasts lead to values of the series."""
        return self.target == CHANGE

    @property
    def loss_definition(self) -> Loss:
        """The `Loss` that `loss` names."""
        return loss_named(self.loss)

    def require_change(self, what: str) -> None:
        """Refuse what has a meaning only for the change."""
        if not self.forecasts_change:
            raise InputError(f'{what} needs forecasts of the change, not of {self.target}. Use target = "{CHANGE}".')

    def outcomes(self, series: Series, origins: Rows) -> Floats:
        """The target after each origin."""
        return self.target_definition.outcomes(series, origins, self)

    def levels(self, series: Series) -> Floats:
        """The transformed value at each row."""
        return apply_transform(series.values, self.transform, series.unit)

    def values_from(self, series: Series, levels: Floats) -> Floats:
        """The inverse of `levels`: the values that would give the series these levels, one for each row."""
        return inverse_transform(levels, self.transform, series.unit)

    def values_after(self, series: Series, origins: Rows, changes: Floats) -> Floats:
        """The values, in the series' own units, that these changes lead to. The last axes are origins × horizons.

        Of returns, the value is their sum over the horizon.
        """
        self.require_change("A forecast of the value")
        return values_after(series.values[origins, None], changes, self.transform, series.unit)

    def actual_values(self, series: Series, origins: Rows) -> Floats:
        """What `values_after` is a forecast of: origins × horizons."""
        self.require_change("A forecast of the value")
        if self.transform == "returns":
            return self.outcomes(series, origins)
        return np.asarray(series.values[origins[:, None] + np.array(self.horizons)])

    def value_limits(self, series: Series, origins: Rows) -> Floats:
        """The lowest and highest value that can follow each origin, judged from the rows up to it: 2 × origins × 1."""
        if self.transform == "returns":
            return np.broadcast_to([[[-np.inf]], [[np.inf]]], (2, len(origins), 1))
        return np.stack([limit[origins, None] for limit in value_limits(series.values)])

    def change_limits(self, series: Series, origins: Rows) -> Floats:
        """The changes that lead to `value_limits`."""
        with np.errstate(divide="ignore"):
            limits = apply_transform(self.value_limits(series, origins), self.transform, series.unit)
        return np.asarray(limits - self.levels(series)[origins, None])

    def changes(self, series: Series) -> Floats:
        """The one-step change that ends at each row; 0 at the first."""
        levels = self.levels(series)
        return np.diff(levels, prepend=levels[0])

    def scored(self, changes: Floats) -> Floats:
        """What the suite scores: the changes, or the step to each from the last. The last axis holds the horizons."""
        return np.diff(changes, prepend=0.0) if self.stepwise else changes

    def from_scored(self, scored: Floats) -> Floats:
        """The inverse of `scored`. A model with an output for each horizon should learn what is scored."""
        return scored.cumsum(axis=-1) if self.stepwise else scored

    def losses(self, forecast: Floats, actual: Floats) -> Floats:
        """The suite's loss of each forecast."""
        return np.asarray(self.loss_definition.function(self.scored(forecast), self.scored(actual)))

    def naive_losses(self, actual: Floats) -> Floats:
        """The suite's loss of the naive forecast, `zero`, of each outcome."""
        return self.losses(self.target_definition.no_departure(actual), actual)

    def total_losses(self, series: Series, origins: Rows, forecast: Floats) -> Floats:
        """The summed loss of a forecast, and then of `zero`: 2 × horizons."""
        actual = self.outcomes(series, origins)
        return np.asarray(np.stack([self.losses(forecast, actual), self.naive_losses(actual)]).sum(axis=1))

    def labels(self, series: Series) -> Floats:
        """The target at each row whose longest horizon has an outcome: (rows − longest) × horizons."""
        return self.outcomes(series, np.arange(len(series) - max(self.horizons)))
