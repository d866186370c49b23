"""Residual causal temporal convolutional networks."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from leaderboard.features import dual_tree
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .base import NetworkAdapter


class LastPositionTCN(nn.Module):
    """The last position of a TCN with kernel 2 and dilations 1, 2, 4, … that cover the window.

    That position depends on every second one of the layer below, so each block takes neighbouring pairs and
    halves the length: the same output for a fraction of the work.
    """

    def __init__(self, length: int, channels: int, width: int) -> None:
        super().__init__()
        depth = (length - 1).bit_length()
        self.padding = 2**depth - length
        self.embed = nn.Linear(channels, width, bias=False)
        self.filters = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(depth))
        self.shortcuts = nn.ModuleList(nn.Linear(2 * width, width, bias=False) for _ in range(depth))
        # A block starts as little more than a sum of the pair that keeps the size of noise. Any offset would
        # grow with the depth instead, and a long window would start far from persistence.
        with torch.no_grad():
            for parameter in self.filters.parameters():
                parameter.mul_(0.1)
            for shortcut in self.shortcuts:
                shortcut.get_parameter("weight").copy_(torch.eye(width).repeat(1, 2) * 0.5**0.5)

    def forward(self, windows: Tensor) -> Tensor:
        state: Tensor = self.embed(functional.pad(windows, (0, 0, self.padding, 0)))
        for convolution, shortcut in zip(self.filters, self.shortcuts, strict=True):
            pairs = state.reshape(len(state), state.shape[1] // 2, -1)
            state = shortcut(pairs) + functional.relu(convolution(pairs))
        return state[:, 0]


class WaveletBranch(nn.Module):
    """A TCN on the window's dual-tree coefficients: each band of each tree is a channel on the finest band's grid."""

    def __init__(self, length: int, width: int) -> None:
        super().__init__()
        sizes = 2 * dual_tree.band_lengths(length)
        positions = np.arange(sizes[0])[:, None] * sizes // sizes[0] + np.cumsum([0, *sizes[:-1]])
        self.matrix = nn.Buffer(torch.tensor(dual_tree.dual_tree_matrix(length), dtype=torch.float32), persistent=False)
        self.positions = nn.Buffer(torch.from_numpy(positions), persistent=False)
        self.tcn = LastPositionTCN(sizes[0], len(sizes), width)

    def forward(self, windows: Tensor) -> Tensor:
        state: Tensor = self.tcn((windows[..., 0] @ self.matrix)[:, self.positions])
        return state


class Branches(nn.Module):
    def __init__(self, branches: list[nn.Module], width: int, horizons: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)
        self.head = nn.Linear(len(branches) * width, horizons)

    def forward(self, windows: Tensor) -> Tensor:
        output: Tensor = self.head(torch.cat([branch(windows) for branch in self.branches], dim=1))
        return output


@seasonally_adjusted
class _TCN(NetworkAdapter):
    defaults: ClassVar[Params] = {"lookback": 32, "width": 16, "learning_rate": 3e-3}
    raw, wavelet = False, False

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        length, width = params["lookback"], params["width"]
        branches: list[nn.Module] = [LastPositionTCN(length, channels, width)] if self.raw else []
        branches += [WaveletBranch(length, width)] if self.wavelet else []
        return Branches(branches, width, len(task.horizons))

    def describe(self, task: Task, params: Params) -> Mapping[str, Any]:
        width = 2 * dual_tree.padded_length(params["lookback"])
        return {"transform": dual_tree.DESCRIPTION, "transform_width": width} if self.wavelet else {}


class RawTCN(_TCN):
    """A residual causal TCN on the window of changes."""

    raw = True


class WaveletTCN(_TCN):
    """A TCN on the window's dual-tree complex wavelet coefficients."""

    wavelet = True


class DualTCN(_TCN):
    """One TCN on the changes and one on their wavelet coefficients."""

    raw = wavelet = True
