"""Baselines and ridge beside sktime's `evaluate`, and LightGBM beside mlforecast's `cross_validation`."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats

from .ours import HORIZON, LOOKBACK, STEPS, Work, with_parameters
from .race import Race

_DAILY, _YEARLY = Work(origins=253, refit_every=1), Work()
_PENALTY, _LEAVES, _LEAF_SHARE, _LEARNING_RATE = 1.0, 15, 0.01, 0.04


def races() -> list[Race]:
    simple = {"zero": {}, "mean": {}, "ridge": {"lookback": LOOKBACK, "penalty": _PENALTY}}
    trees = {"lookback": LOOKBACK, "learning_rate": _LEARNING_RATE, "num_leaves": _LEAVES, "leaf_share": _LEAF_SHARE}
    return [
        Race("baselines and ridge", 50, _sktime, partial(with_parameters, _DAILY, simple)),
        Race("lightgbm", 3, _mlforecast, partial(with_parameters, _YEARLY, {"lightgbm": trees | {"patience": STEPS}})),
    ]


def _changes(work: Work) -> Floats:
    return work.plan.task.changes(work.plan.parts[0].series)[1:]


def _sktime() -> Floats:
    from sklearn.linear_model import Ridge
    from sktime.forecasting.compose import make_reduction
    from sktime.forecasting.model_evaluation import evaluate
    from sktime.forecasting.naive import NaiveForecaster
    from sktime.split import ExpandingWindowSplitter

    changes = pd.Series(_changes(_DAILY))
    ridge = Ridge(_PENALTY * len(changes) * changes.var())
    splitter = ExpandingWindowSplitter(np.arange(1, HORIZON + 1), int(_DAILY.plan.parts[0].origins("test")[0]))
    errors = []
    for forecaster, series in [
        (NaiveForecaster("last"), changes.cumsum()),
        (NaiveForecaster("drift"), changes.cumsum()),
        (make_reduction(ridge, "multioutput", LOOKBACK), changes),
    ]:
        table = evaluate(forecaster, splitter, series, return_data=True, error_score="raise", backend="loky")
        missed = np.stack(table["y_pred"]) - np.stack(table["y_test"])
        errors.append(missed.cumsum(axis=1) if series is changes else missed)
    return np.concatenate(errors)


def _mlforecast() -> Floats:
    """The same trees on 20 features, where ours has 27. It has no call that forecasts many origins at once."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean, RollingStd

    changes = _changes(_YEARLY)
    trees = LGBMRegressor(
        n_estimators=STEPS,
        learning_rate=_LEARNING_RATE,
        num_leaves=_LEAVES,
        min_child_samples=round(_LEAF_SHARE * len(changes)),
        subsample=0.5,
        subsample_freq=1,
        colsample_bytree=0.5,
        max_bin=63,
        force_col_wise=True,
        verbosity=-1,
    )
    rolling: list[Any] = [
        kind(2**power) for power in range(1, LOOKBACK.bit_length()) for kind in (RollingMean, RollingStd)
    ]
    table = MLForecast({"trees": trees}, freq=1, lags=range(1, 9), lag_transforms={1: rolling}).cross_validation(
        pd.DataFrame({"unique_id": 0, "ds": np.arange(len(changes)), "y": changes}),
        n_windows=_YEARLY.origins,
        h=HORIZON,
        step_size=1,
        refit=_YEARLY.refit_every,
        max_horizon=HORIZON,
        keep_last_n=2 * LOOKBACK,
    )
    return np.asarray(table["trees"] - table["y"]).reshape(-1, HORIZON).cumsum(axis=1)
