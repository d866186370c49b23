"""DeepAR: an autoregressive LSTM that gives each next change a Student-t distribution."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch
from scipy.special import stdtrit
from torch import Tensor, nn
from torch.nn import functional
from torch.quasirandom import SobolEngine

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import chunks, split_for_early_stopping, spread, trailing
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.loss import Loss
from leaderboard.protocol.task import Task

from .base import FIRST_GAIN, NetworkAdapter
from .one_pass import OnePass
from .recurrent import LSTM
from .training import Member, Recipe

_PATHS = 256
_ORIGINS_AT_ONCE = 16  # their paths' states then fit the processor's cache
_MIN_SCALE = 1e-2  # of a usual change: a series that often stands still would take the likelihood to infinity


class StudentLSTM(nn.Module):
    """Scores its own window: the negative log-likelihood of each change but the first, given those before."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.recurrent, self.head = LSTM(1, width), nn.Linear(width, 2)
        self.gain = nn.Parameter(torch.tensor(FIRST_GAIN))
        self.log_spare_degrees = nn.Parameter(torch.tensor(1.0))

    def degrees(self) -> Tensor:
        """Of freedom. Above 2, so that a change has a variance."""
        return 2 + self.log_spare_degrees.exp()

    def centre_and_scale(self, states: Tensor) -> tuple[Tensor, Tensor]:
        centre, scale = self.head(states).unbind(-1)
        return self.gain * centre, _MIN_SCALE + functional.softplus(scale)

    def forward(self, windows: Tensor) -> Tensor:
        # Written out, since torch's distributions copy constants to the device, which a CUDA graph forbids.
        centre, scale = self.centre_and_scale(self.recurrent(windows[:, :-1]))
        degrees, squares = self.degrees(), ((windows[:, 1:, 0] - centre) / scale).square()
        constant = (torch.pi * degrees).log() / 2 + (degrees / 2).lgamma() - ((degrees + 1) / 2).lgamma()
        return constant + scale.log() + (degrees + 1) / 2 * (squares / degrees).log1p()

    def paths(self, windows: Tensor, shocks: Tensor) -> Tensor:
        """The changes that follow each window under each path of shocks: batch × paths × steps."""
        lstm = self.recurrent.lstm
        state = tuple(part.repeat_interleave(len(shocks), dim=1) for part in lstm(windows)[1])
        changes: list[Tensor] = []
        for shock in shocks.repeat(len(windows), 1).unbind(1):
            if changes:
                state = lstm(changes[-1][:, None, None], state)[1]
            centre, scale = self.centre_and_scale(state[0][0])
            changes.append(centre + scale * shock)
        return torch.stack(changes, dim=1).view(len(windows), *shocks.shape)


@dataclass
class SampledPaths(OnePass):
    """Every origin gets the same draws, made in the fit, so a forecast depends on its window alone."""

    network: StudentLSTM
    task: Task
    lookback: int
    unit: float  # 0 for a series that never moved
    uniforms: Floats  # half of the paths × steps; the other half mirrors them

    def distribution(self, history: Series, origins: Rows, levels: Floats) -> tuple[Floats, Floats]:
        windows = trailing((self.task.changes(history) / (self.unit or 1)).astype(np.float32)[:, None], self.lookback)
        points, quantiles = [], []
        with torch.inference_mode():
            half = torch.from_numpy(stdtrit(self.network.degrees().item(), self.uniforms)).float()
            for rows in chunks(origins, _ORIGINS_AT_ONCE):
                steps = self.network.paths(torch.from_numpy(windows[rows]), torch.cat([half, -half]))
                paths = self.unit * steps.double().cumsum(dim=2).numpy()[..., np.array(self.task.horizons) - 1]
                points.append(self.task.loss_definition.best_constant(paths, axis=1))
                quantiles.append(np.moveaxis(np.quantile(paths, levels, axis=1, method="hazen"), 0, -1))
        return np.concatenate(points), np.concatenate(quantiles)


@seasonally_adjusted
class DeepAR(NetworkAdapter):
    """An autoregressive LSTM with a Student-t likelihood; its quantiles come from sampled paths."""

    targets = ("change",)  # it sums sampled steps
    defaults: ClassVar[Params] = {"lookback": 32, "width": 16, "learning_rate": 1e-2}

    @classmethod
    def pooled(cls) -> None:
        """The pooled form of a network learns point forecasts, and this one learns a distribution."""

    def network(self, task: Task, params: Params, channels: int) -> StudentLSTM:
        return StudentLSTM(params["width"])

    def supports_loss(self, loss: Loss) -> bool:
        """It learns a distribution, and forecasts whatever has the least loss on its sampled paths."""
        return True

    def recipe(self, task: Task, params: Params) -> Recipe:
        """A window runs on through the horizons. All of it trains, and only that part is scored to stop early."""
        usual, reach = super().recipe(task, params), max(task.horizons)
        return replace(
            usual,
            lookback=usual.lookback + reach,
            training_loss=lambda losses, _: losses,
            stopping_loss=lambda losses, _: losses[..., -reach:],
        )

    def prepared(self, past: Series, task: Task, params: Params, seed: int) -> tuple[Member, SampledPaths]:
        training, stopping = split_for_early_stopping(past, task, first=params["lookback"])
        changes, reach = task.changes(past), max(task.horizons)
        unit = float(spread(changes[1:]))
        torch.default_generator.manual_seed(seed)
        network = self.network(task, params, 1)
        inputs = (changes / unit).astype(np.float32)[:, None]
        # The network's output is already the loss, so nothing is to be taken from it.
        member = Member(network, inputs, np.zeros_like(inputs), training + reach, stopping + reach, seed)
        # Each step's draws are the middles of equally likely strata, in the order of a scrambled Sobol sequence.
        sobol = SobolEngine(reach, scramble=True, seed=seed)  # type: ignore[no-untyped-call]
        order = sobol.draw(_PATHS // 2).numpy().argsort(axis=0).argsort(axis=0)
        uniforms = (2 * order + 0.5) / _PATHS
        return member, SampledPaths(network, task, params["lookback"], unit * bool(changes.any()), uniforms)
