"""Residual causal temporal convolutional networks."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .neural.base import NetworkAdapter
from .neural.training import Penalty


class LastPositionTCN(nn.Module):
    """The last position of a TCN with kernel 2 and dilations 1, 2, 4, … that cover the window.

    That position depends on every second one of the layer below, so each block takes neighbouring pairs and
    halves the length: the same output for a fraction of the work.
    """

    def __init__(self, length: int, channels: int, width: int) -> None:
        super().__init__()
        depth = (length - 1).bit_length()
        self.padding = 2**depth - length
        self.embed = nn.Linear(channels, width)
        self.filters = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(depth))
        self.shortcuts = nn.ModuleList(nn.Linear(2 * width, width, bias=False) for _ in range(depth))
        with torch.no_grad():
            for shortcut in self.shortcuts:
                shortcut.get_parameter("weight").copy_(torch.eye(width).repeat(1, 2) * 0.5**0.5)

    def forward(self, windows: Tensor) -> Tensor:
        state: Tensor = self.embed(functional.pad(windows, (0, 0, self.padding, 0)))
        for convolution, shortcut in zip(self.filters, self.shortcuts, strict=True):
            pairs = state.reshape(len(state), state.shape[1] // 2, -1)
            state = shortcut(pairs) + functional.relu(convolution(pairs))
        return state[:, 0]


class RawTCN(NetworkAdapter):
    """A residual causal TCN on the window of changes."""

    defaults: ClassVar[Params] = {"lookback": 32, "width": 16, "learning_rate": 3e-3}

    def training_loss(self, task: Task) -> Penalty:
        return torch.square

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        width = params["width"]
        return nn.Sequential(LastPositionTCN(params["lookback"], channels, width), nn.Linear(width, len(task.horizons)))
