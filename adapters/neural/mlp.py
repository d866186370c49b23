"""A linear map with a plain network beside it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from torch import Tensor, nn

from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .layers import OwnDropout
from .windowed import WindowAdapter, zero_layer

if TYPE_CHECKING:
    import optuna


class ResidualMLP(nn.Module):
    def __init__(self, inputs: int, width: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.linear = zero_layer(inputs, outputs)
        drop = [OwnDropout(dropout)] if dropout else []
        self.layers = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), *drop, nn.Linear(width, width), nn.ReLU(), zero_layer(width, outputs)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        output: Tensor = self.linear(inputs.flatten(1)) + self.layers(inputs.flatten(1))
        return output


@seasonally_adjusted
class MLP(WindowAdapter):
    """A linear map and two hidden layers, on a window, the calendar and the covariates."""

    defaults: ClassVar[Params] = {"lookback": 32, "width": 32, "learning_rate": 3e-3}
    level_defaults: ClassVar[Params] = {"width": 256, "learning_rate": 2e-3, "effort": 0.4, "dropout": 0.25}
    level_trials = ({"dropout": 0.0},)
    level_batch_size = 256
    settable = (*WindowAdapter.settable, "dropout")

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        drawn = super().suggest(trial, task)
        return drawn if task.walks else {**drawn, "dropout": trial.suggest_float("dropout", 0.0, 0.5, step=0.05)}

    def level_widths(self, task: Task) -> Sequence[int]:
        return [times * task.max_width for times in (2, 4, 8)]

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        return ResidualMLP(
            params["lookback"] * channels, params["width"], len(task.horizons), params.get("dropout", 0.0)
        )

    def level_network(self, task: Task, params: Params, others: int) -> nn.Module:
        return self.network(task, {**params, "lookback": params["lookback"] + others}, 1)
