"""One GRU for many series, each in the unit of its own recent changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.pooling import running_scale, shares, unit_changes
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import spread
from leaderboard.protocol.adapter import Params, PooledAdapter
from leaderboard.protocol.task import Task

from .base import TrainedNetwork
from .sequence import GRULayers
from .training import Member, train


@dataclass(frozen=True)
class PooledNetwork:
    """Holds nothing of any one series, so it serves those that it never saw."""

    in_units: TrainedNetwork
    task: Task

    def predict(self, history: Series, origins: Rows) -> Floats:
        return self.in_units.predict(history, origins) * running_scale(history, self.task)[origins, None]


@seasonally_adjusted
class PooledGRU(GRULayers, PooledAdapter):
    """One GRU fitted on the changes of all series."""

    def fit_pooled(self, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> PooledNetwork:
        recipe = self.recipe(task, params)
        member, forecaster = self.prepared(pasts, task, params, seed)
        train([member], recipe)
        return forecaster

    def prepared(self, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> tuple[Member, PooledNetwork]:
        """The series end to end as one member. No row is drawn whose window would reach the series before."""

        def encode(series: Series, start: int) -> Floats:
            return unit_changes(series, task)[start:, None]

        parts = shares(pasts, task, first=params["lookback"])
        starts = np.cumsum([0, *(len(part.labels) for part in parts[:-1])])
        labels = task.scored(np.concatenate([part.labels for part in parts]))
        network = self.seeded_network(task, params, 1, seed)
        member = Member(
            network,
            np.concatenate([encode(part.past, 0)[: len(part.labels)] for part in parts], dtype=np.float32),
            (labels / spread(labels)).astype(np.float32),
            np.concatenate([start + part.training for start, part in zip(starts, parts, strict=True)]),
            np.concatenate([start + part.stopping for start, part in zip(starts, parts, strict=True)]),
            seed,
        )
        scale = spread(labels) * labels.any(axis=0)
        return member, PooledNetwork(TrainedNetwork(network, task, encode, params["lookback"], scale), task)
