"""What a model is asked to forecast, and how much it may spend."""

from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.limits import value_limits
from leaderboard.protocol.loss import Loss, loss_named
from leaderboard.protocol.targets import CHANGE, Target, target_named
from leaderboard.protocol.transform import Transform, apply_transform, inverse_transform, values_after


@dataclass(frozen=True)
class Budget:
    """Caps on work. None is in seconds, so results do not depend on the machine's speed.

    Attributes
    ----------
    trials : int
        Configurations tried for each model that is tuned.
    seeds : int
        Seeds under which a stochastic model is scored.
    steps : int
        Gradient steps or boosting rounds in one fit.
    width : int
        The widest layer that a network may have.

    Examples
    --------
    >>> import leaderboard
    >>> leaderboard.Budget(trials=20, seeds=5, steps=500, width=64).trials
    20
    """

    trials: int
    seeds: int
    steps: int
    width: int


BUDGETS = {
    "quick": Budget(trials=1, seeds=1, steps=160, width=32),
    "standard": Budget(trials=8, seeds=3, steps=160, width=32),
    "full": Budget(trials=50, seeds=10, steps=2000, width=128),
}


@dataclass(frozen=True)
class Task:
    """The forecasting problem as an adapter sees it. It holds no data.

    Attributes
    ----------
    horizons : tuple of int
        How many rows ahead to forecast, ascending.
    transform : {"log", "signed-log", "identity", "returns"}
        The scale on which the series' changes are measured.
    loss : str
        The name of the loss that judges forecasts, such as "absolute" or "squared".
    stepwise : bool
        Whether the step from each horizon to the next is scored, and not the whole change.
    lookbacks : tuple of int
        The window lengths that suit the series, for a model to choose from.
    max_steps : int
        The budget's cap on gradient steps or boosting rounds in one fit.
    max_width : int
        The budget's cap on the width of a network's layers.
    device : str
        "cpu" or "cuda".
    target : str
        The name of what is forecast. A forecast is its departure from the naive forecast.
    seasons : tuple of int
        The rows in each cycle that the series follow, shortest first, such as (24, 168) for hours. Empty without one.
    long_lookbacks : tuple of int
        Window lengths that reach several seasons, for a model that pads a history which is shorter. Empty where the
        series move like random walks, whose level tells nothing.
    origin_every : int
        The rows from one origin to the next. A fit's rows end at such a row.
    few_origins : bool
        Whether each series has one origin or a handful, as in a competition.

    Examples
    --------
    >>> import numpy as np
    >>> import leaderboard
    >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
    >>> task = leaderboard.Task(horizons=(1, 2), transform="identity")
    >>> task.labels(series)
    array([[ 2.,  1.],
           [-1.,  3.]])
    >>> task.loss, task.target
    ('absolute', 'change')
    """

    horizons: tuple[int, ...]
    transform: Transform = "log"
    loss: str = "absolute"
    stepwise: bool = False
    lookbacks: tuple[int, ...] = (16, 32, 64, 128)
    max_steps: int = BUDGETS["standard"].steps
    max_width: int = BUDGETS["standard"].width
    device: str = "cpu"
    target: str = CHANGE
    seasons: tuple[int, ...] = ()
    long_lookbacks: tuple[int, ...] = ()
    origin_every: int = 1
    few_origins: bool = False

    @property
    def season_rows(self) -> int:
        """The rows in the shortest season; 1 without one."""
        return self.seasons[0] if self.seasons else 1

    @property
    def walks(self) -> bool:
        """Whether the series move like random walks, so that only their changes can tell anything."""
        return not self.long_lookbacks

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

    def steps_for(self, outcomes: int) -> int:
        """The budget's cap on the steps of a fit that has much to learn: `max_steps`, and up to 40 times that.

        Parameters
        ----------
        outcomes : int
            The fit's examples times its horizons. The cap grows with their root, from 1,600.

        Returns
        -------
        int

        Examples
        --------
        >>> import leaderboard
        >>> task = leaderboard.Task(horizons=(1,), max_steps=100)
        >>> task.steps_for(1000), task.steps_for(40_000), task.steps_for(10**7)
        (100, 500, 4000)
        """
        return round(self.max_steps * float(np.clip(np.sqrt(outcomes) / 40, 1, 40)))

    def require_change(self, what: str) -> None:
        """Refuse what has a meaning only for the change.

        Parameters
        ----------
        what : str
            The subject of the error's sentence, such as "A backtest".

        Raises
        ------
        InputError
            If the target is not the change.

        Examples
        --------
        >>> import leaderboard
        >>> leaderboard.Task(horizons=(1,)).require_change("A backtest")
        """
        if not self.forecasts_change:
            raise InputError(f'{what} needs forecasts of the change, not of {self.target}. Use target = "{CHANGE}".')

    def outcomes(self, series: Series, origins: Rows) -> Floats:
        """The target after each origin, as a departure from its naive forecast.

        Parameters
        ----------
        series : Series
            Its rows must reach the longest horizon of every origin.
        origins : array of int
            Rows of `series`.

        Returns
        -------
        array of float
            Origins × horizons.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1, 2), transform="identity")
        >>> task.outcomes(series, np.array([1]))
        array([[-1.,  3.]])
        """
        return self.target_definition.outcomes(series, origins, self)

    def levels(self, series: Series) -> Floats:
        """The transformed value at each row.

        Parameters
        ----------
        series : Series

        Returns
        -------
        array of float
            One for each row. The level of returns is their running sum.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1,), transform="log")
        >>> task.levels(series).round(2)
        array([2.3 , 2.48, 2.4 , 2.71])
        """
        return apply_transform(series.values, self.transform, series.unit)

    def values_from(self, series: Series, levels: Floats) -> Floats:
        """The inverse of `levels`: the values that would give the series these levels, one for each row.

        Parameters
        ----------
        series : Series
            Gives the unit.
        levels : array of float

        Returns
        -------
        array of float
            In the series' own units.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1,), transform="log")
        >>> task.values_from(series, task.levels(series)).round(6)
        array([10., 12., 11., 15.])
        """
        return inverse_transform(levels, self.transform, series.unit)

    def values_after(self, series: Series, origins: Rows, changes: Floats) -> Floats:
        """The values, in the series' own units, that these changes lead to. The last axes are origins × horizons.

        Of returns, the value is their sum over the horizon.

        Parameters
        ----------
        series : Series
        origins : array of int
            Rows of `series`.
        changes : array of float
            Forecasts or outcomes.

        Returns
        -------
        array of float
            Shaped as `changes`.

        Raises
        ------
        InputError
            If the target is not the change.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1, 2), transform="identity")
        >>> task.values_after(series, np.array([1]), np.array([[0.5, 2.0]]))
        array([[12.5, 14. ]])
        """
        self.require_change("A forecast of the value")
        return values_after(series.values[origins, None], changes, self.transform, series.unit)

    def actual_values(self, series: Series, origins: Rows) -> Floats:
        """The observed values that `values_after` is a forecast of.

        Parameters
        ----------
        series : Series
        origins : array of int
            Rows of `series`.

        Returns
        -------
        array of float
            Origins × horizons.

        Raises
        ------
        InputError
            If the target is not the change.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1, 2), transform="identity")
        >>> task.actual_values(series, np.array([1]))
        array([[11., 15.]])
        """
        self.require_change("A forecast of the value")
        if self.transform == "returns":
            return self.outcomes(series, origins)
        return np.asarray(series.values[origins[:, None] + np.array(self.horizons)])

    def value_limits(self, series: Series, origins: Rows) -> Floats:
        """The lowest and highest value that can follow each origin, judged from the rows up to it.

        Parameters
        ----------
        series : Series
        origins : array of int
            Rows of `series`.

        Returns
        -------
        array of float
            2 × origins × 1, infinite where there is no limit.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1,), transform="returns")
        >>> task.value_limits(series, np.array([3])).ravel()
        array([-inf,  inf])
        """
        if self.transform == "returns":
            return np.broadcast_to([[[-np.inf]], [[np.inf]]], (2, len(origins), 1))
        return np.stack([limit[origins, None] for limit in value_limits(series.values)])

    def change_limits(self, series: Series, origins: Rows) -> Floats:
        """The changes that lead to `value_limits`.

        Parameters
        ----------
        series : Series
        origins : array of int
            Rows of `series`.

        Returns
        -------
        array of float
            2 × origins × 1.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1,), transform="returns")
        >>> task.change_limits(series, np.array([3])).ravel()
        array([-inf,  inf])
        """
        with np.errstate(divide="ignore"):
            limits = apply_transform(self.value_limits(series, origins), self.transform, series.unit)
        return np.asarray(limits - self.levels(series)[origins, None])

    def changes(self, series: Series) -> Floats:
        """The one-step change that ends at each row; 0 at the first.

        Parameters
        ----------
        series : Series

        Returns
        -------
        array of float
            One for each row, on the scale of `levels`.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1, 2), transform="identity")
        >>> task.changes(series)
        array([ 0.,  2., -1.,  4.])
        """
        levels = self.levels(series)
        return np.diff(levels, prepend=levels[0])

    def scored(self, changes: Floats) -> Floats:
        """What the suite scores: the changes, or the step to each from the last. The last axis holds the horizons.

        Parameters
        ----------
        changes : array of float
            Forecasts or outcomes.

        Returns
        -------
        array of float
            Of the same shape.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> task = leaderboard.Task(horizons=(1, 2, 3), stepwise=True)
        >>> task.scored(np.array([1.0, 3.0, 2.0]))
        array([ 1.,  2., -1.])
        """
        return np.diff(changes, prepend=0.0) if self.stepwise else changes

    def from_scored(self, scored: Floats) -> Floats:
        """The inverse of `scored`. A model with an output for each horizon should learn what is scored.

        Parameters
        ----------
        scored : array of float
            The last axis holds the horizons.

        Returns
        -------
        array of float
            Of the same shape, as `predict` must return it.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> task = leaderboard.Task(horizons=(1, 2, 3), stepwise=True)
        >>> task.from_scored(np.array([1.0, 2.0, -1.0]))
        array([1., 3., 2.])
        """
        return scored.cumsum(axis=-1) if self.stepwise else scored

    def losses(self, forecast: Floats, actual: Floats) -> Floats:
        """The suite's loss of each forecast.

        Parameters
        ----------
        forecast, actual : array of float
            They broadcast together, and the last axis holds the horizons.

        Returns
        -------
        array of float
            Of their common shape.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> task = leaderboard.Task(horizons=(1, 2), loss="squared")
        >>> task.losses(np.array([1.0, 1.0]), np.array([2.0, -2.0]))
        array([1., 9.])
        """
        return np.asarray(self.loss_definition.function(self.scored(forecast), self.scored(actual)))

    def naive_losses(self, actual: Floats) -> Floats:
        """The suite's loss of the naive forecast, `zero`, of each outcome.

        Parameters
        ----------
        actual : array of float
            The last axis holds the horizons.

        Returns
        -------
        array of float
            Of the same shape.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> task = leaderboard.Task(horizons=(1, 2))
        >>> task.naive_losses(np.array([2.0, -3.0]))
        array([2., 3.])
        """
        return self.losses(self.target_definition.no_departure(actual), actual)

    def total_losses(self, series: Series, origins: Rows, forecast: Floats) -> Floats:
        """The loss of a forecast, and then of `zero`, summed over the origins.

        Parameters
        ----------
        series : Series
        origins : array of int
            Rows of `series`.
        forecast : array of float
            Origins × horizons.

        Returns
        -------
        array of float
            2 × horizons.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1, 2), transform="identity")
        >>> task.total_losses(series, np.array([1]), np.array([[-1.0, 1.0]]))
        array([[0., 2.],
               [1., 3.]])
        """
        actual = self.outcomes(series, origins)
        return np.asarray(np.stack([self.losses(forecast, actual), self.naive_losses(actual)]).sum(axis=1))

    def labels(self, series: Series) -> Floats:
        """What to learn: the target at each row whose longest horizon has an outcome.

        Parameters
        ----------
        series : Series

        Returns
        -------
        array of float
            (Rows − the longest horizon) × horizons.

        Examples
        --------
        >>> import numpy as np
        >>> import leaderboard
        >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
        >>> task = leaderboard.Task(horizons=(1, 2), transform="identity")
        >>> task.labels(series)
        array([[ 2.,  1.],
               [-1.,  3.]])
        """
        return self.outcomes(series, np.arange(len(series) - max(self.horizons)))
