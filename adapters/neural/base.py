"""The adapter that every network stands on: a subclass gives its inputs and its layers."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.windows import chunks, split_for_early_stopping, spread, trailing
from leaderboard.protocol.adapter import Adapter, Forecaster, Params, StackingAdapter
from leaderboard.protocol.loss import Loss
from leaderboard.protocol.parameter_checks import count
from leaderboard.protocol.task import Task

from .training import Member, Recipe, train

if TYPE_CHECKING:
    import optuna

Encoder = Callable[[Series, int], NDArray[np.floating[Any]]]
"""Gives a network's inputs from a row on, as rows × channels. Each row depends on no later one."""

FIRST_GAIN = 0.05


class LoopAdapter(Adapter):
    """What the training loop's models have in common: their search, and their recipe."""

    stochastic = True
    settable: ClassVar[tuple[str, ...]] = ("batch_size", "patience")

    @abstractmethod
    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        """A new network. torch's generator is seeded for this fit.

        Parameters
        ----------
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.
        channels : int
            How many inputs each row of a window has.

        Returns
        -------
        torch.nn.Module
            From batch × lookback × channels to batch × horizons.
        """

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        """Draw a lookback, a width and a learning rate.

        Parameters
        ----------
        trial : optuna.Trial
        task : Task

        Returns
        -------
        mapping
        """
        sizes = {"lookback": self.lookbacks(task), "width": self.widths(task)}
        drawn = {name: trial.suggest_categorical(name, choices) for name, choices in sizes.items() if choices}
        return {**drawn, "learning_rate": trial.suggest_float("learning_rate", 5e-4, 2e-2, log=True)}

    def lookbacks(self, task: Task) -> Sequence[int]:
        """The window lengths that tuning may choose from: by default the task's.

        Parameters
        ----------
        task : Task

        Returns
        -------
        sequence of int
        """
        return task.lookbacks

    def widths(self, task: Task) -> Sequence[int]:
        """The widths that tuning may choose from, within the budget.

        Parameters
        ----------
        task : Task

        Returns
        -------
        sequence of int
            Empty for a network that has no width.
        """
        return [width for width in (16, 32, 64, 128) if width <= max(16, task.max_width)]

    def supports_loss(self, loss: Loss) -> bool:
        """Whether torch can differentiate the loss, and rescaling the labels leaves its minimum where it was.

        Parameters
        ----------
        loss : Loss

        Returns
        -------
        bool
        """
        return loss.differentiable and loss.degree is not None

    def recipe(self, task: Task, params: Params) -> Recipe:
        """How the loop trains it. Refuses sizes that make no sense, before any network is built.

        Parameters
        ----------
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.

        Returns
        -------
        Recipe
        """
        count(params, "width", 1)
        return Recipe(
            lookback=count(params, "lookback"),
            steps=task.max_steps,
            batch_size=count(params, "batch_size", 64),
            learning_rate=params["learning_rate"],
            training_loss=task.loss_definition.function,
            stopping_loss=task.loss_definition.function,
            device=task.device,
            patience=count(params, "patience", 6),
        )

    def seeded_network(self, task: Task, params: Params, channels: int, seed: int) -> "Gained":
        """`network` under a seed, with the gain that starts it near the naive forecast.

        Parameters
        ----------
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.
        channels : int
        seed : int
            For every random draw.

        Returns
        -------
        Gained
        """
        torch.default_generator.manual_seed(seed)
        return Gained(self.network(task, params, channels), len(task.horizons))


class NetworkAdapter(LoopAdapter, StackingAdapter):
    """A network from a window of inputs, batch × lookback × channels, to batch × horizons.

    A subclass defines `network`. Scaling, training, early stopping and tuning are done for it.

    Attributes
    ----------
    targets : tuple of str
        Any, since it learns from `task.labels`.
    windows_at_once : int
        In a forecast. It must be 1 for a network that mixes the windows of a batch.

    Examples
    --------
    >>> import numpy as np
    >>> import leaderboard
    >>> from torch import nn
    >>> from leaderboard_adapters.neural.base import NetworkAdapter
    >>> class OneLayer(NetworkAdapter):
    ...     def network(self, task, params, channels):
    ...         return nn.Sequential(nn.Flatten(), nn.Linear(params["lookback"] * channels, len(task.horizons)))
    >>> values = np.exp(np.random.default_rng(0).normal(0, 0.01, 300).cumsum())
    >>> series = leaderboard.Series.checked("walk", np.datetime64("2020-01-01") + np.arange(300), values)
    >>> task = leaderboard.Task(horizons=(1, 5), max_steps=8)
    >>> adapter, params = OneLayer(), {"lookback": 8, "learning_rate": 0.01}
    >>> forecaster = adapter.fit(series, task, params, seed=0)
    >>> forecaster.predict(series, np.array([298, 299])).shape
    (2, 2)

    The steps that a subclass may replace:

    >>> adapter.encoder(series, task, params)(series, 290).shape
    (10, 1)
    >>> adapter.burn_in(series, params)
    1
    >>> member, untrained = adapter.prepared(series, task, params, seed=0)
    >>> member.inputs.shape
    (300, 1)
    >>> len(adapter.fit_many([series, series], task, params, seeds=[0, 1]))
    2
    """

    targets: ClassVar[tuple[str, ...]] = ("any",)
    windows_at_once: ClassVar[int] = 512

    def encoder(self, past: Series, task: Task, params: Params) -> Encoder:
        """Fit the inputs' scaling to `past`. By default they are the changes, at unit size.

        Parameters
        ----------
        past : Series
        task : Task
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.

        Returns
        -------
        callable
            `encode(series, start)` gives the inputs from row `start` on, as rows × channels. No row may depend on a
            later one.
        """
        scale = spread(task.changes(past)[1:])
        return lambda series, start: task.changes(series)[start:, None] / scale

    def burn_in(self, past: Series, params: Params) -> int:
        """How many first rows have inputs that are not fit to learn from.

        Parameters
        ----------
        past : Series
        params : mapping
            The parameters that `suggest` drew, and any that the suite sets.

        Returns
        -------
        int
        """
        return 1

    def fit_many(
        self, pasts: Sequence[Series], task: Task, params: Params, seeds: Sequence[int]
    ) -> Sequence[Forecaster]:
        """Train one network for each past and seed, side by side.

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
        recipe = self.recipe(task, params)
        fits = [self.prepared(past, task, params, seed) for past, seed in zip(pasts, seeds, strict=True)]
        # Series with different channels have networks of different shapes.
        for channels in {member.inputs.shape[1] for member, _ in fits}:
            train([member for member, _ in fits if member.inputs.shape[1] == channels], recipe)
        if task.device != "cpu":
            torch.cuda.empty_cache()  # other workers share the GPU
        return [forecaster for _, forecaster in fits]

    def prepared(self, past: Series, task: Task, params: Params, seed: int) -> tuple[Member, Forecaster]:
        """One fit before its training: what the loop needs, and the forecaster that shares its network.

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
        tuple of Member and Forecaster
        """
        training, stopping = split_for_early_stopping(
            past, task, first=self.burn_in(past, params) + params["lookback"] - 1
        )
        encode, labels = self.encoder(past, task, params), task.scored(task.labels(past))
        inputs = encode(past, 0).astype(np.float32, copy=False)
        network = self.seeded_network(task, params, inputs.shape[1], seed)
        member = Member(network, inputs, (labels / spread(labels)).astype(np.float32), training, stopping, seed)
        # A target that never moved has no size to scale by, and its forecast is no change.
        scale = spread(labels) * labels.any(axis=0)
        return member, TrainedNetwork(
            network, task, encode, params["lookback"], scale, past.times[0], self.windows_at_once
        )


class Gained(nn.Module):
    """Multiplies a network's output by a learned gain that starts small, so it begins near persistence."""

    def __init__(self, body: nn.Module, horizons: int) -> None:
        super().__init__()
        self.body = body
        self.gain = nn.Parameter(torch.full((horizons,), FIRST_GAIN))

    def forward(self, windows: Tensor) -> Tensor:
        output: Tensor = self.body(windows) * self.gain
        return output


@dataclass(frozen=True)
class TrainedNetwork:
    """Forecasts on the CPU wherever it trained: a fold's few windows are not worth the trip to a GPU."""

    network: Gained
    task: Task
    encode: Encoder
    lookback: int
    scale: Floats
    first_time: np.datetime64 | None = None  # of the rows that it learned from
    windows_at_once: int = NetworkAdapter.windows_at_once

    def predict(self, history: Series, origins: Rows) -> Floats:
        return self.task.from_scored(self._apply(self.network, history, origins) * self.scale)

    def details(self, history: Series, origins: Rows) -> dict[str, Floats]:
        """For a network with a `gate` method, the weight that each forecast gave its second branch."""
        gate = getattr(self.network.body, "gate", None)
        return {"gate": self._apply(gate, history, origins) * np.ones_like(self.scale)} if gate else {}

    def _apply(self, function: Callable[[Tensor], Tensor], history: Series, origins: Rows) -> Floats:
        # Running totals such as OBV must start at the row at which they started in training.
        first = 0 if self.first_time is None else history.rows_before(self.first_time)
        start = max(first, origins.min() + 1 - self.lookback)
        inputs = self.encode(history.view(first, len(history)), start - first)
        windows = trailing(inputs.astype(np.float32, copy=False), self.lookback)
        with torch.inference_mode():
            outputs = [
                function(torch.from_numpy(windows[rows - start])) for rows in chunks(origins, self.windows_at_once)
            ]
        return torch.cat(outputs).double().numpy()
