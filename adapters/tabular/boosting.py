"""LightGBM's gradient-boosted trees."""

from collections.abc import Iterator

import lightgbm
import numpy as np

from leaderboard.arrays import Floats
from leaderboard.features.inputs import Table
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .trees import (
    BINS,
    CHECK_EVERY,
    SAMPLED_SHARE,
    Boosted,
    Examples,
    PooledBoosted,
    Trees,
    best_round,
    min_rows_in_leaf,
)


class LightGBM(Boosted):
    """LightGBM's trees on lags, rolling statistics, the calendar and the covariates."""

    library = "lightgbm"

    def boosted(
        self, training: Examples, stop: Examples | int, task: Task, params: Params, seed: int
    ) -> Iterator[Trees]:
        settings = {
            **self.objective(task, params),
            "metric": "none",
            "learning_rate": params["learning_rate"],
            "num_leaves": params["num_leaves"],
            "min_data_in_leaf": min_rows_in_leaf(training, params),
            "bagging_fraction": SAMPLED_SHARE,
            "bagging_freq": 1,
            "feature_fraction": SAMPLED_SHARE,
            "max_bin": BINS,
            "feature_pre_filter": False,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,
            "verbosity": -1,
        }
        # Features are binned once; only the label changes from one horizon to the next.
        data = lightgbm.Dataset(training.features, weight=training.weights, params=settings).construct()
        for column, labels in enumerate(training.labels.T):
            booster = lightgbm.Booster(settings, data.set_label(np.ascontiguousarray(labels)))
            if isinstance(stop, int):
                for _ in range(rounds := stop):
                    booster.update()
            else:
                rounds = best_round(_checks(booster, stop.features), stop.labels[:, column], task, params)
            yield _first(booster.free_dataset(), rounds)


class PooledLightGBM(PooledBoosted, LightGBM):
    """LightGBM fitted once over all series, each scaled by its own history."""


def _checks(booster: lightgbm.Booster, features: Table) -> Iterator[tuple[int, Floats]]:
    forecast = np.zeros(len(features))
    while True:
        start = booster.current_iteration()
        for _ in range(CHECK_EVERY):
            booster.update()
        if booster.current_iteration() == start:
            return  # no split is left to make
        forecast += booster.predict(features, start_iteration=start, num_iteration=CHECK_EVERY, num_threads=1)
        yield booster.current_iteration(), forecast


def _first(booster: lightgbm.Booster, rounds: int) -> Trees:
    # Not through `best_iteration`, which a copy of the booster loses.
    return lambda features: np.asarray(booster.predict(features, num_iteration=rounds, num_threads=1))
