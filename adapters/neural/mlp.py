"""A linear map with a plain network beside it."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, ClassVar

from torch import Tensor, nn

from leaderboard.arrays import derived_seed
from leaderboard.data.series import Series
from leaderboard.features.forecasters import MeanForecaster
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.protocol.adapter import Forecaster, Params
from leaderboard.protocol.task import Task

from .layers import OwnDropout
from .windowed import WindowAdapter, zero_layer

if TYPE_CHECKING:
    import optuna

_SHARES = (1, 2 / 3, 1 / 3)  # of the lookback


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

    def fit_on_inputs(
        self, pools: Sequence[Sequence[Series]], task: Task, params: Params, seeds: Sequence[int]
    ) -> list[Forecaster]:
        """The mean of networks on the whole lookback and on its later parts, each with half the steps."""
        season, members = task.season_rows, []
        for number, share in enumerate(_SHARES):
            lookback = min(params["lookback"], ceil(share * params["lookback"] / season) * season)
            own = {**params, "lookback": lookback, "effort": params.get("effort", 1.0) / 2}
            members.append(super().fit_on_inputs(pools, task, own, [derived_seed(seed, number) for seed in seeds]))
        return [MeanForecaster(some) for some in zip(*members, strict=True)]

    def level_widths(self, task: Task) -> Sequence[int]:
        return [times * task.max_width for times in (2, 4, 8)]

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        return ResidualMLP(
            params["lookback"] * channels, params["width"], len(task.horizons), params.get("dropout", 0.0)
        )

    def level_network(self, task: Task, params: Params, others: int) -> nn.Module:
        return self.network(task, {**params, "lookback": params["lookback"] + others}, 1)
