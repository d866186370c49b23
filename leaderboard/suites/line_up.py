"""The models that suit the data, for a suite that names none. Only the rows before the test have a say."""

from collections.abc import Sequence
from typing import NamedTuple

from leaderboard.data.series import Series
from leaderboard.protocol.task import Task
from leaderboard.suites.structure import is_intermittent
from leaderboard.suites.suite import AUTO, ENSEMBLE
from leaderboard.words import listed

_MIN_POOL = 3  # series
_MAX_ALONE = 20  # series, for a network or a tuned model that is fitted to each by itself
_MAX_TREE_FORECASTS = 500_000  # trees take a step for each one, where the other models give all horizons at once
_MAX_ARIMA_ROWS = 2_000  # of all series together


class LineUpChoice(NamedTuple):
    models: tuple[str, ...]
    kind: str  # of the data

    def __str__(self) -> str:
        return f"The line-up suits {self.kind}: {listed(self.models)}. --models chooses another."


def suited_models(pasts: Sequence[Series], task: Task, forecasts: int) -> LineUpChoice | None:
    """None for a few series that move like random walks, which get the line-up of `indices`."""
    count = len(pasts)
    if task.walks:
        if count <= _MAX_ALONE or not task.forecasts_change:
            return None
        names = ["ridge", "ridge-pooled", "lightgbm-pooled", "mlp-pooled", "gru-pooled"]
        return LineUpChoice((*names, ENSEMBLE, AUTO), f"{count:,} series that move like random walks")
    learners = ["ridge", *["lightgbm"] * (forecasts <= _MAX_TREE_FORECASTS), "mlp"]
    names = learners if count < _MIN_POOL else [f"{name}-pooled" for name in learners]
    names += ["ridge"] * (_MIN_POOL <= count <= _MAX_ALONE)
    if is_intermittent(pasts):
        return LineUpChoice((*names, "croston", ENSEMBLE, AUTO), f"{_series(count)} of demand that is often zero")
    names += ["ets", "theta", *["mstl"] * (len(task.seasons) > 1)]
    names += ["arima"] * (sum(map(len, pasts)) <= _MAX_ARIMA_ROWS)
    cycles = f"with a season of {listed(list(map(str, task.seasons)))} rows" if task.seasons else "without a season"
    return LineUpChoice((*names, ENSEMBLE, AUTO), f"{_series(count)} {cycles}")


def _series(count: int) -> str:
    return f"{count:,} series" if count > 1 else "a series"
