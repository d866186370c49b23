"""What WaVeFuse and DSTNet have in common: a time branch and a spectral branch, mixed by a gate."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from leaderboard.data.series import Series
from leaderboard.features import indicators, morlet
from leaderboard.features.bars import OHLCV
from leaderboard.features.wavelet_inputs import Denoiser, WaveletInputs, WaveletSettings
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .base import Encoder, NetworkAdapter
from .layers import ConvBiLSTM, Gate
from .training import Penalty

if TYPE_CHECKING:
    import optuna

INDICATORS = len(indicators.NAMES)
PUBLISHED: Params = {"lookback": 20, "width": 64, "learning_rate": 1e-3, "batch_size": 32}


class FusionNetwork(nn.Module):
    """`spectral` maps batch × days × scales × indicators to half the width; `decoder` takes the gate's mixtures."""

    def __init__(self, bars: int, width: int, spectral: nn.Module, mixer: Gate, decoder: nn.Module, levels: bool):
        super().__init__()
        self.bars, self.levels = bars, levels
        self.time, self.spectral, self.mixer, self.decoder = ConvBiLSTM(bars, width), spectral, mixer, decoder

    def forward(self, windows: Tensor) -> Tensor:
        output: Tensor = self.decoder(self.mixer(*self._branches(windows)))
        return output

    def gate(self, windows: Tensor) -> Tensor:
        """The spectral branch's weight."""
        return self.mixer.weight(*self._branches(windows))

    def _branches(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        bars, spectrum = windows[..., : self.bars], windows[..., self.bars :]
        return self.time(bars if self.levels else _paths(bars)), self.spectral(
            torch.unflatten(spectrum, 2, (-1, INDICATORS))
        )


def _paths(shapes: Tensor) -> Tensor:
    """The close as its ratio to the origin's, from its changes; the bar's other channels as they are."""
    close = shapes[..., :1].cumsum(dim=1)
    return torch.cat([(close - close[:, -1:]) / shapes.shape[1] ** 0.5, shapes[..., 1:]], dim=2)


class FusionAdapter(NetworkAdapter):
    """A subclass's ablations are the class attributes that it changes."""

    reads = OHLCV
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

    def training_loss(self, task: Task) -> Penalty:
        return lambda errors: functional.huber_loss(errors, torch.zeros_like(errors), reduction="none")

    def describe(self, task: Task, params: Params) -> Mapping[str, Any]:
        inputs = "z-scored levels" if self.published_inputs else "free of the level"
        return {"denoiser": self.denoiser, "morlet_scales": list(self.scales), "inputs": inputs}

    def fused(self, params: Params, channels: int, spectral: nn.Module, gates: int, decoder: nn.Module) -> nn.Module:
        bars, width = channels - INDICATORS * max(1, len(self.scales)), params["width"]
        mixer = Gate(width // 2, gates, self.learned_gate)
        return FusionNetwork(bars, width, spectral, mixer, decoder, self.published_inputs)
