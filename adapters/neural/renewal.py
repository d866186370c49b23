"""A sequence regressor for epidemic counts."""

from typing import ClassVar

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.series import Series
from leaderboard.features.bars import covariate_columns
from leaderboard.features.scaling import Standardiser
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import trailing
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task
from leaderboard.protocol.units import count_unit

from .base import Encoder, NetworkAdapter
from .sequence import GRULayers

_DELAY, _WEEK = 7, 7  # rows


def log_renewal_ratio(counts: Floats) -> Floats:
    """The log of one week's counts over the week before's, ending a reporting delay ago; NaN until both exist.

    One is added to each sum, and a negative sum counts as none, so that it is always defined.
    """
    rows = _DELAY + 2 * _WEEK
    older, newer = np.log1p(trailing(counts, rows)[:, : 2 * _WEEK].reshape(-1, 2, _WEEK).sum(axis=2).clip(min=0)).T
    return np.where(np.arange(len(counts)) >= rows - 1, newer - older, np.nan)


@seasonally_adjusted
class RenewalGRU(GRULayers, NetworkAdapter):
    """A GRU on changes, covariates and the causal renewal ratio."""

    reads = ("close", "covariates")
    defaults: ClassVar[Params] = {"lookback": 14, "width": 16, "learning_rate": 1e-2}

    def encoder(self, past: Series, task: Task, params: Params) -> Encoder:
        unit = past.unit if task.transform == "signed-log" else count_unit(past.values) or 1.0

        def others(series: Series) -> Floats:
            return np.column_stack([log_renewal_ratio(series.values / unit), covariate_columns(series)])

        changes, scores = super().encoder(past, task, params), Standardiser.fitted(others(past))
        return lambda series, start: np.hstack([changes(series, start), scores(others(series)[start:])])
