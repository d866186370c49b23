"""The adapter that every network stands on: a subclass gives its inputs and its layers."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.windows import chunks, spread, trailing, training_and_tail
from leaderboard.protocol.adapter import Params, StackingAdapter
from leaderboard.protocol.task import Task

from .training import Member, Penalty, Recipe, train

if TYPE_CHECKING:
    import optuna

Encoder = Callable[[Series], Floats]
"""Gives a network's inputs, rows × channels. Each row depends on no later one."""

_LOSSES: dict[str, Penalty] = {"absolute": torch.abs, "squared": torch.square}
_FIRST_GAIN = 0.05

# TF32 rounds a batch differently enough from a single window to fail the look-ahead check.
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.deterministic = True


class NetworkAdapter(StackingAdapter):
    """A network from a window of inputs, batch × lookback × channels, to batch × horizons."""

    stochastic = True

    @abstractmethod
    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        """A new network. torch's generator is seeded for this fit."""

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        widths = [width for width in (16, 32, 64, 128) if width <= max(16, task.max_width)]
        return {
            "lookback": trial.suggest_categorical("lookback", task.lookbacks),
            "width": trial.suggest_categorical("width", widths),
            "learning_rate": trial.suggest_float("learning_rate", 5e-4, 2e-2, log=True),
        }

    def encoder(self, past: Series, task: Task, params: Params) -> Encoder:
        """Fit the inputs' scaling to `past`. By default they are the changes, at unit size."""
        scale = spread(task.changes(past)[1:])
        return lambda series: task.changes(series)[:, None] / scale

    def burn_in(self, past: Series, params: Params) -> int:
        """How many first rows have inputs that are not fit to learn from."""
        return 1

    def training_loss(self, task: Task) -> Penalty:
        return _LOSSES[task.loss]

    def fit_many(
        self, pasts: Sequence[Series], task: Task, params: Params, seeds: Sequence[int]
    ) -> Sequence["TrainedNetwork"]:
        fits = [self._prepared(past, task, params, seed) for past, seed in zip(pasts, seeds, strict=True)]
        recipe = Recipe(
            lookback=params["lookback"],
            steps=task.max_steps,
            batch_size=params.get("batch_size", 64),
            learning_rate=params["learning_rate"],
            training_loss=self.training_loss(task),
            tail_loss=_LOSSES[task.loss],
            device=task.device,
        )
        # Series with different channels have networks of different shapes.
        for channels in {member.inputs.shape[1] for member, _ in fits}:
            train([member for member, _ in fits if member.inputs.shape[1] == channels], recipe)
        return [forecaster for _, forecaster in fits]

    def _prepared(self, past: Series, task: Task, params: Params, seed: int) -> tuple[Member, "TrainedNetwork"]:
        training, tail = training_and_tail(past, task, first=self.burn_in(past, params) + params["lookback"] - 1)
        encode, labels = self.encoder(past, task, params), task.labels(past)
        inputs = encode(past).astype(np.float32)
        torch.default_generator.manual_seed(seed)
        network = Gained(self.network(task, params, inputs.shape[1]), len(task.horizons))
        member = Member(network, inputs, (labels / spread(labels)).astype(np.float32), training, tail, seed)
        # A target that never moved has no size to scale by, and its forecast is no change.
        scale = spread(labels) * labels.any(axis=0)
        return member, TrainedNetwork(network, encode, params["lookback"], scale)


class Gained(nn.Module):
    """Multiplies a network's output by a learned gain that starts small, so it begins near persistence."""

    def __init__(self, body: nn.Module, horizons: int) -> None:
        super().__init__()
        self.body = body
        self.gain = nn.Parameter(torch.full((horizons,), _FIRST_GAIN))

    def forward(self, windows: Tensor) -> Tensor:
        output: Tensor = self.body(windows) * self.gain
        return output


@dataclass(frozen=True)
class TrainedNetwork:
    network: Gained
    encode: Encoder
    lookback: int
    scale: Floats

    def predict(self, history: Series, origins: Rows) -> Floats:
        return self.apply(self.network, history, origins) * self.scale

    def apply(self, function: Callable[[Tensor], Tensor], history: Series, origins: Rows) -> NDArray[np.float32]:
        """Run `function` on the window that ends at each origin."""
        start = max(0, origins.min() + 1 - self.lookback)
        windows = trailing(self.encode(history)[start:].astype(np.float32), self.lookback)
        with torch.inference_mode():
            batches = (
                torch.from_numpy(windows[chunk - start]).to(self.network.gain) for chunk in chunks(origins, 1024)
            )
            return torch.cat([function(batch) for batch in batches]).cpu().numpy()
