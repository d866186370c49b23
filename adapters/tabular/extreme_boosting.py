"""XGBoost's gradient-boosted trees."""

from collections.abc import Iterator
from itertools import count

import xgboost

from leaderboard.arrays import Floats
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .trees import BINS, CHECK_EVERY, SAMPLED_SHARE, Boosted, Examples, Trees, best_round, min_rows_in_leaf


class XGBoost(Boosted):
    """XGBoost's trees on lags, rolling statistics, the calendar and the covariates."""

    library = "xgboost"

    def boosted(
        self, training: Examples, stop: Examples | int, task: Task, params: Params, seed: int
    ) -> Iterator[Trees]:
        settings = {
            **self.objective(task, params),
            "learning_rate": params["learning_rate"],
            "tree_method": "hist",
            "grow_policy": "lossguide",
            "max_depth": 0,
            "max_leaves": params["num_leaves"],
            # A sum of curvatures, which is a count of rows under the absolute and the squared loss.
            "min_child_weight": min_rows_in_leaf(training, params) * SAMPLED_SHARE,
            "subsample": SAMPLED_SHARE,
            "colsample_bytree": SAMPLED_SHARE,
            "max_bin": BINS,
            "seed": seed,
            "nthread": 1,
            "verbosity": 0,
        }
        centre = task.loss_definition.best_constant
        data = xgboost.QuantileDMatrix(training.features, weight=training.weights, max_bin=BINS, nthread=1)
        held_out = [] if isinstance(stop, int) else [xgboost.DMatrix(stop.features, nthread=1)]
        for column, labels in enumerate(training.labels.T):
            data.set_label(labels)
            # A booster keeps its forecasts of the tables that it is made with, and adds only each new tree's.
            booster = xgboost.Booster({**settings, "base_score": centre(labels, axis=0)}, [data, *held_out])
            if isinstance(stop, int):
                for done in range(rounds := stop):
                    booster.update(data, done)
            else:
                rounds = best_round(_checks(booster, data, *held_out), stop.labels[:, column], task, params)
            yield booster[:rounds].inplace_predict


def _checks(booster: xgboost.Booster, data: xgboost.DMatrix, stopping: xgboost.DMatrix) -> Iterator[tuple[int, Floats]]:
    for done in count(1):
        booster.update(data, done - 1)
        if done % CHECK_EVERY == 0:
            yield done, booster.predict(stopping)
