"""The interface that every model sits behind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import ModelError
from leaderboard.protocol.loss import Loss
from leaderboard.protocol.targets import CHANGE
from leaderboard.protocol.task import Task

if TYPE_CHECKING:
    import optuna

Params = Mapping[str, Any]

QUANTILE_LEVELS = (0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975)


class UnsupportedTaskError(ModelError):
    """The model cannot serve the suite's task. If it came with a group, it is left out."""


def require_support(adapter: "Adapter", task: Task) -> None:
    """Refuse a task that the adapter would answer as if it were another."""
    if isinstance(adapter.targets, str):
        raise ModelError(f"targets must be a tuple of names, such as ({adapter.targets!r},)")
    if not {task.target, "any"} & {*adapter.targets}:
        raise UnsupportedTaskError(f"it forecasts {' or '.join(adapter.targets)}, not {task.target}")
    if not adapter.supports_loss(task.loss_definition):
        raise UnsupportedTaskError(f"it cannot be fitted under the {task.loss} loss")


def channels_read(reads: Sequence[str], series: Series) -> list[str]:
    """The channels of a series that an adapter's `reads` stands for."""
    wanted = {*reads, *(series.covariates if "covariates" in reads else ())}
    return [label for label in series.channels if label in wanted]


class Forecaster(Protocol):
    """A fitted model.

    It may also have `quantiles(history, origins, levels)`, giving origins × horizons × levels, and
    `details(history, origins)`, giving named origins × horizons arrays to store beside the forecasts.

    Examples
    --------
    >>> import numpy as np
    >>> import leaderboard
    >>> class NoChange:
    ...     def predict(self, history, origins):
    ...         return np.zeros((len(origins), 2))
    >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
    >>> NoChange().predict(series, np.array([3]))
    array([[0., 0.]])
    """

    def predict(self, history: Series, origins: Rows) -> Floats:
        """Forecast the target after each origin: by default, the change.

        The answer for an origin must depend on no later row, and on no other origin.

        Parameters
        ----------
        history : Series
            The rows up to the last origin.
        origins : array of int
            Rows of `history`.

        Returns
        -------
        array of float
            Origins × horizons, on the scale of `task.labels`, where 0 is the naive forecast.
        """


class Adapter(ABC):
    """A model. The engine makes a new instance, with no arguments, for every fit.

    Attributes
    ----------
    reads : tuple of str
        The channels that it uses where a series has them; `covariates` stands for all those. It gets no others.
    targets : tuple of str
        The targets that it can forecast: by default the change. `any` stands for all, and suits a model that learns
        from `task.labels`.
    stochastic : bool
        Whether the seed changes its forecasts. If so, it is scored under several.
    pretrained : bool
        Whether it learned from outside data, which may hold the test period.
    uses_device : bool
        False keeps a model that imports torch on the CPU workers, where its jobs run side by side.
    causal_twin : str or None
        For a model that leaks by design: the model that is the same but for the leak.
    defaults : mapping
        The first trial. A tuned value that is missing here starts in the middle of its range.
    settable : tuple of str
        Further parameters that `fit` reads if a suite gives them.

    Examples
    --------
    >>> import numpy as np
    >>> import leaderboard
    >>> class MeanLabel(leaderboard.Adapter):
    ...     targets = ("any",)
    ...
    ...     def fit(self, past, task, params, seed):
    ...         self.mean = task.labels(past).mean(axis=0)
    ...         return self
    ...
    ...     def predict(self, history, origins):
    ...         return np.tile(self.mean, (len(origins), 1))
    >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
    >>> task = leaderboard.Task(horizons=(1, 2), transform="identity")
    >>> MeanLabel().fit(series, task, {}, seed=0).predict(series, np.array([3]))
    array([[0.5, 2. ]])
    """

    reads: ClassVar[tuple[str, ...]] = ("close",)
    targets: ClassVar[tuple[str, ...]] = (CHANGE,)
    stochastic: ClassVar[bool] = False
    pretrained: ClassVar[bool] = False
    uses_device: ClassVar[bool] = True
    causal_twin: ClassVar[str | None] = None
    defaults: ClassVar[Params] = {}
    settable: ClassVar[tuple[str, ...]] = ()

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        """Draw the parameters of one trial. A model that draws none is not tuned.

        Parameters
        ----------
        trial : optuna.Trial
        task : Task

        Returns
        -------
        mapping
            The parameters, as JSON values.

        Examples
        --------
        >>> import optuna
        >>> import leaderboard
        >>> class Mine(leaderboard.Adapter):
        ...     def fit(self, past, task, params, seed): ...
        ...     def suggest(self, trial, task):
        ...         return {"lookback": trial.suggest_categorical("lookback", task.lookbacks)}
        >>> Mine().suggest(optuna.trial.FixedTrial({"lookback": 32}), leaderboard.Task(horizons=(1,)))
        {'lookback': 32}
        """
        return {}

    def first_trials(self, task: Task) -> Sequence[Params]:
        """The trials with which tuning starts, before Optuna draws its own. By default, only `defaults`.

        Parameters
        ----------
        task : Task

        Returns
        -------
        sequence of mapping
            The first changes `defaults`, and each later one changes the best trial so far. A value outside the space
            that `suggest` draws from gives way to the nearest.

        Examples
        --------
        >>> import leaderboard
        >>> class Mine(leaderboard.Adapter):
        ...     def fit(self, past, task, params, seed): ...
        ...     def first_trials(self, task):
        ...         return [{"lookback": max(task.lookbacks)}, {"lookback": min(task.lookbacks)}]
        >>> Mine().first_trials(leaderboard.Task(horizons=(1,)))
        [{'lookback': 128}, {'lookback': 16}]
        """
        return [{}]

    @classmethod
    def pooled(cls) -> "type[PooledAdapter] | None":
        """The same model fitted once over all series, which `NAME-pooled` stands for.

        Returns
        -------
        subclass of PooledAdapter, or None
            None for a model that has no such form, as by default.

        Examples
        --------
        >>> from leaderboard_adapters.tabular.ridge import Ridge
        >>> Ridge.pooled().__name__
        'PooledRidge'
        """
        return cls if issubclass(cls, PooledAdapter) else None

    @abstractmethod
    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        """Learn from `past`, which ends at the first origin to be forecast, or earlier.

        Parameters
        ----------
        past : Series
            The rows to learn from, with the channels in `reads`.
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.
        seed : int
            For every random draw.

        Returns
        -------
        Forecaster
            Any object with a `predict` method, such as the adapter itself. The class has an example.
        """

    def supports_loss(self, loss: Loss) -> bool:
        """Whether it may be fitted under this loss: by default, only under the absolute and the squared one.

        Under another, a model that was named fails with that reason, and one from a group is left out.

        Parameters
        ----------
        loss : Loss

        Returns
        -------
        bool

        Examples
        --------
        >>> import leaderboard
        >>> class Mine(leaderboard.Adapter):
        ...     def fit(self, past, task, params, seed): ...
        >>> Mine().supports_loss(leaderboard.Task(horizons=(1,), loss="squared").loss_definition)
        True
        """
        return loss.name in ("absolute", "squared")

    def is_stochastic(self, task: Task, params: Params) -> bool:
        """`stochastic`, for a model whose use of the seed depends on its parameters.

        Parameters
        ----------
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.

        Returns
        -------
        bool

        Examples
        --------
        >>> import leaderboard
        >>> class Mine(leaderboard.Adapter):
        ...     def fit(self, past, task, params, seed): ...
        ...     def is_stochastic(self, task, params):
        ...         return params["subsample"] < 1
        >>> Mine().is_stochastic(leaderboard.Task(horizons=(1,)), {"subsample": 0.5})
        True
        """
        return self.stochastic

    def describe(self, task: Task, params: Params) -> Mapping[str, Any]:
        """Facts about this configuration to record in the run's manifest. It may refuse the parameters.

        Parameters
        ----------
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.

        Returns
        -------
        mapping
            JSON values, which the model's page shows.

        Examples
        --------
        >>> import leaderboard
        >>> class Mine(leaderboard.Adapter):
        ...     def fit(self, past, task, params, seed): ...
        ...     def describe(self, task, params):
        ...         return {"weights": params["lookback"] * len(task.horizons)}
        >>> Mine().describe(leaderboard.Task(horizons=(1, 5)), {"lookback": 16})
        {'weights': 32}
        """
        return {}


class StackingAdapter(Adapter):
    """A model that can make many independent fits at once, which the engine asks for on a GPU."""

    @abstractmethod
    def fit_many(
        self, pasts: Sequence[Series], task: Task, params: Params, seeds: Sequence[int]
    ) -> Sequence[Forecaster]:
        """One forecaster for each past and seed. No fit may depend on another's rows.

        Parameters
        ----------
        pasts : sequence of Series
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.
        seeds : sequence of int
            One for each past.

        Returns
        -------
        sequence of Forecaster
        """

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        return self.fit_many([past], task, params, [seed])[0]


class PooledAdapter(Adapter):
    """A model that makes one fit over many series. It has the attributes of `Adapter`.

    Examples
    --------
    >>> import numpy as np
    >>> import leaderboard
    >>> class CommonDrift(leaderboard.PooledAdapter):
    ...     def fit_pooled(self, pasts, task, params, seed):
    ...         self.drift = np.concatenate([task.labels(past) for past in pasts]).mean(axis=0)
    ...         return self
    ...
    ...     def predict(self, history, origins):
    ...         return np.tile(self.drift, (len(origins), 1))
    >>> days = np.datetime64("2024-01-01") + np.arange(5)
    >>> pasts = [leaderboard.Series.checked(f"shop {step}", days, step * np.arange(5)) for step in (1, 3)]
    >>> task = leaderboard.Task(horizons=(1,), transform="identity")
    >>> CommonDrift().fit_pooled(pasts, task, {}, seed=0).predict(pasts[0], np.array([4]))
    array([[2.]])
    """

    @abstractmethod
    def fit_pooled(self, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> Forecaster:
        """Learn from series that are cut at one common time, of which some may be short.

        A deep copy of the forecaster is asked for each series, also for those that were not among `pasts`.

        Parameters
        ----------
        pasts : sequence of Series
            Every series that is not held out.
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.
        seed : int
            For every random draw.

        Returns
        -------
        Forecaster
            One for all the series. The class has an example.
        """

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        """`fit_pooled` on one series.

        Parameters
        ----------
        past : Series
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.
        seed : int
            For every random draw.

        Returns
        -------
        Forecaster
        """
        return self.fit_pooled([past], task, params, seed)


class Bridge(Adapter):
    """Every model of another library, as `LIBRARY:Name`. It is given whatever parameters the suite sets.

    Examples
    --------
    >>> import numpy as np
    >>> import leaderboard
    >>> class Averages(leaderboard.Bridge):
    ...     @classmethod
    ...     def of(cls, name):
    ...         return type(name, (cls,), {"average": staticmethod(getattr(np, name))})
    ...
    ...     def fit(self, past, task, params, seed):
    ...         self.usual = self.average(task.labels(past), axis=0)
    ...         return self
    ...
    ...     def predict(self, history, origins):
    ...         return np.tile(self.usual, (len(origins), 1))
    >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10, 12, 11, 15])
    >>> task = leaderboard.Task(horizons=(1,), transform="identity")
    >>> Averages.of("median")().fit(series, task, {}, seed=0).predict(series, np.array([3]))
    array([[2.]])
    """

    @classmethod
    @abstractmethod
    def of(cls, name: str) -> type["Bridge"]:
        """The adapter of the library's model of this name.

        Parameters
        ----------
        name : str
            What follows the colon in `LIBRARY:Name`.

        Returns
        -------
        type
            A subclass of the bridge. The class has an example.
        """
