"""Any network, trained once on many series, each in the unit of its own recent changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.input_search import needs_inputs
from leaderboard.features.pooling import running_scale, shares, unit_bars
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import spread
from leaderboard.protocol.adapter import Forecaster, Params, PooledAdapter, channels_read
from leaderboard.protocol.task import Task

from .base import NetworkAdapter, TrainedNetwork
from .training import Member, train
from .windowed import WindowAdapter


@dataclass(frozen=True)
class PooledNetwork:
    """Holds nothing of any one series, so it serves those that it never saw."""

    in_units: TrainedNetwork
    task: Task

    def predict(self, history: Series, origins: Rows) -> Floats:
        return self.in_units.predict(history, origins) * running_scale(history, self.task)[origins, None]


@seasonally_adjusted
class PooledNetworkAdapter(PooledAdapter, NetworkAdapter):
    """Comes before a network's own adapter among the bases of its pooled form."""

    targets: ClassVar[tuple[str, ...]] = ("change",)  # the labels are scaled and clipped by the size of the changes

    def fit_pooled(self, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> Forecaster:
        if isinstance(self, WindowAdapter) and needs_inputs((), task, params):
            return self.fit_on_inputs([pasts], task, params, [seed])[0]
        recipe = self.recipe(task, params)
        member, forecaster = self.prepared_pool(pasts, task, params, seed)
        train([member], recipe)
        return forecaster

    def prepared_pool(
        self, pasts: Sequence[Series], task: Task, params: Params, seed: int
    ) -> tuple[Member, PooledNetwork]:
        """The series end to end as one member. No row is drawn whose window would reach the series before."""
        longest = max(pasts, key=len)

        def in_units(series: Series) -> Series:
            """With the same channels, whichever the series has."""
            bars = unit_bars(series, task, longest.covariates)
            return replace(bars, channels={label: bars.channels[label] for label in channels_read(self.reads, bars)})

        def encode(series: Series, start: int) -> Floats:
            return np.asarray(encoder(in_units(series), start))

        parts = shares(pasts, task, first=self.burn_in(longest, params) + params["lookback"] - 1)
        encoder = self.encoder(in_units(longest), replace(task, transform="identity"), params)
        starts = np.cumsum([0, *(len(part.labels) for part in parts[:-1])])
        labels = task.scored(np.concatenate([part.labels for part in parts]))
        inputs = np.concatenate([encode(part.past, 0)[: len(part.labels)] for part in parts], dtype=np.float32)
        member = Member(
            network := self.seeded_network(task, params, inputs.shape[1], seed),
            inputs,
            (labels / spread(labels)).astype(np.float32),
            np.concatenate([start + part.training for start, part in zip(starts, parts, strict=True)]),
            np.concatenate([start + part.stopping for start, part in zip(starts, parts, strict=True)]),
            seed,
        )
        scale = spread(labels) * labels.any(axis=0)
        trained = TrainedNetwork(network, task, encode, params["lookback"], scale, None, self.windows_at_once)
        return member, PooledNetwork(trained, task)
