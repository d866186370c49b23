"""neuralforecast's own networks, trained by our loop."""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from neuralforecast import models
from torch import Tensor, nn

from leaderboard.data.series import Series
from leaderboard.features.bars import OHLCV, bar_shapes, covariate_columns
from leaderboard.features.scaling import Standardiser
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import spread
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .base import Encoder, NetworkAdapter

logging.getLogger("lightning_fabric.utilities.seed").setLevel(logging.WARNING)


class PathNetwork(nn.Module):
    """Feeds a neuralforecast model the level less the origin's, and picks the horizons from its path."""

    def __init__(self, model: nn.Module, horizons: tuple[int, ...]) -> None:
        super().__init__()
        self.model = model
        self.steps = nn.Buffer(torch.tensor(horizons) - 1)

    def forward(self, windows: Tensor) -> Tensor:
        # Summing the window's own changes avoids subtracting large float32 levels.
        levels = windows[..., :1].cumsum(dim=1)
        levels = (levels - levels[:, -1:]) / windows.shape[1] ** 0.5
        variates = torch.cat([levels, windows[..., 1:]], dim=2)
        return self.path(variates)[..., 0].index_select(1, self.steps)

    def path(self, variates: Tensor) -> Tensor:
        """Batch × steps × variates."""
        absent = dict.fromkeys(("futr_exog", "hist_exog", "stat_exog"))
        path: Tensor = self.model({"insample_y": variates, "insample_mask": torch.ones_like(variates), **absent})
        return path


@seasonally_adjusted
class Nixtla(NetworkAdapter):
    targets = ("change",)  # these models carry the window's own path on
    path_network: ClassVar[type[PathNetwork]] = PathNetwork

    @abstractmethod
    def model(self, params: Params, channels: int, **common: Any) -> Any:
        """The neuralforecast model."""

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        model = self.model(
            params,
            channels,
            h=max(2, *task.horizons),  # N-BEATS refuses a path of one step
            input_size=params["lookback"],
            random_seed=torch.initial_seed(),  # the constructor reseeds every global generator
        )
        return self.path_network(model, task.horizons)


class Multivariate(NetworkAdapter):
    """Reads the bar's shape and the covariates as further variates."""

    reads = (*OHLCV, "covariates")

    def encoder(self, past: Series, task: Task, params: Params) -> Encoder:
        scale = spread(bar_shapes(past, task.transform)[1:])
        scores = Standardiser.fitted(covariate_columns(past))
        return lambda series, start: np.hstack(
            [bar_shapes(series, task.transform)[start:] / scale, scores(covariate_columns(series)[start:])]
        )


class DLinear(Nixtla):
    """One linear layer on the window's moving average, and one on the rest (neuralforecast)."""

    defaults: ClassVar[Params] = {"lookback": 32, "learning_rate": 1e-2}

    def widths(self, task: Task) -> Sequence[int]:
        return ()

    def model(self, params: Params, channels: int, **common: Any) -> Any:
        return models.DLinear(**common)


class NBeats(Nixtla):
    """N-BEATS with identity, trend and seasonality stacks (neuralforecast)."""

    defaults: ClassVar[Params] = {"lookback": 32, "width": 32, "learning_rate": 3e-3}

    def model(self, params: Params, channels: int, **common: Any) -> Any:
        return models.NBEATS(mlp_units=2 * [[params["width"]] * 2], **common)


class PatchTST(Nixtla):
    """A transformer over patches of the window (neuralforecast)."""

    defaults: ClassVar[Params] = {"lookback": 32, "width": 16, "learning_rate": 3e-3}

    def model(self, params: Params, channels: int, **common: Any) -> Any:
        width, patch = params["width"], max(1, params["lookback"] // 4)
        return models.PatchTST(
            encoder_layers=1 + width // 64,
            n_heads=width // 8,
            hidden_size=width,
            linear_hidden_size=2 * width,
            patch_len=patch,
            stride=patch,
            dropout=0.0,
            fc_dropout=0.0,
            revin=False,
            **common,
        )


class ITransformer(Multivariate, Nixtla):
    """A transformer whose tokens are the series' channels (neuralforecast)."""

    defaults: ClassVar[Params] = {"lookback": 32, "width": 16, "learning_rate": 3e-3}

    def model(self, params: Params, channels: int, **common: Any) -> Any:
        width = params["width"]
        return models.iTransformer(
            n_series=channels,
            e_layers=1 + width // 64,
            n_heads=width // 8,
            hidden_size=width,
            d_ff=2 * width,
            dropout=0.0,
            use_norm=False,
            **common,
        )
