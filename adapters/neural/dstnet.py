"""DSTNet (Bohra and Vishwakarma, arXiv 2610.09654), and its ablations."""

from math import prod
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .fusion import INDICATORS, FusionAdapter
from .layers import Attention, SoftmaxPooling

_DAYS, _SCALES, _FEATURES = 1, 2, 3  # the trajectory's axes, after the batch


class Stream(nn.Module):
    """Attention across some axes of the trajectory, whose other axes make up each token."""

    def __init__(self, shape: dict[int, int], across: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.order = (0, *across, *(axis for axis in shape if axis not in across))
        self.tokens = prod(shape[axis] for axis in across)
        self.embed = nn.Linear(prod(shape.values()) // self.tokens, width // 2)
        self.positions = nn.Parameter(0.02 * torch.randn(self.tokens, width // 2))
        self.read = nn.Sequential(Attention(width // 2, width // 4), SoftmaxPooling(width // 2))

    def forward(self, trajectory: Tensor) -> Tensor:
        tokens = trajectory.permute(self.order).reshape(len(trajectory), self.tokens, -1)
        output: Tensor = self.read(self.embed(tokens) + self.positions)
        return output


class TrajectoryBranch(nn.Module):
    """Streams over the Morlet magnitudes of the last `days` rows."""

    def __init__(self, days: int, scales: int, streams: tuple[tuple[int, ...], ...], width: int) -> None:
        super().__init__()
        self.days = days
        shape = {_DAYS: days, _SCALES: scales, _FEATURES: INDICATORS}
        self.streams = nn.ModuleList(Stream(shape, across, width) for across in streams)
        self.dense = nn.Linear(len(streams) * (width // 2), width // 2)

    def forward(self, spectrum: Tensor) -> Tensor:
        trajectory = spectrum[:, -self.days :]
        return functional.relu(self.dense(torch.cat([stream(trajectory) for stream in self.streams], dim=1)))


class Heads(nn.Linear):
    """One linear head for each horizon, on that horizon's own mixture."""

    def forward(self, input: Tensor) -> Tensor:
        return (input * self.weight).sum(dim=2) + self.bias


class DSTNet(FusionAdapter):
    """CNN-BiLSTM on denoised bars, gated with attention over days and scales."""

    scales = (1, 2, 3, 5, 8, 13, 21, 32)
    streams: ClassVar[tuple[tuple[int, ...], ...]] = ((_DAYS,), (_SCALES,))
    last_day_only = False

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        width, horizons = params["width"], len(task.horizons)
        days = 1 if self.last_day_only else params["lookback"]
        spectral = TrajectoryBranch(days, len(self.scales), self.streams, width)
        return self.fused(params, spectral, horizons, Heads(width // 2, horizons))


class Published(DSTNet):
    """dstnet with WaVeFuse's published sizes and z-scored levels; not tuned."""

    published_inputs = published_sizes = True


class Static(DSTNet):
    """dstnet on the last day's magnitudes alone."""

    last_day_only = True
    streams = ((_SCALES,),)


class EqualGate(DSTNet):
    """dstnet with both branches weighed alike."""

    learned_gate = False


class NoBurnIn(DSTNet):
    """dstnet that also learns from the first 192 rows."""

    drops_burn_in = False


class Joint(DSTNet):
    """dstnet with one attention over every day and scale."""

    streams = ((_DAYS, _SCALES),)
