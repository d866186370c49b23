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
    """

    def predict(self, history: Series, origins: Rows) -> Floats:
        """Forecast the change after each origin, a row of `history`: origins × horizons.

        The answer for an origin must depend on no later row, and on no other origin.
        """


class Adapter(ABC):
    """A model. The engine makes a new instance, with no arguments, for every fit."""

    reads: ClassVar[tuple[str, ...]] = ("close",)
    """The channels that it uses where a series has them; `covariates` stands for all those. It gets no others."""

    targets: ClassVar[tuple[str, ...]] = (CHANGE,)
    """The targets that it can forecast; `any` stands for all, and suits a model that learns from `task.labels`."""

    stochastic: ClassVar[bool] = False
    """Whether the seed changes its forecasts. If so, it is scored under several."""

    pretrained: ClassVar[bool] = False
    """Whether it learned from outside data, which may hold the test period."""

    uses_device: ClassVar[bool] = True
    """False keeps a model that imports torch on the CPU workers, where its jobs run side by side."""

    causal_twin: ClassVar[str | None] = None
    """For a model that leaks by design: the model that is the same but for the leak."""

    defaults: ClassVar[Params] = {}
    """The first trial. A tuned value that is missing here starts in the middle of its range."""

    settable: ClassVar[tuple[str, ...]] = ()
    """Further parameters that `fit` reads if a suite gives them."""

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        """Draw the parameters of one trial. A model that draws none is not tuned."""
        return {}

    @abstractmethod
    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        """Learn from `past`, which ends at the first origin to be forecast, or earlier."""

    def supports_loss(self, loss: Loss) -> bool:
        """Whether it may be fitted under this loss."""
        return loss.name in ("absolute", "squared")

    def is_stochastic(self, task: Task, params: Params) -> bool:
        """`stochastic`, for a model whose use of the seed depends on its parameters."""
        return self.stochastic

    def describe(self, task: Task, params: Params) -> Mapping[str, Any]:
        """Facts about this configuration to record in the run's manifest. It may refuse the parameters."""
        return {}


class StackingAdapter(Adapter):
    """A model that can make many independent fits at once, which the engine asks for on a GPU."""

    @abstractmethod
    def fit_many(
        self, pasts: Sequence[Series], task: Task, params: Params, seeds: Sequence[int]
    ) -> Sequence[Forecaster]:
        """One forecaster for each past and seed. No fit may depend on another's rows."""

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        return self.fit_many([past], task, params, [seed])[0]


class PooledAdapter(Adapter):
    """A model that makes one fit over many series."""

    @abstractmethod
    def fit_pooled(self, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> Forecaster:
        """Learn from series that are cut at one common time, of which some may be short.

        A deep copy of the forecaster is asked for each series, also for those that were not among `pasts`.
        """

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        return self.fit_pooled([past], task, params, seed)


class Bridge(Adapter):
    """Every model of another library, as `LIBRARY:Name`. It is given whatever parameters the suite sets."""

    @classmethod
    @abstractmethod
    def of(cls, name: str) -> type["Bridge"]:
        """The adapter of the library's model of this name."""
