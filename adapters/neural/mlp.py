"""A linear map with a plain network beside it."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn

from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .layers import OwnDropout
from .windowed import WindowAdapter, zero_layer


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
    level_defaults: ClassVar[Params] = {"width": 256, "learning_rate": 2e-3, "passes": 30.0}
    level_batch_size = 256
    settable = (*WindowAdapter.settable, "dropout")

    def level_widths(self, task: Task) -> Sequence[int]:
        return [times * task.max_width for times in (2, 4, 8)]

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        return ResidualMLP(params["lookback"] * channels, params["width"], len(task.horizons), 0.0)

    def level_network(self, task: Task, params: Params, others: int) -> nn.Module:
        inputs = params["lookback"] + others
        return ResidualMLP(inputs, params["width"], len(task.horizons), params.get("dropout", 0.0))
