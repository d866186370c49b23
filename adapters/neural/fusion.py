"""What WaVeFuse and DSTNet have in common: a time branch and a spectral branch, mixed by a gate."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import sqrt
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from leaderboard.data.series import Series
from leaderboard.features import indicators, morlet
from leaderboard.features.bars import OHLCV
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.wavelet_inputs import BAR_COLUMNS, Denoiser, WaveletInputs, WaveletSettings
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.parameter_checks import SettingError
from leaderboard.protocol.task import Task

from .base import Encoder, NetworkAdapter
from .layers import ConvBiLSTM, Gate
from .training import Recipe

if TYPE_CHECKING:
    import optuna

INDICATORS = len(indicators.NAMES)
# Magnitudes have no sign, and in hundreds of columns they mostly offer noise to fit. Damping their branch lets
# the time branch learn first; the branch's weights can still grow to undo it.
_SPECTRAL_DAMPING = 0.1
PUBLISHED: Params = {"lookback": 20, "width": 64, "learning_rate": 1e-3, "batch_size": 32}


class FusionNetwork(nn.Module):
    """`spectral` maps batch × days × scales × indicators to half the width; `decoder` takes the gate's mixtures."""

    def __init__(self, width: int, spectral: nn.Module, mixer: Gate, decoder: nn.Module, published: bool):
        super().__init__()
        self.published = published
        self.time, self.spectral, self.mixer, self.decoder = ConvBiLSTM(BAR_COLUMNS, width), spectral, mixer, decoder

    def forward(self, windows: Tensor) -> Tensor:
        output: Tensor = self.decoder(self.mixer(*self._branches(windows)))
        return output

    def gate(self, windows: Tensor) -> Tensor:
        """The spectral branch's weight."""
        return self.mixer.weight(*self._branches(windows))

    def _branches(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        bars, spectrum = windows[..., :BAR_COLUMNS], windows[..., BAR_COLUMNS:]
        spectral = self.spectral(torch.unflatten(spectrum, 2, (-1, INDICATORS)))
        return (
            (self.time(bars), spectral) if self.published else (self.time(_paths(bars)), _SPECTRAL_DAMPING * spectral)
        )


def _paths(shapes: Tensor) -> Tensor:
    """From `bar_shapes`: prices as log ratios to the origin's close, and volume as logs less the window's mean."""
    close, volume = shapes[..., :1].cumsum(dim=1), shapes[..., -1:].cumsum(dim=1)
    close = close - close[:, -1:]
    paths = torch.cat([close, close + shapes[..., 1:-1], volume - volume.mean(dim=1, keepdim=True)], dim=2)
    return paths / sqrt(shapes.shape[1])


def _huber(forecast: Tensor, labels: Tensor) -> Tensor:
    errors = forecast - labels
    return functional.huber_loss(errors, torch.zeros_like(errors), reduction="none")


@seasonally_adjusted
class FusionAdapter(NetworkAdapter):
    """A subclass's ablations are the class attributes that it changes."""

    reads = OHLCV
    settable = (*NetworkAdapter.settable, "huber")
    defaults: ClassVar[Params] = {"lookback": 20, "width": 64, "learning_rate": 1e-2}

    scales: ClassVar[tuple[int, ...]]
    denoiser: ClassVar[Denoiser] = "endpoint"
    learned_gate = True
    drops_burn_in = True
    published_inputs = False
    published_sizes = False

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return PUBLISHED if self.published_sizes else super().suggest(trial, task)

    def lookbacks(self, task: Task) -> Sequence[int]:
        """The published 20 rows and the suite's short windows: an LSTM's cost grows with every row."""
        return sorted({max(3, min(20, max(task.lookbacks))), *(rows for rows in task.lookbacks if 3 <= rows <= 32)})

    def widths(self, task: Task) -> Sequence[int]:
        return [width for width in (8, 16, 32, 64) if width <= max(8, task.max_width // 2)]

    def burn_in(self, past: Series, params: Params) -> int:
        return morlet.REACH * max(self.scales) if self.scales and self.drops_burn_in else 1

    def encoder(self, past: Series, task: Task, params: Params) -> Encoder:
        settings = WaveletSettings(task.transform, self.scales, self.denoiser, self.published_inputs)
        return WaveletInputs(past, settings, self.burn_in(past, params))

    def recipe(self, task: Task, params: Params) -> Recipe:
        """The papers train on Huber's loss. So do the `-published` variants, and any given `huber = true`."""
        recipe = super().recipe(task, params)
        if not isinstance(huber := params.get("huber", self.published_sizes), bool):
            raise SettingError(f"huber must be true or false, not {huber!r}")
        return replace(recipe, training_loss=_huber) if huber else recipe

    def describe(self, task: Task, params: Params) -> Mapping[str, Any]:
        inputs = "z-scored levels" if self.published_inputs else "free of the level"
        return {"denoiser": self.denoiser, "morlet_scales": list(self.scales), "inputs": inputs}

    def fused(self, params: Params, spectral: nn.Module, gates: int, decoder: nn.Module) -> nn.Module:
        width = params["width"]
        mixer = Gate(width // 2, gates, self.learned_gate)
        return FusionNetwork(width, spectral, mixer, decoder, self.published_inputs)
