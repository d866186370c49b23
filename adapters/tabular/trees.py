"""What the libraries of gradient-boosted trees share: inputs, parameters and early stopping."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.bars import OHLCV
from leaderboard.features.pooling import running_scale, shares, unit_bars
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.tabular import table_features
from leaderboard.features.windows import split_for_early_stopping, spread
from leaderboard.protocol.adapter import Adapter, Forecaster, Params, PooledAdapter
from leaderboard.protocol.loss import Loss
from leaderboard.protocol.task import Task

if TYPE_CHECKING:
    import optuna

CHECK_EVERY = 5  # rounds
SAMPLED_SHARE = 0.5  # of the rows and of the columns, for each tree
BINS = 63

Table = NDArray[np.float32]
Trees = Callable[[Table], Floats]
"""One horizon's forecast for each row of features."""


@dataclass(frozen=True)
class Examples:
    features: Table
    labels: Floats  # rows × horizons, of about unit size


@seasonally_adjusted
class Boosted(Adapter):
    """One model a horizon, on lags, rolling statistics and indicators."""

    reads: ClassVar[tuple[str, ...]] = (*OHLCV, "covariates")
    targets: ClassVar[tuple[str, ...]] = ("any",)
    stochastic = True  # through row and column sampling
    defaults: ClassVar[Params] = {"lookback": 64, "learning_rate": 0.04, "num_leaves": 4, "leaf_share": 0.03}
    settable = ("patience",)
    library: ClassVar[str]  # its key among a loss's `objectives`

    @abstractmethod
    def boosted(self, training: Examples, stopping: Examples, task: Task, params: Params, seed: int) -> Iterator[Trees]:
        """The trees of each horizon, up to the round that does best on the early-stopping rows."""

    def supports_loss(self, loss: Loss) -> bool:
        return self.library in loss.objectives and loss.degree is not None  # the labels are rescaled

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {
            "lookback": trial.suggest_categorical("lookback", task.lookbacks),
            "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.2, log=True),
            "num_leaves": trial.suggest_int("num_leaves", 2, task.max_width // 2, log=True),
            "leaf_share": trial.suggest_float("leaf_share", 0.005, 0.1, log=True),
        }

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        def features(series: Series) -> Table:
            return table_features(series, task.transform, params["lookback"])

        rows, labels = split_for_early_stopping(past, task, first=params["lookback"]), task.scored(task.labels(past))
        table, scale = features(past), spread(labels[rows[0]])
        training, stopping = (Examples(table[part], labels[part] / scale) for part in rows)
        return Forest(task, features, list(self.boosted(training, stopping, task, params, seed)), lambda *_: scale)


@seasonally_adjusted
class PooledBoosted(PooledAdapter, Boosted):
    """The same over all series, each in its own unit. Covariates are left out: series need not share them."""

    reads = OHLCV
    targets = ("change",)  # its labels are scaled and clipped by the size of the changes

    def fit_pooled(self, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> Forecaster:
        def features(series: Series) -> Table:
            return table_features(unit_bars(series, task), "identity", params["lookback"])

        pool = shares(pasts, task, first=params["lookback"])
        tables, scale = [features(share.past) for share in pool], np.sqrt(task.scored(np.array(task.horizons, float)))
        training, stopping = (
            Examples(
                np.concatenate([table[rows] for table, rows in zip(tables, part, strict=True)]),
                task.scored(np.concatenate([one.labels[rows] for one, rows in zip(pool, part, strict=True)])) / scale,
            )
            for part in ([share.training for share in pool], [share.stopping for share in pool])
        )
        trees = list(self.boosted(training, stopping, task, params, seed))
        return Forest(
            task, features, trees, lambda history, origins: np.outer(running_scale(history, task)[origins], scale)
        )


def min_rows_in_leaf(training: Examples, params: Params) -> int:
    return int(max(3, round(params["leaf_share"] * len(training.labels))))


def best_round(checks: Iterator[tuple[int, Floats]], labels: Floats, task: Task, params: Params) -> int:
    """The round that does best on the early-stopping rows, once `patience` checks bring no new best."""
    best, least = 0, np.inf
    for rounds, forecast in islice(checks, max(1, task.max_steps // CHECK_EVERY)):
        if (loss := task.loss_definition.function(forecast, labels).mean()) < least:
            best, least = rounds, loss
        elif rounds - best >= params.get("patience", 6) * CHECK_EVERY:
            break
    return best


@dataclass(frozen=True)
class Forest:
    task: Task
    features: Callable[[Series], Table]
    trees: list[Trees]
    scale: Callable[[Series, Rows], Floats]

    def predict(self, history: Series, origins: Rows) -> Floats:
        features = self.features(history)[origins]
        scored = np.column_stack([trees(features) for trees in self.trees]) * self.scale(history, origins)
        return self.task.from_scored(scored)
