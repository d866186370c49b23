"""The usual sequence networks, each on the window of changes with one linear head for all horizons."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from leaderboard.arrays import Floats
from leaderboard.data.series import Series
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import spread, trailing
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .base import Encoder, LoopAdapter, NetworkAdapter
from .layers import HEADS, Attention, Convolution, SoftmaxPooling
from .recurrent import GRU, LSTM

_HAAR_LEVELS = 4
_RECURRENT_DEFAULTS: Params = {"lookback": 32, "width": 16, "learning_rate": 1e-2}


class LastStep(nn.Module):
    def forward(self, states: Tensor) -> Tensor:
        return states[:, -1]


class GRULayers(LoopAdapter):
    defaults: ClassVar[Params] = _RECURRENT_DEFAULTS

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        return nn.Sequential(GRU(channels, params["width"]), nn.Linear(params["width"], len(task.horizons)))


@seasonally_adjusted
class PlainGRU(GRULayers, NetworkAdapter):
    """A GRU on the window of changes."""


@seasonally_adjusted
class PlainLSTM(NetworkAdapter):
    """An LSTM on the window of changes."""

    defaults: ClassVar[Params] = _RECURRENT_DEFAULTS

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        width = params["width"]
        return nn.Sequential(LSTM(channels, width), LastStep(), nn.Linear(width, len(task.horizons)))


class ConvLSTM(PlainLSTM):
    """A causal convolution of the changes, then an LSTM."""

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        width = params["width"]
        return nn.Sequential(
            nn.ZeroPad2d((0, 0, 2, 0)), Convolution(channels, width), super().network(task, params, width)
        )


def haar_bands(changes: Floats) -> Floats:
    """The one-sided, undecimated Haar transform: rows × (details from the finest, then the smooth).

    A row's bands add up to it, and read no later row.
    """
    smooths = np.column_stack([trailing(changes, 2**level).mean(axis=1) for level in range(_HAAR_LEVELS + 1)])
    return -np.diff(smooths, axis=1, append=0.0)


class WaveletRNN(PlainLSTM):
    """An LSTM on the causal Haar wavelet bands of the changes."""

    def burn_in(self, past: Series, params: Params) -> int:
        return 1 << _HAAR_LEVELS

    def encoder(self, past: Series, task: Task, params: Params) -> Encoder:
        scale = spread(haar_bands(task.changes(past))[self.burn_in(past, params) :])
        return lambda series, start: haar_bands(task.changes(series))[start:] / scale


class EncoderBlock(nn.Module):
    """Attention, then a feed-forward layer with its own residual and layer norm."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = Attention(width, max(1, width // HEADS), dropout=0.1)
        self.feed_forward = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = self.attention(tokens)
        output: Tensor = self.norm(tokens + self.feed_forward(tokens))
        return output


class RowTokens(nn.Module):
    """A token for each row: its embedding plus a learned one of its position, which starts as sinusoids."""

    def __init__(self, length: int, channels: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(channels, width, bias=False)
        columns = torch.arange(width)
        angles = torch.arange(length).flip(0)[:, None] / 10_000 ** (columns // 2 * 2 / width)
        self.positions = nn.Parameter(torch.where(columns % 2 == 0, angles.sin(), angles.cos()))

    def forward(self, windows: Tensor) -> Tensor:
        tokens: Tensor = self.embed(windows) + self.positions
        return tokens


@seasonally_adjusted
class Transformer(NetworkAdapter):
    """A transformer encoder with a token for each change in the window."""

    defaults: ClassVar[Params] = {"lookback": 32, "width": 16, "learning_rate": 1e-2}

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        width = params["width"]
        return nn.Sequential(
            RowTokens(params["lookback"], channels, width),
            *(EncoderBlock(width) for _ in range(1 + width // 64)),
            SoftmaxPooling(width),
            nn.Linear(width, len(task.horizons)),
        )
