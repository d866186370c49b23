"""neuralforecast's own networks, trained by our loop."""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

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
from leaderboard.protocol.parameter_checks import SettingError, count
from leaderboard.protocol.task import Task

from .base import Encoder
from .layers import OwnDropout
from .windowed import WindowAdapter, WithOthers

if TYPE_CHECKING:
    import optuna

_PATCH = 16  # rows, as in the paper

logging.getLogger("lightning_fabric.utilities.seed").setLevel(logging.WARNING)


class PathNetwork(nn.Module):
    """Feeds a neuralforecast model the level less the origin's, and picks the horizons from its path."""

    def __init__(self, model: nn.Module, horizons: tuple[int, ...], form: str | None = None) -> None:
        """With a `form`, the window is one of `Inputs`, and goes to the model as it is."""
        super().__init__()
        self.model, self.form = model, form
        self.steps = nn.Buffer(torch.tensor(horizons) - 1)

    def forward(self, windows: Tensor) -> Tensor:
        if self.form:
            path = self.path(windows)[..., 0]
            return (path.cumsum(dim=1) if self.form == "changes" else path).index_select(1, self.steps)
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


class _WithLatest(nn.Module):
    """Gives a network of one variate the covariates of the window's last row."""

    def __init__(self, network: WithOthers) -> None:
        super().__init__()
        self.network = network

    def forward(self, windows: Tensor) -> Tensor:
        output: Tensor = self.network(torch.cat([windows[..., 0], windows[:, -1, 1:]], dim=1))
        return output


def with_own_dropout(model: nn.Module) -> nn.Module:
    """torch's dropout cannot run in a stack."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout and type(module).__name__ == "FullAttention":
                child.p = 0.0  # it would hand the rate to torch's fused attention
            elif type(child) is nn.Dropout and child.p:
                setattr(module, name, OwnDropout(child.p))
    return model


@seasonally_adjusted
class Nixtla(WindowAdapter):
    targets = ("change",)  # these models carry the window's own path on
    path_network: ClassVar[type[PathNetwork]] = PathNetwork
    is_multivariate: ClassVar[bool] = False

    @abstractmethod
    def model(self, params: Params, channels: int, **common: Any) -> Any:
        """The neuralforecast model."""

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        if self.is_multivariate or channels == 1:
            return self._path_network(task, params, channels)
        return _WithLatest(WithOthers(self._path_network(task, params, 1), channels - 1, len(task.horizons)))

    def level_network(self, task: Task, params: Params, others: int) -> nn.Module:
        body = self._path_network(task, params, 1, params.get("form", "changes" if task.walks else "levels"))
        return WithOthers(body, others, len(task.horizons))

    def level_widths(self, task: Task) -> Sequence[int]:
        return self.widths(replace(task, max_width=4 * task.max_width))

    def _path_network(self, task: Task, params: Params, channels: int, form: str | None = None) -> nn.Module:
        model = self.model(
            params,
            channels,
            h=max(2, *task.horizons),  # N-BEATS refuses a path of one step
            input_size=params["lookback"],
            random_seed=torch.initial_seed(),  # the constructor reseeds every global generator
        )
        return self.path_network(model, task.horizons, form)


class Multivariate(Nixtla):
    """Reads the bar's shape and the covariates as further variates."""

    reads = (*OHLCV, "covariates")
    is_multivariate = True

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
    level_defaults: ClassVar[Params] = {**Nixtla.level_defaults, "width": 128, "learning_rate": 1e-3}
    level_batch_size = 256

    def level_widths(self, task: Task) -> Sequence[int]:
        return sorted({64, 128, *(min(times * task.max_width, 512) for times in (8, 16))})

    def model(self, params: Params, channels: int, **common: Any) -> Any:
        return models.NBEATS(mlp_units=2 * [[params["width"]] * 2], **common)


class _Transformer(Nixtla):
    """Where a series has levels, its own normalisation and its depth are tuned too."""

    defaults: ClassVar[Params] = {"lookback": 32, "width": 16, "learning_rate": 3e-3}
    settable: ClassVar[tuple[str, ...]] = (*Nixtla.settable, "normalise", "layers", "heads", "feed_forward", "dropout")

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        drawn = super().suggest(trial, task)
        if task.walks:
            return drawn
        return {
            **drawn,
            "normalise": trial.suggest_categorical("normalise", [True, False]),
            "layers": trial.suggest_int("layers", 1, 3),
            "dropout": trial.suggest_float("dropout", 0.0, 0.3, step=0.1),
        }

    def sizes(self, params: Params) -> tuple[int, int, int, int]:
        """The width, the layers, the heads and the width of the feed-forward part."""
        width = params["width"]
        heads = count(params, "heads", max(1, min(width // 8, 16)))
        if width % heads:
            raise SettingError(f"width must be a multiple of heads, and {width} is none of {heads}")
        return width, count(params, "layers", 1 + width // 64), heads, count(params, "feed_forward", 2 * width)


class PatchTST(_Transformer):
    """A transformer over patches of the window (neuralforecast)."""

    level_defaults: ClassVar[Params] = {**Nixtla.level_defaults, "normalise": True, "layers": 2, "dropout": 0.2}
    settable = (*_Transformer.settable, "patch_length", "stride")

    def model(self, params: Params, channels: int, **common: Any) -> Any:
        (width, layers, heads, feed_forward), quarter = self.sizes(params), max(1, params["lookback"] // 4)
        patch = count(params, "patch_length", min(quarter, _PATCH) if "normalise" in params else quarter)
        model = models.PatchTST(
            encoder_layers=layers,
            n_heads=heads,
            hidden_size=width,
            linear_hidden_size=feed_forward,
            patch_len=patch,
            stride=count(params, "stride", patch),
            dropout=params.get("dropout", 0.0),
            fc_dropout=params.get("dropout", 0.0),
            revin=params.get("normalise", False),
            revin_subtract_last=False,
            **common,
        )
        return with_own_dropout(model)


class ITransformer(Multivariate, _Transformer):
    """A transformer whose tokens are the series' channels (neuralforecast)."""

    level_defaults: ClassVar[Params] = {**PatchTST.level_defaults, "width": 128, "learning_rate": 1e-3, "dropout": 0.1}

    def model(self, params: Params, channels: int, **common: Any) -> Any:
        width, layers, heads, feed_forward = self.sizes(params)
        model = models.iTransformer(
            n_series=channels,
            e_layers=layers,
            n_heads=heads,
            hidden_size=width,
            d_ff=feed_forward,
            dropout=params.get("dropout", 0.0),
            use_norm=params.get("normalise", False),
            **common,
        )
        return with_own_dropout(model)
