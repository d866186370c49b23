"""Gradient-boosted trees."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import lightgbm
import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.bars import OHLCV
from leaderboard.features.tabular import table_features
from leaderboard.features.windows import spread, training_and_tail
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.protocol.task import Task

if TYPE_CHECKING:
    import optuna

_CHECK_EVERY = 5  # rounds


class LightGBM(Adapter):
    """One LightGBM model a horizon, on lags, rolling statistics and indicators."""

    reads = (*OHLCV, "covariates")
    stochastic = True  # through row and column sampling
    defaults: ClassVar[Params] = {"lookback": 64, "learning_rate": 0.04, "num_leaves": 4, "leaf_share": 0.03}

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {
            "lookback": trial.suggest_categorical("lookback", task.lookbacks),
            "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.2, log=True),
            "num_leaves": trial.suggest_int("num_leaves", 2, task.max_width // 2, log=True),
            "leaf_share": trial.suggest_float("leaf_share", 0.005, 0.1, log=True),
        }

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> "Trees":
        training, tail = training_and_tail(past, task, first=params["lookback"])
        features, labels = table_features(past, task.transform, params["lookback"]), task.labels(past)
        scale = spread(labels[training])
        settings = {
            # Huber's loss follows the absolute error, without the pass over every leaf that `l1` needs.
            "objective": "huber" if task.loss == "absolute" else "l2",
            "alpha": 1.0,
            "metric": "none",
            "learning_rate": params["learning_rate"],
            "num_leaves": params["num_leaves"],
            "min_data_in_leaf": max(3, round(params["leaf_share"] * len(training))),
            "bagging_fraction": 0.5,
            "bagging_freq": 1,
            "feature_fraction": 0.5,
            "max_bin": 63,
            "feature_pre_filter": False,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,
            "verbosity": -1,
        }
        # Features are binned once; only the label changes from one horizon to the next.
        data = lightgbm.Dataset(features[training], params=settings).construct()
        held_out, boosters = features[tail], []
        for column in (labels / scale).T:
            booster = lightgbm.Booster(settings, data.set_label(column[training]))
            _boost(booster, held_out, column[tail], task, params.get("patience", 6))
            boosters.append(booster.free_dataset())
        return Trees(task, params["lookback"], boosters, scale)


def _boost(booster: lightgbm.Booster, features: NDArray[np.float32], labels: Floats, task: Task, patience: int) -> None:
    """Add trees until `patience` checks of the tail bring no new best, and mark the best round."""
    forecast, best = np.zeros(len(labels)), np.inf
    for _ in range(max(1, task.max_steps // _CHECK_EVERY)):
        start = booster.current_iteration()
        for _ in range(_CHECK_EVERY):
            booster.update()
        if booster.current_iteration() == start:
            break  # no split is left to make
        forecast += booster.predict(features, start_iteration=start, num_iteration=_CHECK_EVERY, num_threads=1)
        if (loss := task.losses((forecast - labels)[:, None]).mean()) < best:
            best, booster.best_iteration = loss, booster.current_iteration()
        elif booster.current_iteration() - booster.best_iteration >= patience * _CHECK_EVERY:
            break


@dataclass(frozen=True)
class Trees:
    task: Task
    lookback: int
    boosters: list[lightgbm.Booster]
    scale: Floats

    def predict(self, history: Series, origins: Rows) -> Floats:
        features = table_features(history, self.task.transform, self.lookback)[origins]
        columns = [np.asarray(booster.predict(features, num_threads=1)) for booster in self.boosters]
        return np.asarray(np.column_stack(columns) * self.scale)
